package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"

	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Rendered is a unit's configuration as Terragrunt evaluates it. Any value in it may be a secret.
type Rendered struct {
	Inputs     map[string]ctyjson.SimpleJSONValue
	Dependency map[string]json.RawMessage
	Terraform  struct {
		Source         string
		ExtraArguments map[string]map[string]ctyjson.SimpleJSONValue `json:"extra_arguments"`
		BeforeHooks    map[string]Hook                               `json:"before_hook"`
		AfterHooks     map[string]Hook                               `json:"after_hook"`
	}
	Generate map[string]struct {
		Path, Contents string
		Disable        bool
	}
}

// Hook is a command that Terragrunt runs before or after some of the engine's.
type Hook struct{ Execute []string }

// terragrunt is the start of a command line. It leaves the engine to Terragrunt, unless only --engine or the lock file names one.
func (r *Runner) terragrunt(unit Root, command ...string) (program string, args []string, err error) {
	if program, err = lookPath("terragrunt"); err != nil {
		return "", nil, errors.New("terragrunt is not on PATH")
	}
	args = append(args, command...)
	args = append(args, "--no-color")
	engine := r.given
	if !unit.NamesEngine && cmp.Or(os.Getenv("TG_TF_PATH"), os.Getenv("TERRAGRUNT_TFPATH")) == "" {
		engine = cmp.Or(engine, byLockFile(unit.Dir))
	}
	if engine != "" {
		args = append(args, "--tf-path="+engine)
	}
	return program, args, nil
}

func (r *Runner) runTerragrunt(ctx context.Context, unit Root, command ...string) ([]byte, error) {
	program, args, err := r.terragrunt(unit, command...)
	if err != nil {
		return nil, err
	}
	env := environ(false)
	if unit.Workspace != "" && unit.Workspace != cmp.Or(os.Getenv("TF_WORKSPACE"), DefaultWorkspace) {
		env = append(env, "TF_WORKSPACE="+unit.Workspace)
	}
	defer r.waitForTurn(unit)()
	return execute(ctx, unit.Dir, env, program, args...)
}

// waitForTurn lets a unit that may have a dependency run only by itself. Terragrunt reads those outputs in
// the other unit's directory, where a second run would be generating the same files.
func (r *Runner) waitForTurn(unit Root) (done func()) {
	if _, isIndependent := r.independent.Load(unit.Dir); isIndependent {
		r.turns.RLock()
		return r.turns.RUnlock
	}
	r.turns.Lock()
	return r.turns.Unlock
}

// Render evaluates a unit, which reads the outputs of its dependencies.
func (r *Runner) Render(ctx context.Context, unit Root) (*Rendered, error) {
	out, err := r.runTerragrunt(ctx, unit, "render", "--format=json")
	if err != nil {
		return nil, err
	}
	rendered := &Rendered{}
	if err = decode(out, "terraform_binary", rendered); err == nil && len(rendered.Dependency) == 0 {
		r.independent.Store(unit.Dir, true)
	}
	return rendered, err
}

// WorkingDir is the copy of the module in which Terragrunt runs the engine.
func (r *Runner) WorkingDir(ctx context.Context, unit Root) (string, error) {
	var info struct {
		Dir string `json:"working_dir"`
	}
	out, err := r.runTerragrunt(ctx, unit, "info", "print")
	if err == nil {
		err = decode(out, "working_dir", &info)
	}
	return info.Dir, err
}

// GenerateStack brings the units under a stack's .terragrunt-stack up to date, as each of Terragrunt's runs does.
func (r *Runner) GenerateStack(ctx context.Context, dir string) error {
	_, err := r.runTerragrunt(ctx, Root{Dir: dir}, "stack", "generate")
	return err
}
