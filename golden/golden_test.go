package golden

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write what the command prints into the cases")

func TestGolden(t *testing.T) {
	for _, c := range loadCases(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if *update && c.readsState() && c.want["state"] == "" {
				c.want["state"] = recordState(t, c)
			}
			work := c.checkout(t, c.want["state"])
			wrapped := work
			wrapped.wraps = true
			diff, findings, err := wrapped.run("--dry-run")
			if err != nil {
				t.Fatal(err)
			}
			if !maps.Equal(work.read(), c.files) {
				t.Fatal("--dry-run wrote to the tree")
			}
			compare(t, c, tree{"findings": findings, "diff": diff, "reasons": reasonCodes(t, work)})

			after, _, err := work.rewrite()
			if err != nil {
				t.Fatal(err)
			}
			if d := cmp.Diff(patched(t, c.files, diff), after); d != "" {
				t.Errorf("a real run does not write what --dry-run shows (-shown +written):\n%s", d)
			}
			if after.isProtected() {
				if err := c.checkFinish(t, after, c.want["state"]); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func compare(t *testing.T, c *testCase, got tree) {
	t.Helper()
	if *update {
		maps.Copy(c.want, got)
		check(os.WriteFile(filepath.Join("cases", c.name+".txtar"), c.format(), 0o644))
	}
	for _, part := range got.names() {
		if d := cmp.Diff(c.want[part], got[part]); d != "" {
			t.Errorf("want/%s differs; if that is meant, run make golden (-want +got):\n%s", part, d)
		}
	}
}

func recordState(t *testing.T, c *testCase) string {
	t.Helper()
	s := newSite(t, c)
	if err := s.deploy(); err != nil {
		t.Fatal(err)
	}
	var line bytes.Buffer
	check(json.Compact(&line, []byte(s.state(0))))
	return line.String() + "\n"
}

func patched(t *testing.T, files tree, diff string) tree {
	t.Helper()
	if diff == "" {
		return files
	}
	dir := files.write(t.TempDir())
	apply := exec.Command("git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn")
	apply.Dir, apply.Stdin = dir, strings.NewReader(diff)
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("git apply: %v\n%s", err, out)
	}
	return readTree(dir)
}

// TestEngine applies each case, rewrites it and plans again.
func TestEngine(t *testing.T) {
	for _, c := range loadCases(t) {
		if c.want["diff"] == "" && c.OriginalFails == "" && !c.hasEarlierVersion() {
			continue // there is neither a change nor a failure to judge
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, c)
			if c.TerraformOnly && s.engine.IsOpenTofu(t) {
				t.Skip("only Terraform accepts this case")
			}
			if err := s.deploy(); err != nil {
				t.Fatalf("the case is wrong: %v", err)
			}
			if _, err := s.migrate(t); err != nil {
				t.Error(err)
			}
		})
	}
}
