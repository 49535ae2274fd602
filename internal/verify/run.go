package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/engine"
)

// result is a plan, or why there is none.
type result struct {
	plan    *plan
	errors  []string
	skipped string
}

// run plans one target. The error is for cancellation, or for an engine that cannot be run at all.
func run(ctx context.Context, runner *engine.Runner, t Target) (result, error) {
	t.Workspace = cmp.Or(t.Workspace, os.Getenv("TF_WORKSPACE"))
	if backend := engine.InitialisedBackend(t.Dir).Type; t.IsUnit || t.BackendConfig != nil || backend != "" && backend != "local" {
		t.State = ""
	}
	if why := unplannable(ctx, runner, t); why != "" {
		return result{skipped: why}, nil
	}
	shown, err := runner.Plan(ctx, t.Root, t.State)
	failure, failed := errors.AsType[*engine.Failure](err)
	switch {
	case err == nil:
		return result{plan: digest(shown)}, nil
	case !failed:
		return result{}, err
	case failure.Kind == engine.NotInitialised:
		return result{skipped: "the root is not initialised (" + failure.Error() + "): run init there to verify it"}, nil
	case failure.Kind == engine.CannotSavePlan:
		return result{skipped: "its backend cannot save a plan (" + failure.Error() + "): plan it yourself"}, nil
	}
	return result{errors: failure.Lines}, nil
}

// unplannable catches targets whose plan could show no wrong move.
func unplannable(ctx context.Context, runner *engine.Runner, t Target) string {
	switch {
	case t.Skip != "":
		return t.Skip
	case engine.UnusualPlanFlag() != "":
		return "TF_CLI_ARGS or TF_CLI_ARGS_plan has " + engine.UnusualPlanFlag() + ", so a plan cannot check the change: take that flag out"
	case t.OnlyTofuFiles && runner.IsTerraform(ctx, t.Dir):
		return "Terraform does not read the .tofu files that change: pass --engine tofu"
	case t.State != "" && !engine.IsStateFile(config.Absolute(t.Dir, t.State)):
		return t.State + " is not a state file that a plan can use: pass the output of `state pull`, saved to a file"
	case t.State != "" || t.Workspace == "" || t.IsListed:
		return ""
	}
	// Planning a workspace that does not exist would also create it. If the listing fails, the plan says why.
	selected := t.Root
	selected.Workspace = ""
	if names, err := runner.Workspaces(ctx, selected); err == nil && !slices.Contains(names, t.Workspace) {
		return fmt.Sprintf("the root has no workspace %q", t.Workspace)
	}
	return ""
}
