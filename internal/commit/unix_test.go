//go:build unix

package commit

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestModeAndOwnerStay(t *testing.T) {
	_, changes := fixture(t)
	path, uid := changes[0].Path, os.Getuid()
	must(t, os.Chmod(path, 0o760))
	if uid == 0 {
		uid = 1234
		must(t, os.Chown(path, uid, -1))
	}
	must(t, Write(changes[:1]))
	info, err := os.Stat(path)
	must(t, err)
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); info.Mode() != 0o760 || owner != uid {
		t.Errorf("mode %v, owner %d", info.Mode(), owner)
	}
}

func TestSignalWaitsForTheGroup(t *testing.T) {
	if dir := os.Getenv("COMMIT_TEST_DIR"); dir != "" {
		writeWhileTerminated(t, dir)
	}
	dir := t.TempDir()
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	cmd.Env = append(os.Environ(), "COMMIT_TEST_DIR="+dir)
	var exit *exec.ExitError
	if err := cmd.Run(); !errors.As(err, &exit) || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("the process must die of its signal, got %v", err)
	}
	expect(t, dir, map[string]string{"a.tf": "a", "b.tf": "b"})
}

func writeWhileTerminated(t *testing.T, dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	must(t, err)
	release := holdSignals()
	must(t, write([]Change{
		{Path: filepath.Join(dir, "a.tf"), New: []byte("a")},
		{Path: filepath.Join(dir, "b.tf"), New: []byte("b")},
	}, func() error {
		arrived := make(chan os.Signal, 1)
		signal.Notify(arrived, syscall.SIGTERM)
		defer signal.Stop(arrived)
		must(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
		<-arrived
		return nil
	}))
	release()
	time.Sleep(time.Hour)
}
