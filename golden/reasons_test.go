package golden

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// reasonCodes lists the reason_code of each finding, one to a line.
func reasonCodes(t *testing.T, work checkout) string {
	t.Helper()
	out, _, err := work.run("--dry-run", "--format", "json")
	if err != nil {
		t.Fatal(err)
	}
	var run struct {
		Findings []struct {
			Code string `json:"reason_code"`
		}
	}
	check(json.Unmarshal([]byte(out), &run))
	var lines strings.Builder
	for _, f := range run.Findings {
		lines.WriteString(f.Code + "\n")
	}
	return lines.String()
}

func matchesIn(path, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func declaredCodes() []string { return matchesIn("../internal/reason/codes.go", `Code += "(.*)"`) }

func TestEveryReasonCodeHasACase(t *testing.T) {
	var given []string
	for _, c := range loadCases(t) {
		given = append(given, strings.Fields(c.want["reasons"])...)
	}
	slices.Sort(given)
	if d := cmp.Diff(declaredCodes(), slices.Compact(given)); d != "" {
		t.Errorf("add a case for each code (-declared +in a case):\n%s", d)
	}
}

func TestEveryReasonCodeIsDocumented(t *testing.T) {
	if d := cmp.Diff(declaredCodes(), matchesIn("../docs/reasons.md", "(?m)^\\| `(.*?)` ")); d != "" {
		t.Errorf("docs/reasons.md is out of date (-declared +documented):\n%s", d)
	}
}
