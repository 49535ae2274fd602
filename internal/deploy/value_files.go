package deploy

import (
	"slices"

	"tf-fixkeys/internal/eval"
)

// ValueFiles lists the tfvars files that load by themselves or lie beside a root, without reading any.
func (f *Finder) ValueFiles(root string) []string {
	auto, _ := autoFiles(f.tree.Revision, root)
	extras, _ := extraFiles(f.tree.Revision, root, true)
	return slices.Concat(auto, extras)
}

// NoInputs is for eval.Standalone. Unlike Deployments.Everywhere, it reads neither callers nor Terragrunt units.
func (f *Finder) NoInputs() eval.Inputs { return eval.Inputs{Ignored: f.ignores, Schemas: f.Schemas()} }
