//go:build !windows

package commit

import (
	"os"

	"github.com/gofrs/flock"
)

// lockOf locks the directory itself, which needs no file and is the same for every user.
func lockOf(dir string, _ bool) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }
