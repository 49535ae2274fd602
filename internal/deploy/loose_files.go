package deploy

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tf-fixkeys/internal/config"
)

// looseFiles is the files that may describe a deployment, and that no indexed module loads as code.
type looseFiles struct {
	byWord   map[string][]string // the tfvars files, under each name that they may set
	backends []string
	callers  []string // the files of Stacks, the code in dot-directories, and the units that generate a call
}

func findLooseFiles(tree *config.Tree) looseFiles {
	loose := looseFiles{byWord: map[string][]string{}}
	for _, path := range slices.Concat(tree.Others(), listHidden(tree)) {
		switch {
		case isBackendFile(path):
			loose.backends = append(loose.backends, path)
		case strings.Contains(filepath.Base(path), ".tfvars"):
			src, _ := config.ReadFile(path)
			for name := range namesIn(src) {
				loose.byWord[name] = append(loose.byWord[name], path)
			}
		default:
			loose.callers = append(loose.callers, path)
		}
	}
	for _, unit := range tree.Units() {
		if src, _ := config.ReadFile(unit); generatesCall.Match(src) {
			loose.callers = append(loose.callers, unit)
		}
	}
	return loose
}

var generatesCall = regexp.MustCompile(`\bmodule\s+\\?"`)

func isBackendFile(path string) bool {
	return config.DescribesDeployment(path) && !strings.Contains(filepath.Base(path), ".tfvars") && !isStacksFile(path)
}

func isStacksFile(path string) bool {
	return strings.HasSuffix(path, ".tfcomponent.hcl") || strings.HasSuffix(path, ".tfstack.hcl")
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
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			switch name := filepath.Base(path); {
			case entry == nil: // what cannot be read is skipped
			case entry.IsDir() && (slices.Contains(toolDirectories, name) || strings.HasPrefix(name, ".terraform") || isRepository(path)):
				return fs.SkipDir
			case !entry.IsDir() && (config.IsConfigFile(name) || config.DescribesDeployment(path) || name == unitFile):
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}
