package engine

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	tfjson "github.com/hashicorp/terraform-json"
)

// Plan plans a root without locking its state. statePath, if it is not "", takes the place of a local
// backend's state. The plan file is in a private directory, which goes before Plan returns.
func (r *Runner) Plan(ctx context.Context, root Root, statePath string) (*tfjson.Plan, error) {
	dir, err := r.privateDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if root.Workspace != "" {
		defer keepWorkspaces(root)()
	}
	file := filepath.Join(dir, "plan")
	command := []string{"plan", "-json", "-input=false", "-lock=false", "-out=" + file}
	if statePath != "" {
		command = append(command, "-state="+statePath)
	}
	if _, err := r.run(ctx, root, command); err != nil {
		return nil, err
	}
	out, err := r.run(ctx, root, []string{"show", "-json"}, file)
	if err != nil {
		return nil, err
	}
	plan := &tfjson.Plan{}
	plan.UseJSONNumber(true)
	return plan, decode(out, "format_version", plan)
}

var unusualFlag = regexp.MustCompile(`(?:^|[\s"'])-?(-(?:target|exclude|destroy|refresh-only))\b`)

// UnusualPlanFlag finds a flag in the environment with which a plan leaves out objects or is no ordinary one.
func UnusualPlanFlag() string {
	if match := unusualFlag.FindStringSubmatch(os.Getenv("TF_CLI_ARGS") + " " + os.Getenv("TF_CLI_ARGS_plan")); match != nil {
		return match[1]
	}
	return ""
}

// keepWorkspaces returns a function that removes the empty directories which the local backend
// makes for a workspace that it lacks, even when the state comes from another file.
func keepWorkspaces(root Root) (restore func()) {
	all := filepath.Join(root.Dir, "terraform.tfstate.d")
	var missing []string
	for _, dir := range []string{filepath.Join(all, root.Workspace), all} {
		if !exists(dir) {
			missing = append(missing, dir)
		}
	}
	return func() {
		for _, dir := range missing {
			_ = os.Remove(dir)
		}
	}
}

// IsStateFile tells state, encrypted or not, from the output of `show -json`, which has no lineage.
func IsStateFile(path string) bool {
	var state struct {
		Version int
		Lineage string
	}
	return readJSON(path, &state) && (state.Version > 0 || state.Lineage != "")
}
