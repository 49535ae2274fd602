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

// IsSample reports whether a module lies in a directory of examples or tests.
func IsSample(tree *config.Tree, dir string) bool { return isSample(dir, tree.TopOf(dir)) }

// IsSampleCall reports whether a module call is in an example or a test of the module that it calls.
func IsSampleCall(call *config.Block) bool { return isSample(call.Module.Dir, call.CalleeDir()) }

// holdsSampleValues is isSample for a tfvars file. In test/ or e2e/, it takes tests or code beside
// the file to show that this is not the stage of that name.
func holdsSampleValues(dir, base string) bool {
	for at := range config.Upward(dir) {
		if !isSample(at, base) {
			break
		}
		if !sampleName.MatchString(filepath.Base(at)) || isTestEnvironment(at) {
			continue
		}
		entries, _ := os.ReadDir(at)
		if !mayBeStage(at) || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return testCode.MatchString(e.Name()) }) {
			return true
		}
	}
	return false
}

var testCode = regexp.MustCompile(`(\.tftest\.hcl|_test\.go|\.tf)$`)

func mayBeStage(dir string) bool {
	return strings.EqualFold(filepath.Base(dir), "test") || strings.EqualFold(filepath.Base(dir), "e2e")
}

// isTestEnvironment recognises envs/test, and a test directory beside prod or staging.
func isTestEnvironment(dir string) bool {
	if !mayBeStage(dir) {
		return false
	}
	siblings, _ := os.ReadDir(filepath.Dir(dir))
	return environmentsName.MatchString(filepath.Base(filepath.Dir(dir))) ||
		slices.ContainsFunc(siblings, func(e os.DirEntry) bool {
			stage := soleStage(e.Name())
			return e.IsDir() && stage != "" && stage != "test" && stage != "sandbox"
		})
}
