package golden

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestReadme runs the README's example, and looks for each of its diffs in the output.
func TestReadme(t *testing.T) {
	readme := string(must(os.ReadFile("../README.md")))
	command := regexp.MustCompile(`(?m)^go run \./cmd/tf-fixkeys (--dry-run [^#]+)#`).FindStringSubmatch(readme)
	diffs := regexp.MustCompile("(?s)```diff\n(.*?)```").FindAllStringSubmatch(readme, -1)
	if command == nil || len(diffs) == 0 {
		t.Fatal("the README has no example command, or no diff")
	}
	run := exec.Command("tf-fixkeys", strings.Fields(command[1])...)
	run.Dir = ".."
	output := string(must(run.Output()))
	for _, diff := range diffs {
		if !strings.Contains(output, diff[1]) {
			t.Errorf("the README shows\n%s\nbut the command prints\n%s", diff[1], output)
		}
	}
}
