// Package checktest switches off each safety check in turn, and requires that some test then fails:
//
//	make checks
//	make checks CHECKS='cannot_fail|chainBlock'
//
// criteria_test.go says what counts as a safety check.
package checktest

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"testing"
)

var filter = flag.String("checks", "", "switch off the checks whose file or function matches this regexp")

// root is the top of the repository.
const root = "../.."

var (
	checkedPackages = []string{"rewrite", "internal/rekey", "internal/moves"}
	unitPackages    = []string{"rewrite", "patterns", "internal/rekey", "internal/moves"}
)

func TestChecks(t *testing.T) {
	if *filter == "" {
		t.Skip("run it with make checks")
	}
	checks := selectChecks(t, *filter)
	tests := buildTests(t, writeOverlay(t, instrument(checks)))
	triggers := findTriggers(t, tests)

	outcomes := make([]outcome, len(checks))
	inParallel(len(checks), func(id int) { outcomes[id] = switchOff(id, triggers[id]) })

	total := map[outcome]int{}
	for id, c := range checks {
		total[outcomes[id]]++
		switch {
		case outcomes[id] == passed && len(triggers[id]) == 0:
			fmt.Printf("%s  [never true]\n", c)
		case outcomes[id] == passed:
			fmt.Printf("%s  [true in %s]\n", c, triggers[id][0].name)
		case outcomes[id] == crashed:
			t.Logf("only a panic or a timeout notices %s", c)
		}
	}
	fmt.Printf("%d checks: %d noticed by a failing assertion, %d only by a panic or a timeout, %d unnoticed\n",
		len(checks), total[failed], total[crashed], total[passed])
	if total[passed] > 0 {
		t.Error("give each unnoticed check a test that fails without it, or delete the check")
	}
}

func selectChecks(t *testing.T, pattern string) []check {
	t.Helper()
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		t.Fatal(err)
	}
	var checks []check
	for _, dir := range checkedPackages {
		checks = append(checks, findInPackage(t, dir)...)
	}
	checks = slices.DeleteFunc(checks, func(c check) bool { return !wanted.MatchString(c.file.path) && !wanted.MatchString(c.function) })
	if len(checks) == 0 {
		t.Fatalf("no check matches %s", pattern)
	}
	return checks
}
