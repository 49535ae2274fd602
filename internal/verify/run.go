package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// result is a plan, or why there is none.
type result struct {
	plan    *plan
	errors  []string
	skipped string
}

// run plans one target. All that it writes is in a private directory, which goes when it returns.
func run(ctx context.Context, engine string, t Target) (result, error) {
	private, err := os.MkdirTemp("", "tf-fixkeys-plan-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(private)
	if private, err = filepath.Abs(private); err != nil {
		return result{}, err
	}
	tf, err := tfexec.NewTerraform(t.Root, engine)
	if err != nil {
		return result{}, err
	}
	if _, _, err := tf.Version(ctx, false); err != nil {
		return result{}, fmt.Errorf("running %s: %w", engine, err)
	}
	// terraform-exec drops TF_WORKSPACE, which would plan a workspace that the user did not mean.
	t.Workspace = cmp.Or(t.Workspace, os.Getenv("TF_WORKSPACE"))
	if !hasLocalBackend(t.Root) {
		t.State = ""
	}
	if why := unplannable(ctx, tf, t); why != "" {
		return result{skipped: why}, nil
	}
	if t.Workspace != "" {
		defer keepWorkspaces(t)()
		if err := selectWorkspace(tf, t, filepath.Join(private, "data")); err != nil {
			return result{}, err
		}
	}
	return planTo(ctx, tf, t, filepath.Join(private, "plan"))
}

// unplannable catches targets whose plan would start from nothing, and so could show no wrong move.
func unplannable(ctx context.Context, tf *tfexec.Terraform, t Target) string {
	if t.State != "" {
		if !isStateFile(config.Absolute(t.Root, t.State)) {
			return t.State + " is not a state file that a plan can use: pass the output of `state pull`, saved to a file"
		}
		return ""
	}
	if t.Workspace == "" {
		return ""
	}
	// Planning a workspace that does not exist would also create it. If the listing fails, the plan says why.
	if names, _, err := tf.WorkspaceList(ctx); err == nil && !slices.Contains(names, t.Workspace) {
		return fmt.Sprintf("the root has no workspace %q", t.Workspace)
	}
	return ""
}

func planTo(ctx context.Context, tf *tfexec.Terraform, t Target, file string) (result, error) {
	//nolint:staticcheck // -state is deprecated, but the alternative is to edit the user's backend.
	options := []tfexec.PlanOption{tfexec.Out(file), tfexec.Lock(false), tfexec.State(t.State)}
	for _, path := range t.VarFiles {
		options = append(options, tfexec.VarFile(path))
	}
	for _, assignment := range t.Vars {
		options = append(options, tfexec.Var(assignment))
	}
	var log bytes.Buffer
	if _, err := tf.PlanJSON(ctx, &log, options...); err != nil {
		return failure(log.Bytes(), err), ctx.Err()
	}
	tf.SetStdout(io.Discard)
	shown, err := tf.ShowPlanFile(ctx, file, tfexec.JSONNumber(true))
	if err != nil {
		return failure(nil, err), ctx.Err()
	}
	return result{plan: digest(shown)}, nil
}

// setEnv adds one variable to the engine's environment. SetEnv refuses a map that has TF_VAR_ names,
// but keeps the map that it is given, so they go in afterwards. As -var flags they would outrank tfvars.
func setEnv(tf *tfexec.Terraform, name, value string) error {
	env := map[string]string{}
	if err := tf.SetEnv(env); err != nil {
		return err
	}
	for _, entry := range os.Environ() {
		k, v, _ := strings.Cut(entry, "=")
		env[k] = v
	}
	env[name] = value
	return nil
}
