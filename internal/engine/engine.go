// Package engine runs terraform, tofu or terragrunt. It only reads: it changes no state, no lock file
// and no selection of a workspace. What a command prints stays in memory, and an error quotes no value.
//
// terraform-exec cannot do this: it passes variables to few commands, drops TF_WORKSPACE, and knows no Terragrunt.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// ParallelRoots is small because an engine starts providers, which are large and rate-limited.
const ParallelRoots = 4

// Root is a root module or a Terragrunt unit, in one environment.
type Root struct {
	Dir       string // absolute
	Workspace string // "" is the one that is selected
	// BackendConfig is the arguments of -backend-config. With none, the backend is the one that init has set up.
	BackendConfig []string
	// VarFiles, Vars as for -var, and Values set variables, each over the one before.
	VarFiles, Vars []string
	Values         map[string]cty.Value

	IsUnit      bool
	NamesEngine bool // the unit sets terraform_binary
}

// Runner runs the engines for one run of tf-fixkeys. It is safe for concurrent use.
type Runner struct {
	given string // by --engine

	mu   sync.Mutex
	temp string // holds the private directories, once there is one

	versions sync.Map // program → func() (version, error)
	dataDirs sync.Map // root and backend settings → func() (string, error)
	schemas  sync.Map // lock file → *lockedSchemas

	turns       sync.RWMutex // see waitForTurn
	independent sync.Map     // the directory of a unit that has no dependency → true
}

// NewRunner takes the program that the user names, or "" to choose one for each root.
func NewRunner(program string) (*Runner, error) {
	r := &Runner{}
	var err error
	if program != "" {
		if r.given, err = lookPath(program); err != nil {
			return nil, fmt.Errorf("--engine must name a terraform or tofu program: %w", err)
		}
	}
	return r, nil
}

// Close removes the private directories.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = os.RemoveAll(r.temp)
}

// privateDir makes a directory that only the user can read, and that lasts until Close at most.
func (r *Runner) privateDir() (dir string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.temp == "" {
		if r.temp, err = os.MkdirTemp("", "tf-fixkeys-"); err != nil {
			return "", err
		}
	}
	if dir, err = os.MkdirTemp(r.temp, ""); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// run runs a command in the root's workspace and backend, and returns its standard output.
func (r *Runner) run(ctx context.Context, root Root, command []string, operands ...string) ([]byte, error) {
	var env []string
	if root.Workspace != "" {
		env = append(env, "TF_WORKSPACE="+root.Workspace)
	}
	if root.BackendConfig != nil && !root.IsUnit {
		dir, err := r.privateDataDir(ctx, root)
		if err != nil {
			return nil, err
		}
		env = append(env, "TF_DATA_DIR="+dir)
	}
	return r.runWith(ctx, root, env, command, operands...)
}

// runWith passes the variables if the command takes them, which depends on the engine and its version.
// Encryption, a backend or a module's source may need them.
func (r *Runner) runWith(ctx context.Context, root Root, env, command []string, operands ...string) ([]byte, error) {
	program, prefix, err := r.commandLine(ctx, root)
	if err != nil {
		return nil, err
	}
	variables, remove, err := r.variableFlags(root)
	if err != nil {
		return nil, err
	}
	defer remove()
	if root.IsUnit {
		defer r.waitForTurn(root)()
	}
	env = append(environ(command[0] == "plan"), env...)
	out, err := execute(ctx, root.Dir, env, program, slices.Concat(prefix, command, variables, operands)...)
	if IsKind(err, unknownFlag) && variables != nil && command[0] != "plan" {
		return execute(ctx, root.Dir, env, program, slices.Concat(prefix, command, operands)...)
	}
	return out, err
}

func (r *Runner) commandLine(ctx context.Context, root Root) (program string, prefix []string, err error) {
	if root.IsUnit {
		program, prefix, err = r.terragrunt(root, "run", "--no-auto-init", "--tf-forward-stdout")
		return program, append(prefix, "--"), err
	}
	program, err = r.choose(ctx, root.Dir)
	return program, nil, err
}

// variableFlags puts Values in a file, since -var gives a variable with no type only a string.
func (r *Runner) variableFlags(root Root) (flags []string, remove func(), err error) {
	for _, path := range root.VarFiles {
		flags = append(flags, "-var-file="+path)
	}
	for _, assignment := range root.Vars {
		flags = append(flags, "-var", assignment)
	}
	if len(root.Values) == 0 {
		return flags, func() {}, nil
	}
	dir, err := r.privateDir()
	if err != nil {
		return nil, nil, err
	}
	file, path := hclwrite.NewEmptyFile(), filepath.Join(dir, "settings.tfvars")
	for name, value := range root.Values {
		file.Body().SetAttributeValue(name, value)
	}
	return append(flags, "-var-file="+path), func() { _ = os.RemoveAll(dir) }, os.WriteFile(path, file.Bytes(), 0o600)
}

// withheld starts the names of the environment variables that would write state or inputs to a log,
// or make Terragrunt do more than it is asked.
var withheld = []string{
	"TF_LOG", "TF_TEMP_LOG_PATH", "TG_LOG", "TG_INPUTS_DEBUG", "TG_OUT_DIR", "TG_JSON_OUT_DIR", "TG_REPORT", "TG_ALL", "TG_GRAPH",
	"TG_BACKEND_BOOTSTRAP", "TG_SOURCE_UPDATE", "TERRAGRUNT_LOG", "TERRAGRUNT_DEBUG",
}

// environ keeps TF_CLI_ARGS only for a plan: -migrate-state or -upgrade must not reach init.
func environ(keepArguments bool) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		isWithheld := slices.ContainsFunc(withheld, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
		return isWithheld || !keepArguments && strings.HasPrefix(entry, "TF_CLI_ARGS")
	})
	return append(env, "TF_IN_AUTOMATION=1", "TF_INPUT=0")
}

// gracePeriod is how long an interrupted engine has to stop its providers.
const gracePeriod = 10 * time.Second

func execute(ctx context.Context, dir string, env []string, program string, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, &stdout, &stderr, gracePeriod
	cmd.Cancel = func() error {
		if cmd.Process.Signal(os.Interrupt) != nil { // Windows has no such signal
			return cmd.Process.Kill()
		}
		return nil
	}
	err := cmd.Run()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, failureOf(filepath.Base(program), exit, stdout.Bytes(), stderr.Bytes())
	}
	return stdout.Bytes(), err
}

// once works out a value for a key at most once, however many goroutines ask.
func once[V any](known *sync.Map, key string, compute func() (V, error)) (V, error) {
	get, _ := known.LoadOrStore(key, sync.OnceValues(compute))
	return get.(func() (V, error))()
}
