package cmd_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	// The tests run a binary, so without this import a cached result would outlive a change to it.
	_ "tf-fixkeys/cmd"
	"tf-fixkeys/internal/enginetest"
)

// unwrapped is a width at which each message is one line, so that a test can search for it.
const unwrapped = "100000"

// binDir holds the built command.
var binDir string

func TestMain(m *testing.M) {
	flag.StringVar(&binDir, "bin", "", "test the command in this directory, rather than build it")
	flag.Parse()
	if binDir != "" {
		m.Run()
		return
	}
	var err error
	if binDir, err = os.MkdirTemp("", "tf-fixkeys-bin-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binDir, "./tf-fixkeys").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

func TestScripts(t *testing.T) { runScripts(t, "script") }

func TestScriptsWithEngine(t *testing.T) {
	runScripts(t, "engine", "ENGINE="+string(enginetest.Find(t)), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
}

// The scripts of live/ need both engines and Terragrunt, and use no provider.
func TestScriptsWithBothEngines(t *testing.T) {
	enginetest.Need(t, "terraform", "tofu", "terragrunt")
	runScripts(t, "live", engineVariables(t, os.DevNull)...)
}

// The scripts of aws/ share one mock, so each has its own keys in the bucket and its own names.
func TestScriptsWithAWS(t *testing.T) {
	enginetest.Need(t, "terragrunt")
	runScripts(t, "aws", append(engineVariables(t, enginetest.Mirror(t, "aws")), enginetest.Moto(t, "state")...)...)
}

func engineVariables(t *testing.T, cliConfig string) []string {
	engine := string(enginetest.Find(t))
	return []string{"ENGINE=" + engine, "TG_TF_PATH=" + engine, "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + cliConfig}
}

func runScripts(t *testing.T, dir string, vars ...string) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need symlinks and a POSIX shell")
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir),
		Setup: func(e *testscript.Env) error {
			e.Setenv("PATH", binDir+string(os.PathListSeparator)+e.Getenv("PATH"))
			e.Vars = append(append(e.Vars, vars...), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
			e.Setenv("COLUMNS", unwrapped)
			for _, name := range []string{"TF_FIXKEYS_CHECK_OFF", "TF_FIXKEYS_CHECK_LOG"} { // for make checks
				e.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "put": put, "is": is, "findings": findings},
	})
}

// exits CODE ARGS... runs the command.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("tf-fixkeys", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func module(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join("testdata", "module", name+".tf"))
}

// put NAME FILE... writes copies of one of the files in testdata/module.
func put(ts *testscript.TestScript, _ bool, args []string) {
	src, err := module(args[0])
	ts.Check(err)
	for _, file := range args[1:] {
		ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(file)), 0o755))
		ts.Check(os.WriteFile(ts.MkAbs(file), src, 0o644))
	}
}

// is NAME FILE... compares files with one of those in testdata/module.
func is(ts *testscript.TestScript, _ bool, args []string) {
	want, err := module(args[0])
	ts.Check(err)
	for _, file := range args[1:] {
		if got := ts.ReadFile(file); !bytes.Equal([]byte(got), want) {
			ts.Fatalf("%s is not %s:\n%s", file, args[0], got)
		}
	}
}

type result struct {
	Findings []struct {
		Rule, Path, Fix   string
		Line, Column      int
		Selected, Applied bool
	}
	Errors []struct{ Path, Message string }
}

// findings 'PATH:LINE:COLUMN RULE CLASS [selected|applied]'... checks all the findings of the JSON on stdout.
func findings(ts *testscript.TestScript, _ bool, want []string) {
	var r result
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &r))
	var got []string
	for _, f := range r.Findings {
		line := fmt.Sprintf("%s:%d:%d %s %s", f.Path, f.Line, f.Column, f.Rule, f.Fix)
		if f.Applied {
			line += " applied"
		} else if f.Selected {
			line += " selected"
		}
		got = append(got, line)
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		ts.Fatalf("findings:\n%s\nwant:\n%s", got, want)
	}
}
