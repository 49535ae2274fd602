package git

import (
	"os"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/config"
)

// CommonTop is the directory from which a patch can name all of some absolute paths: the top of the
// repository that holds dir, or else of the one that holds them. With neither, it is dir or the nearest
// directory above it that holds them.
func CommonTop(dir string, paths []string) string {
	holdsAll := func(top string) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return !config.Under(path, top) })
	}
	for _, inside := range append([]string{dir}, paths...) {
		if top := config.Top(inside); isTop(top) && holdsAll(top) {
			return top
		}
	}
	for top := range config.Upward(dir) {
		if holdsAll(top) {
			return top
		}
	}
	return dir // the paths are on another drive
}

func isTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
