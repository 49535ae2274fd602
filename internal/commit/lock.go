package commit

import (
	"context"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"tf-fixkeys/internal/config"
)

// Lock keeps other writing runs out of some directory trees until unlock, or until the process dies.
// If another run is in one of them, above it or below it, Lock calls waiting once, and waits.
func Lock(ctx context.Context, tops []string, waiting func()) (unlock func(), err error) {
	for first := true; ; first = false {
		var held locks
		ok, err := held.take(tops)
		if ok {
			return held.release, nil
		}
		held.release() // two runs that each kept a part would wait for ever
		if err != nil {
			return nil, err
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

type locks []*flock.Flock

// take locks each top alone, and shares the directories above it. So a run on a submodule excludes
// one on the repository around it, but not one on its neighbour.
func (held *locks) take(tops []string) (ok bool, err error) {
	for _, top := range tops {
		if slices.ContainsFunc(tops, func(other string) bool { return other != top && config.Under(top, other) }) {
			continue
		}
		for dir := range config.Upward(top) {
			lock := lockOf(dir, true)
			*held = append(*held, lock)
			if dir == top {
				if ok, err := lock.TryLock(); err != nil {
					return false, failed(top, "locked against other runs", err)
				} else if !ok {
					return false, nil
				}
			} else if isTaken(lock) {
				return false, nil
			}
		}
	}
	return true, nil
}

func (held locks) release() {
	for _, lock := range held {
		_ = lock.Unlock()
	}
}

// isTaken shares a lock, unless a run holds it alone. No run holds one that cannot be opened.
func isTaken(lock *flock.Flock) bool {
	shared, err := lock.TryRLock()
	return !shared && err == nil
}

// IsLocked reports whether a run holds the lock on a tree with dir in it. It writes nothing.
func IsLocked(dir string) bool {
	for at := range config.Upward(dir) {
		lock := lockOf(at, false)
		taken := isTaken(lock)
		_ = lock.Unlock()
		if taken {
			return true
		}
	}
	return false
}
