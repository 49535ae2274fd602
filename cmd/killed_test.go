//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tf-fixkeys/internal/commit"
)

// killWhileWriting stops the command again and again until it is caught with a marker on disk.
func killWhileWriting(t *testing.T, dir string) (marker string) {
	c := command(t, dir, "--rekey")
	must(t, c.Start())
	defer func() { _ = c.Process.Kill(); _ = c.Wait() }()
	for {
		must(t, c.Process.Signal(syscall.SIGSTOP))
		var status syscall.WaitStatus
		_, err := syscall.Wait4(c.Process.Pid, &status, syscall.WUNTRACED, nil)
		if must(t, err); status.Exited() || status.Signaled() {
			return ""
		}
		if markers, _ := filepath.Glob(filepath.Join(dir, "*", commit.Marker)); len(markers) > 0 {
			return markers[0]
		}
		must(t, c.Process.Signal(syscall.SIGCONT))
		_, _ = filepath.Glob(filepath.Join(dir, "*", "*")) // lets it run for a moment
	}
}

func TestNextRunFinishesAfterAKill(t *testing.T) {
	const modules = 30
	var dir, marker string
	for attempt := 0; marker == ""; attempt++ {
		if attempt == 20 {
			t.Fatal("the command was never caught with a marker")
		}
		dir = t.TempDir()
		for i := range modules {
			write(t, dir, fmt.Sprintf("m%d/main.tf", i), source(t, "hash"))
		}
		marker = killWhileWriting(t, dir)
	}
	if r := runJSON(t, dir, 2, "--check"); len(r.Errors) != 1 || !strings.Contains(r.Errors[0].Message, "without --dry-run or --check") {
		t.Errorf("errors: %q", r.Errors)
	}
	runJSON(t, dir, 0, "--rekey")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the marker is still there")
	}
	for _, name := range []string{"main.tf", "moved.tf"} {
		want, err := os.ReadFile(filepath.Join(dir, "m0", name))
		must(t, err)
		for i := range modules {
			expectFile(t, dir, fmt.Sprintf("m%d/%s", i, name), string(want))
		}
	}
}
