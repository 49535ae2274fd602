package deploy

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/engine"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/secrets"
)

// askedUnit is a unit as Terragrunt has evaluated it.
type askedUnit struct {
	*engine.Rendered
	written        *unit // its files where it runs, as they are read offline
	indexed        *unit // the same, or what a stack has made it from
	module         string
	workingDir     string // set if it has hooks
	mayHaveEffects bool   // it holds something that is not on the list of what is read offline
}

// deploysModule reports whether the rendered source is the module. With none, that is the unit's own directory.
func (a askedUnit) deploysModule() bool {
	if a.Terraform.Source == "" {
		return a.written.home == a.module || a.indexed.home == a.module
	}
	return followSource(a.written.top, a.written.runsIn, a.Terraform.Source).dir == a.module
}

// flatten gives a unit of one file that holds only the rendered values, so that they are layered and
// checked as those of any other.
func (a askedUnit) flatten() *unit {
	file := hclwrite.NewEmptyFile()
	inputs := map[string]cty.Value{}
	for name, v := range a.Inputs {
		if inputs[name] = v.Value; v.Type() == cty.NilType {
			inputs[name] = cty.NullVal(cty.DynamicPseudoType)
		}
	}
	file.Body().SetAttributeValue("inputs", cty.ObjectVal(inputs))
	terraform := file.Body().AppendNewBlock("terraform", nil).Body()
	if a.Terraform.Source != "" {
		terraform.SetAttributeValue("source", cty.StringVal(a.Terraform.Source))
	}
	for _, name := range a.extraArguments() {
		body := terraform.AppendNewBlock("extra_arguments", []string{name}).Body()
		for attribute, v := range a.Terraform.ExtraArguments[name] {
			if !v.IsNull() {
				body.SetAttributeValue(attribute, v.Value)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Generate)) {
		if g := a.Generate[name]; !g.Disable {
			body := file.Body().AppendNewBlock("generate", []string{name}).Body()
			body.SetAttributeValue("path", cty.StringVal(g.Path))
			body.SetAttributeValue("contents", cty.StringVal(g.Contents))
		}
	}
	path := a.written.path
	parsed, err := parseHCL(path, file.Bytes())
	flat := newUnit(path, a.written.runsIn, unitTree{a.written.top, nil, map[string]*hcl.File{path: parsed}})
	flat.err, flat.isRendered = cmp.Or(err, flat.err), true
	if flat.findModule(); a.Terraform.Source == "" {
		flat.home = a.module // a stack has copied it
	}
	return flat
}

// extraArguments lists the blocks in the order of the files, which JSON has lost.
func (a askedUnit) extraArguments() []string {
	var order []string
	for _, c := range a.written.files {
		for _, terraform := range blocks(c.body, "terraform") {
			for _, b := range blocks(terraform.Body, "extra_arguments") {
				order = append(order, label(b))
			}
		}
	}
	names := slices.Sorted(maps.Keys(a.Terraform.ExtraArguments))
	slices.SortStableFunc(names, func(x, y string) int { return slices.Index(order, x) - slices.Index(order, y) })
	return names
}

// ownWorkspace is the one that the unit sets in env_vars, or "".
func (a askedUnit) ownWorkspace() (name string) {
	for _, block := range a.extraArguments() {
		if env := a.Terraform.ExtraArguments[block]["env_vars"].Value; !env.IsNull() && env.Type().IsObjectType() && env.Type().HasAttribute("TF_WORKSPACE") {
			name, _ = asString(env.GetAttr("TF_WORKSPACE"))
		}
	}
	return name
}

func (a askedUnit) hasHooks() bool {
	return len(a.Terraform.BeforeHooks)+len(a.Terraform.AfterHooks) > 0
}

var namesEngineFile = regexp.MustCompile(`\.(tfvars|tf|tofu)\b`)

// checkHooks finds one that names a file of the engine's, or that has left a tfvars file in the copy of
// the module. Rendering runs no hook, so it would not show what that file sets.
func (a askedUnit) checkHooks(flat *unit) error {
	for _, hooks := range []map[string]engine.Hook{a.Terraform.BeforeHooks, a.Terraform.AfterHooks} {
		for _, name := range slices.Sorted(maps.Keys(hooks)) {
			if slices.ContainsFunc(hooks[name].Execute, namesEngineFile.MatchString) {
				return &config.Problem{Path: flat.path, Line: 1, Message: "the hook " + name + " may change the module's variables or files"}
			}
		}
	}
	found, _ := autoFiles(nil, a.workingDir) // with no hook, there is no such directory
	known, _ := autoFiles(nil, a.module, flat.home)
	for _, path := range found {
		name := filepath.Base(path)
		isCopy := slices.ContainsFunc(known, func(other string) bool { return filepath.Base(other) == name })
		isGenerated := slices.ContainsFunc(flat.generatedFiles(), func(g generated) bool { return g.path == name })
		if !isCopy && !isGenerated && !slices.Contains(bookkeepingFiles, name) {
			return &config.Problem{Path: flat.path, Line: 1, Message: "a hook may have written " + name + ", which sets variables"}
		}
	}
	return nil
}

// paths has the files that the unit reads, and those of the stacks that place it.
func (a askedUnit) paths() map[string]bool {
	paths := maps.Clone(a.written.paths)
	maps.Copy(paths, a.indexed.stackPaths)
	paths[a.indexed.path] = true
	return paths
}

// sources is the text of those files.
func (a askedUnit) sources() string {
	var text strings.Builder
	for path := range a.paths() {
		src, _ := config.ReadFile(path)
		text.Write(src)
	}
	return text.String()
}

var outsideInput = regexp.MustCompile(`\b(get_env|run_cmd|get_aws_\w+|get_terraform_cli_args|sops_decrypt_file)\(|\bfeature\.`)

// isSelfContained is false if another shell may give the unit other inputs, or another state.
func (a askedUnit) isSelfContained() bool {
	isListed := a.indexed.runsIn != "" // or else the files of its stack are not all known
	return isListed && !a.mayHaveEffects && !outsideInput.MatchString(a.sources())
}

// markPrivate takes each string that only Terragrunt knows for a possible secret: it may come from sops,
// the environment or a sensitive output. As in state, the names and IDs that a dependency gives are none.
func (a askedUnit) markPrivate(e *Environment) {
	offline, _ := mergeInputs(a.written.files)
	sources, isOnlyFromUnits := a.sources(), a.isSelfContained()
	for name, v := range e.Inputs.Vars {
		if _, isInput := a.Inputs[name]; isOnlyFromUnits && isInput && secrets.HoldsNames(name) || v.File != "" {
			continue
		}
		known := knownTexts(offline[name])
		v.WhyPrivate = func(text string) funcs.Private {
			if known[text] || strings.Contains(sources, config.Quote(text)) {
				return ""
			}
			return funcs.Private("Terragrunt gets var." + name + " from outside the unit's files")
		}
		e.Inputs.Vars[name] = v
	}
}

func knownTexts(v cty.Value) map[string]bool {
	texts := map[string]bool{}
	if v.Type() == cty.NilType || v.HasMarkDeep(funcs.Sensitive) || v.HasMarkDeep(funcs.Disclosed) {
		return texts
	}
	v, _ = v.UnmarkDeep()
	for _, part := range cty.DeepValues(v) {
		if part.IsKnown() && !part.IsNull() && part.Type().IsPrimitiveType() {
			text, _ := convert.Convert(part, cty.String)
			texts[text.AsString()] = true
		}
	}
	return texts
}

// loadGenerated lays the one tfvars file that a rendered unit generates over its inputs.
func (u *unit) loadGenerated(e Environment, auto []string) error {
	files := slices.DeleteFunc(u.generatedFiles(), func(g generated) bool { return !u.isRendered || !isTfvars(g.path) })
	if len(files) == 0 {
		return nil
	}
	g := files[0]
	if len(files) > 1 || len(auto) > 0 || !loadsByItself(g.path) || filepath.Dir(g.path) != "." || strings.Contains(g.contents, gap) {
		return g.config.problem(g.block, "the unit generates "+g.path+", which is not its only tfvars file, or does not load by itself")
	}
	values, err := decodeTfvars(filepath.Join(u.home, g.path), []byte(g.contents))
	for name, v := range values {
		e.Inputs.Vars[name] = eval.ValueVar(v)
	}
	return err
}
