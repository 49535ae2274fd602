package checktest

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// test is a golden case, a script or a package's unit tests, in a binary that is built already.
type test struct {
	name   string
	binary string
	dir    string
	args   []string
}

type outcome int

const (
	passed  outcome = iota
	crashed         // by a panic or a timeout
	failed          // by an assertion
)

var (
	panicOutput   = regexp.MustCompile(`a bug in tf-fixkeys|panic: |fatal error: `)
	timeoutOutput = regexp.MustCompile(`panic: (test )?timed out`)
)

// buildTests compiles with the overlay, and lists the tests that need no engine.
func buildTests(t *testing.T, overlay string) []test {
	t.Helper()
	bin := t.TempDir()
	units := slices.DeleteFunc(slices.Clone(unitPackages), func(dir string) bool { return len(glob(t, dir+"/*_test.go")) == 0 })
	flags := []string{"-overlay", overlay, "-ldflags=-s -w", "-buildvcs=false", "-o", bin + string(filepath.Separator)}
	packages := []string{"./golden", "./cmd"}
	for _, dir := range units {
		packages = append(packages, "./"+dir)
	}
	runGo(t, slices.Concat([]string{"test", "-c", "-vet=off"}, flags, packages))
	runGo(t, slices.Concat([]string{"build"}, flags, []string{"./cmd/tf-fixkeys"}))

	var tests []test
	add := func(name, dir string, args ...string) {
		tests = append(tests, test{name: name, binary: filepath.Join(bin, path.Base(dir)+".test"), dir: dir, args: args})
	}
	for _, file := range glob(t, "golden/cases/*.txtar") {
		add(file, "golden", subtestFlag("TestGolden", file))
	}
	for _, dir := range units {
		add("the tests of "+dir, dir)
	}
	for _, file := range glob(t, "cmd/testdata/script/*.txtar") {
		add(file, "cmd", "-bin", bin, subtestFlag("TestScripts", file))
	}
	add("cmd/input_test.go", "cmd", "-bin", bin, "-test.run=^TestKeysThatCannotBeWorkedOutAreRefused$")
	return tests
}

func subtestFlag(parent, archive string) string {
	return "-test.run=^" + parent + "$/^" + regexp.QuoteMeta(strings.TrimSuffix(archive, ".txtar")) + "$"
}

func runGo(t *testing.T, args []string) {
	t.Helper()
	command := exec.Command("go", args...)
	command.Dir = root
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func (x test) run(variable string) (output []byte, err error) {
	command := exec.Command(x.binary, slices.Concat(x.args, []string{"-test.failfast", "-test.timeout=1m"})...)
	command.Dir, command.Env = filepath.Join(root, x.dir), append(os.Environ(), variable)
	return command.CombinedOutput()
}

// findTriggers runs each test with all checks on, and lists by a check's id the tests that make it
// true. No other test can notice that it is off.
func findTriggers(t *testing.T, tests []test) map[int][]test {
	t.Helper()
	logs := make([]string, len(tests))
	inParallel(len(tests), func(i int) {
		logs[i] = t.TempDir()
		if out, err := tests[i].run("TF_FIXKEYS_CHECK_LOG=" + logs[i]); err != nil {
			t.Errorf("%s fails with every check on: %v\n%s", tests[i].name, err, out)
		}
	})
	if t.Failed() {
		t.FailNow()
	}
	triggers := map[int][]test{}
	for i, log := range logs {
		entries, err := os.ReadDir(log)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			id, err := strconv.Atoi(entry.Name())
			if err != nil {
				t.Fatal(err)
			}
			triggers[id] = append(triggers[id], tests[i])
		}
	}
	return triggers
}

// switchOff runs tests without a check until an assertion fails. It also stops at a timeout, as
// the remaining tests would probably each wait as long.
func switchOff(id int, tests []test) outcome {
	result := passed
	for _, x := range tests {
		out, err := x.run("TF_FIXKEYS_CHECK_OFF=" + strconv.Itoa(id))
		switch {
		case err == nil:
		case timeoutOutput.Match(out):
			return crashed
		case panicOutput.Match(out):
			result = crashed
		default:
			return failed
		}
	}
	return result
}

func inParallel(n int, work func(i int)) {
	next := make(chan int)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := range next {
				work(i)
			}
		})
	}
	for i := range n {
		next <- i
	}
	close(next)
	workers.Wait()
}
