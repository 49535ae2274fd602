package migrate

import (
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

var dialects = []config.Dialect{config.Terraform, config.OpenTofu}

func isTofuFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tofu")
}

// names lists the configuration files that a directory had before the run.
func (g *graph) names(dir string) []string {
	if d := g.dirs[dir]; d != nil {
		return d.Names
	}
	return nil
}

// allTofu reports whether Terraform would find a module empty.
func (g *graph) allTofu(dir string) bool {
	names := g.names(dir)
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !isTofuFile(name) })
}

// onlyForTofu also holds for a plain module that only such modules call. Terraform's reading would
// take it for a root.
func (g *graph) onlyForTofu(dir string) bool {
	if g.allTofu(dir) {
		return true
	}
	if slices.ContainsFunc(g.names(dir), isTofuFile) || !slices.ContainsFunc(g.tree.MayCall(dir), g.allTofu) {
		return false
	}
	calls := g.callsOf(dir)
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(c call) bool { return !g.allTofu(c.from) })
}

// loads reports whether an engine reads a file, which may be new, in some module.
func (g *graph) loads(dialect config.Dialect, file string) bool {
	return slices.ContainsFunc(g.tree.Holders(file), func(dir string) bool {
		name := filepath.Base(file)
		if i := slices.IndexFunc(g.names(dir), func(name string) bool { return g.dirs[dir].File(name) == file }); i >= 0 {
			name = g.names(dir)[i]
		}
		if dialect == config.Terraform {
			return !isTofuFile(name) && !g.allTofu(dir)
		}
		return isTofuFile(name) || !slices.Contains(g.names(dir), strings.TrimSuffix(name, ".tf")+".tofu")
	})
}

// editsShadowed catches a .tofu file that hides an edit though it declares nothing.
func (r *run) editsShadowed(offers []*offer) bool {
	checked := map[string]bool{}
	for _, o := range offers {
		for _, path := range o.Fix.Paths() {
			if !checked[path] && !r.graph.loads(config.OpenTofu, path) {
				return true
			}
			checked[path] = true
		}
	}
	return false
}
