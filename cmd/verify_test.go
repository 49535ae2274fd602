//go:build unix

package cmd_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// stubEngine plans no change. Each plan announces itself with a file, and waits for another.
const stubEngine = `#!/bin/sh
case $1 in
version) echo '{"terraform_version": "1.9.0"}' ;;
show) echo '{"format_version": "1.0"}' ;;
plan)
	phase=before
	[ -e moved.tf ] && phase=after
	touch "$0.$phase"
	until [ -e "$0.$phase.go" ] || [ ! -e "$0" ]; do sleep 0.02; done ;;
esac
`

// verifying is a run of --rekey --verify on a root that calls a module.
type verifying struct {
	*exec.Cmd
	t        *testing.T
	engine   string
	original map[string]string
	stderr   bytes.Buffer
}

func newVerifying(t *testing.T) *verifying {
	dir, engine := t.TempDir(), filepath.Join(t.TempDir(), "engine")
	must(t, os.WriteFile(engine, []byte(stubEngine), 0o755))
	write(t, dir, "modules/net/main.tf", doorsModule)
	write(t, dir, "live/prod/main.tf", callWithPort("443"))
	v := &verifying{Cmd: command(t, dir, "--rekey", "--verify", "--engine", engine), t: t, engine: engine, original: filesIn(t, dir)}
	v.Stderr, v.Env = &v.stderr, append(v.Env, "TMPDIR="+t.TempDir())
	return v
}

// reach returns once the run is in its plan before or after the change.
func (v *verifying) reach(phase string) {
	v.t.Helper()
	if v.Process == nil {
		must(v.t, v.Start())
	}
	if phase == "after" {
		v.release("before")
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(v.engine + "." + phase); err == nil {
			return
		}
	}
	v.t.Fatalf("no plan %s the change", phase)
}

func (v *verifying) release(phase string) {
	must(v.t, os.WriteFile(v.engine+"."+phase+".go", nil, 0o644))
}

func (v *verifying) kill() {
	v.reach("after")
	must(v.t, v.Process.Kill())
	_ = v.Wait()
}

func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func expectFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, filesIn(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func expectErrors(t *testing.T, r result, part string) {
	t.Helper()
	if len(r.Errors) == 0 {
		t.Errorf("no error, want %q", part)
	}
	for _, e := range r.Errors {
		expectText(t, e.Message, part)
	}
}

func TestSignalDuringVerifyPutsBack(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		v := newVerifying(t)
		v.reach("after")
		must(t, v.Process.Signal(signal))
		if _ = v.Wait(); v.ProcessState.ExitCode() != 2 {
			t.Errorf("%s: %s", signal, v.ProcessState)
		}
		expectText(t, v.stderr.String(), "the files were put back")
		expectFiles(t, v.Dir, v.original)
	}
}

func TestClosedPipeDuringVerifyPutsBack(t *testing.T) {
	v := newVerifying(t)
	v.Stderr = nil
	pipe, err := v.StderrPipe()
	must(t, err)
	v.reach("before")
	must(t, pipe.Close())
	v.release("before")
	if v.Wait() == nil {
		t.Error("the run must fail")
	}
	expectFiles(t, v.Dir, v.original)
}

func TestNextRunPutsBackAfterAKilledVerify(t *testing.T) {
	v := newVerifying(t)
	v.kill()
	left := filesIn(t, v.Dir)
	expectErrors(t, runJSON(t, v.Dir, 2, "--check"), "an interrupted --verify left a change")
	expectFiles(t, v.Dir, left)

	out, err := command(t, filepath.Join(v.Dir, "live")).CombinedOutput()
	must(t, err)
	expectText(t, string(out), "An interrupted --verify left a change in prod, which is now put back.")
	expectFiles(t, v.Dir, v.original)
}

func TestEditAfterAKilledVerifyIsKept(t *testing.T) {
	v := newVerifying(t)
	v.kill()
	write(t, v.Dir, "modules/net/main.tf", filesIn(t, v.Dir)["modules/net/main.tf"]+"# mine\n")
	edited := filesIn(t, v.Dir)
	expectErrors(t, runJSON(t, v.Dir, 2), "main.tf has been edited since, so the change that an interrupted --verify left cannot be put back")
	expectFiles(t, v.Dir, edited)

	write(t, v.Dir, "modules/net/main.tf", doorsModule)
	runJSON(t, v.Dir, 0)
	expectFiles(t, v.Dir, v.original)
}

func TestKilledVerifyThatMayBeAppliedIsKept(t *testing.T) {
	v := newVerifying(t)
	v.kill()
	left := filesIn(t, v.Dir)
	expectErrors(t, runJSON(t, v.Dir, 2, "--dry-run"), "an interrupted --verify left a change")
	if out, err := command(t, v.Dir, "--finish").CombinedOutput(); err == nil {
		t.Errorf("--finish went ahead: %s", out)
	}
	expectFiles(t, v.Dir, left)

	write(t, v.Dir, "live/prod/terraform.tfstate", `{"version": 4, "resources": []}`)
	must(t, os.Chtimes(filepath.Join(v.Dir, "live/prod/terraform.tfstate"), time.Time{}, time.Now().Add(time.Hour)))
	applied := filesIn(t, v.Dir)
	expectErrors(t, runJSON(t, v.Dir, 2), "may have been applied since")
	expectFiles(t, v.Dir, applied)
}

func TestSecondRunWaits(t *testing.T) {
	for _, second := range []string{".", "live/prod"} {
		v := newVerifying(t)
		v.reach("after")
		expectErrors(t, runJSON(t, v.Dir, 2, "--check"), "another run of tf-fixkeys is writing here")
		term := startTerminal(t, command(t, filepath.Join(v.Dir, second), "--rekey"))
		term.answer("Waiting for another run", "")
		v.release("after")
		must(t, v.Wait())
		expectText(t, term.finish(0), "No findings")
		if files := filesIn(t, v.Dir); len(files) != 3 || files["live/prod/moved.tf"] == "" {
			t.Errorf("the first run's fix, and no more, must stay: %q", files)
		}
	}
}

func TestValuesChangeDuringTheFirstPlan(t *testing.T) {
	v := newVerifying(t)
	v.reach("before")
	write(t, v.Dir, "live/prod/main.tf", callWithPort("8443"))
	edited := filesIn(t, v.Dir)
	v.release("before")
	if v.Wait() == nil {
		t.Error("the run must fail")
	}
	expectText(t, v.stderr.String(), "a file that it rests on")
	expectFiles(t, v.Dir, edited)
}
