package commit

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
)

func TestLockExcludesOverlappingTrees(t *testing.T) {
	dir, _ := fixture(t)
	child, neighbour := filepath.Join(dir, "m"), t.TempDir()
	for _, c := range []struct {
		first, second []string
		waits         bool
	}{
		{[]string{dir}, []string{dir}, true},
		{[]string{dir}, []string{child}, true},
		{[]string{child}, []string{dir}, true},
		{[]string{dir, child}, []string{neighbour, child}, true},
		{[]string{dir}, []string{neighbour}, false},
	} {
		unlock, err := Lock(t.Context(), c.first, func() { t.Fatal("an earlier lock is still held") })
		must(t, err)
		if !IsLocked(child) || IsLocked(neighbour) {
			t.Errorf("%v: IsLocked is wrong", c)
		}
		ctx, giveUp := context.WithCancel(t.Context())
		unlockSecond, err := Lock(ctx, c.second, giveUp)
		if errors.Is(err, context.Canceled) != c.waits {
			t.Errorf("%v: got %v", c, err)
		}
		if err == nil {
			unlockSecond()
		}
		giveUp()
		unlock()
	}
	if IsLocked(child) {
		t.Error("the lock is still held")
	}
	expect(t, dir, oldTree)
}
