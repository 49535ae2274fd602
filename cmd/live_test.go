//go:build unix

package cmd_test

import (
	"os"
	"testing"
)

// The private directories may hold backend settings, with their credentials.
func TestClosedPipeLeavesNoPrivateDirectory(t *testing.T) {
	v, temp := newVerifying(t), t.TempDir()
	v.Stderr, v.Env = nil, append(v.Env, "TMPDIR="+temp)
	pipe, err := v.StderrPipe()
	must(t, err)
	v.reach("before")
	must(t, pipe.Close())
	v.release("before")
	_ = v.Wait()
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
