package deploy

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// arguments is what extra_arguments blocks do to variables.
type arguments struct {
	environ []string // the variables that env_vars sets
	flags   []argument
}

// argument is a -var-file or a -var.
type argument struct{ file, assignment string }

func (a arguments) apply(e *Environment) error {
	for _, flag := range a.flags {
		if name, text, ok := strings.Cut(flag.assignment, "="); ok {
			e.Inputs.Vars[name], e.Vars = eval.TextVar(text), append(e.Vars, flag.assignment)
		} else if err := e.addFlagFile(flag.file); err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) extraArguments(module string) (all arguments, err error) {
	type extra struct {
		config *unitConfig
		block  *hclsyntax.Block
	}
	var extras []extra
	for _, c := range u.files {
		for _, terraform := range blocks(c.body, "terraform") {
			for _, b := range blocks(terraform.Body, "extra_arguments") {
				if i := slices.IndexFunc(extras, func(x extra) bool { return label(x.block) == label(b) }); i >= 0 {
					extras[i] = extra{c, b}
				} else {
					extras = append(extras, extra{c, b})
				}
			}
		}
	}
	for _, x := range extras {
		one, err := x.config.arguments(x.block, module)
		if err != nil {
			return all, err
		}
		all.environ, all.flags = append(all.environ, one.environ...), append(all.flags, one.flags...)
	}
	return all, nil
}

func (c *unitConfig) arguments(b *hclsyntax.Block, module string) (found arguments, err error) {
	commands, unclear := c.list(b, "commands")
	plans, applies := slices.Contains(commands, "plan"), slices.Contains(commands, "apply")
	if unclear == nil && !plans && !applies {
		return found, nil
	}
	if plans != applies {
		unclear = c.problem(b, "extra_arguments sets variables for only one of plan and apply")
	}
	if found.environ, err = c.environ(b); err != nil {
		return found, err
	}
	if found.flags, err = c.flags(b, module); err != nil {
		return found, err
	}
	for _, name := range []string{"required_var_files", "optional_var_files"} {
		paths, err := c.list(b, name)
		if err != nil {
			return found, err
		}
		for _, path := range paths {
			file, err := c.varFile(b, path, module)
			switch isOptional := name == "optional_var_files"; {
			case err != nil:
				return found, err
			case isOptional && !c.unit.revision.Exists(file):
			case isOptional && !filepath.IsAbs(path):
				return found, c.problem(b, "whether the optional file "+path+" is found depends on where Terragrunt is started")
			default:
				found.flags = append(found.flags, argument{file: file})
			}
		}
	}
	if found.environ == nil && found.flags == nil {
		return found, nil
	}
	return found, unclear
}

// varFile finds a file as the engine does, in the module with the unit's files copied over it.
func (c *unitConfig) varFile(b *hclsyntax.Block, path, module string) (string, error) {
	switch path = filepath.Clean(path); {
	case filepath.IsAbs(path) && config.Under(path, c.unit.top):
		return path, nil
	case filepath.IsAbs(path) || isDotted(path):
		return "", c.problem(b, "the var file "+filepath.ToSlash(path)+" is outside the repository, or outside what Terragrunt copies")
	case c.unit.revision.Exists(filepath.Join(c.unit.home, path)):
		return filepath.Join(c.unit.home, path), nil
	}
	return filepath.Join(module, path), nil
}

func (c *unitConfig) flags(b *hclsyntax.Block, module string) (flags []argument, err error) {
	words, err := c.list(b, "arguments")
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		if name != "var" && name != "var-file" {
			continue
		}
		if !joined && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch {
		case name == "var-file":
			path, err := c.varFile(b, value, module)
			if err != nil {
				return nil, err
			}
			flags = append(flags, argument{file: path})
		case strings.Contains(value, "="):
			flags = append(flags, argument{assignment: value})
		default:
			return nil, c.problem(b, "a -var in extra_arguments is not NAME=VALUE")
		}
	}
	return flags, err
}

func (c *unitConfig) environ(b *hclsyntax.Block) (names []string, err error) {
	a := b.Body.Attributes["env_vars"]
	if a == nil {
		return nil, nil
	}
	v := c.value("env_vars", a.Expr)
	if !v.IsKnown() || v.IsNull() || !v.Type().IsObjectType() && !v.Type().IsMapType() {
		return nil, c.unclear("env_vars", a, v)
	}
	v, _ = v.Unmark()
	for _, key := range slices.Sorted(maps.Keys(v.AsValueMap())) {
		if strings.HasPrefix(key, "TF_CLI_ARGS") {
			return nil, c.problem(a, "env_vars passes arguments that may set variables")
		}
		if name, ok := strings.CutPrefix(key, "TF_VAR_"); ok {
			names = append(names, name)
		}
	}
	return names, nil
}

// list evaluates an argument that is a list of strings, if the block has it.
func (c *unitConfig) list(b *hclsyntax.Block, name string) (list []string, err error) {
	a := b.Body.Attributes[name]
	if a == nil {
		return nil, nil
	}
	v := c.value(name, a.Expr)
	bare, _ := v.UnmarkDeep()
	if !bare.IsWhollyKnown() || bare.IsNull() || !bare.CanIterateElements() {
		return nil, c.unclear(name+" in extra_arguments", a, v)
	}
	for _, element := range bare.AsValueSlice() {
		if element.Type() != cty.String || element.IsNull() {
			return nil, c.unclear(name+" in extra_arguments", a, v)
		}
		list = append(list, element.AsString())
	}
	return list, nil
}
