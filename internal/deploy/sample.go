package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

var (
	sampleName       = regexp.MustCompile(`(?i)^(examples?|samples?|fixtures?|testdata|e2e|tests?)$`)
	environmentsName = regexp.MustCompile(`(?i)^(envs?|environments?|live|stages)$`)
)

// isSample reports whether dir holds an example or a test of the code in base. The directories
// that the two share say nothing: a module under examples/ may have real callers beside it.
func isSample(dir, base string) bool {
	for at := range config.Upward(dir) {
		if config.Under(base, at) {
			break
		}
		if sampleName.MatchString(filepath.Base(at)) && !isTestEnvironment(at) {
			return true
		}
	}
	return false
}

// isTestEnvironment recognises envs/test, and a test directory beside prod or staging.
func isTestEnvironment(dir string) bool {
	if filepath.Base(dir) != "test" {
		return false
	}
	siblings, _ := os.ReadDir(filepath.Dir(dir))
	return environmentsName.MatchString(filepath.Base(filepath.Dir(dir))) ||
		slices.ContainsFunc(siblings, func(e os.DirEntry) bool {
			stage := stages[strings.ToLower(e.Name())]
			return e.IsDir() && stage != "" && stage != "test" && stage != "sandbox"
		})
}
