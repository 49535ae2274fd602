//go:build unix

package funcs

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestNamedPipeIsNotOpened(t *testing.T) {
	dir := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	wantOutOfSight(t, Files{Dir: dir, Top: dir}, nil, map[string]string{
		`file("pipe")`:             `"pipe" is not a regular file`,
		`templatefile("pipe", {})`: `"pipe" is not a regular file`,
	})
}
