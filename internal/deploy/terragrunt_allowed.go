package deploy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// allowedAttributes is all that a readable unit may hold, by the block that holds it. Each entry
// is either evaluated here or leaves the module alone, and TestTerragrunt checks which against the
// real program. A hook is not among them, since it can write any file.
var allowedAttributes = map[string][]string{
	"": {
		"inputs", "download_dir", "iam_role", "prevent_destroy", "terraform_binary",
		"terraform_version_constraint", "terragrunt_version_constraint",
	},
	"locals":                    nil, // any name
	"include":                   {"path", "expose", "merge_strategy"},
	"terraform":                 {"source", "include_in_copy", "copy_terraform_lock_file"},
	"terraform.extra_arguments": {"commands", "arguments", "env_vars", "required_var_files", "optional_var_files"},
	"remote_state":              {"backend", "config", "generate", "disable_init", "disable_dependency_optimization"},
	"generate":                  {"path", "contents", "if_exists", "disable", "disable_signature", "comment_prefix"},
	"dependency": {
		"config_path", "enabled", "skip_outputs", "mock_outputs",
		"mock_outputs_allowed_terraform_commands", "mock_outputs_merge_strategy_with_state",
	},
	"dependencies": {"paths"},
	"feature":      {"default"},
	"exclude":      {"if", "actions", "exclude_dependencies"},
	"errors":       {},
	"errors.retry": {"retryable_errors", "max_attempts", "sleep_interval_sec"},
	"catalog":      {"urls"},
}

// allowedFunctions are those of the engine that are evaluated in a unit. Terragrunt has its own copy
// of them, from an older Terraform. Any other call gives a value that is not known offline.
var allowedFunctions = strings.Fields(`
	basename can coalesce compact concat contains dirname distinct element endswith file fileexists
	flatten format formatlist join jsondecode jsonencode keys length lookup lower merge range regex
	replace reverse slice sort split startswith substr templatefile title tobool tolist tomap tonumber
	toset tostring trimprefix trimspace trimsuffix try upper values yamldecode zipmap`)

// construct is a block, or an attribute of one.
type construct struct {
	block, attribute string
	node             hclsyntax.Node
}

func (c construct) String() string { return strings.Trim(c.block+"."+c.attribute, ".") }

func (c construct) isAllowed() bool {
	names, ok := allowedAttributes[c.block]
	return ok && (c.attribute == "" || c.block == "locals" || slices.Contains(names, c.attribute))
}

// constructs lists all that a body holds at any depth, in the order of the file.
func constructs(block string, body *hclsyntax.Body) (found []construct) {
	for name, a := range body.Attributes {
		found = append(found, construct{block, name, a})
	}
	for _, b := range body.Blocks {
		inner := strings.TrimPrefix(block+"."+b.Type, ".")
		found = append(append(found, construct{inner, "", b}), constructs(inner, b.Body)...)
	}
	slices.SortFunc(found, func(a, b construct) int { return cmp.Compare(a.node.Range().Start.Byte, b.node.Range().Start.Byte) })
	return found
}

// calls lists the function calls in a file, in its order.
func calls(body *hclsyntax.Body) (found []*hclsyntax.FunctionCallExpr) {
	_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok {
			found = append(found, call)
		}
		return nil
	})
	slices.SortFunc(found, func(a, b *hclsyntax.FunctionCallExpr) int {
		return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte)
	})
	return found
}

// checkAllowed finds the first thing that may do more to the module than is evaluated here.
func (u *unit) checkAllowed() error {
	for _, c := range u.files {
		for _, found := range constructs("", c.body) {
			if !found.isAllowed() {
				return c.problem(found.node, found.String()+" may change the module's variables or files")
			}
		}
		if a := c.body.Attributes["terraform_binary"]; a != nil {
			if name, _ := asString(c.value("", a.Expr)); name != "terraform" && name != "tofu" {
				return c.problem(a, "terraform_binary may be a wrapper that changes the module's variables or files")
			}
		}
	}
	// Terragrunt evaluates all of every file that it reads, so run_cmd runs even if nothing uses its
	// result. The list grows as more files are read.
	for i := 0; i < len(u.opened); i++ {
		c := u.opened[i]
		for _, call := range calls(c.body) {
			switch call.Name {
			case "run_cmd":
				return c.problem(call, "run_cmd may change the module's variables or files")
			case "read_terragrunt_config":
				c.value("", call)
			}
		}
	}
	return nil
}
