package deploy

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"tf-fixkeys/internal/config"
)

// looseFiles is the files that may describe a deployment, and that no indexed module loads as code.
type looseFiles struct {
	byWord   map[string][]string // the tfvars files, under each name that they may set
	backends []string
	callers  []string // the files of Stacks, and the code in dot-directories
}

func findLooseFiles(tree *config.Tree) looseFiles {
	loose := looseFiles{byWord: map[string][]string{}}
	for _, path := range slices.Concat(tree.Others(), listHidden(tree)) {
		switch {
		case isTfvars(path):
			src, _ := config.ReadFile(path)
			for name := range namesIn(src) {
				loose.byWord[name] = append(loose.byWord[name], path)
			}
		case filepath.Ext(path) == ".tfbackend":
			loose.backends = append(loose.backends, path)
		default:
			loose.callers = append(loose.callers, path)
		}
	}
	return loose
}

// namesIn has every word of a file, without parsing it.
func namesIn(src []byte) map[string]bool {
	names := map[string]bool{}
	for name := range bytes.FieldsFuncSeq(src, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '-' }) {
		names[string(name)] = true
	}
	return names
}

// toolDirectories hold what tools generate, download or copy.
var toolDirectories = []string{".git", ".terragrunt-cache", ".terragrunt-stack", ".external_modules", ".venv", ".history", "node_modules"}

// listHidden lists the files in dot-directories that may describe a deployment.
func listHidden(tree *config.Tree) (paths []string) {
	for _, dir := range tree.Hidden() {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is skipped
			switch name := filepath.Base(path); {
			case err != nil:
			case entry.IsDir() && (slices.Contains(toolDirectories, name) || strings.HasPrefix(name, ".terraform") || isRepository(path)):
				return fs.SkipDir
			case !entry.IsDir() && (config.IsConfigFile(name) || config.DescribesDeployment(name) || name == unitFile):
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}
