//go:build unix

package funcs_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"tf-fixkeys/internal/eval/funcs"
)

func TestNamedPipeIsNotOpened(t *testing.T) {
	dir := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	wantOutOfSight(t, funcs.Files{Dir: dir, Top: dir}, nil, map[string]string{
		`file("pipe")`:             `is not a regular file`,
		`templatefile("pipe", {})`: `is not a regular file`,
	})
}
