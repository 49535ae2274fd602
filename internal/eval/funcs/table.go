// Package funcs is the pure part of the function library that Terraform and OpenTofu share.
package funcs

import (
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty/function"
)

// Files says where the file functions read.
type Files struct {
	Dir string // the root module's directory, where relative paths resolve
	Top string // nothing outside is read, through a symlink or otherwise
}

// Table returns the functions by name.
func Table(_ Files) map[string]function.Function {
	return map[string]function.Function{"try": tryfunc.TryFunc, "can": tryfunc.CanFunc}
}
