package commit

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// lockOf uses an empty temporary file, since Windows cannot lock a directory.
func lockOf(dir string, create bool) *flock.Flock {
	flag := os.O_RDONLY
	if create {
		flag |= os.O_CREATE
	}
	name := "tf-fixkeys-" + checksum([]byte(strings.ToLower(dir))) + ".lock"
	return flock.New(filepath.Join(os.TempDir(), name), flock.SetFlag(flag))
}
