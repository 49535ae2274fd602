package report

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/edit"
)

func change(path, before, after string) edit.Change {
	return edit.Change{Path: path, Old: []byte(before), New: []byte(after)}
}

func diffOf(t testing.TB, p Printer, changes ...edit.Change) string {
	t.Helper()
	var out strings.Builder
	if err := p.Diff(&out, changes); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func numbered(n int, changed ...int) string {
	var out strings.Builder
	for i := 1; i <= n; i++ {
		if slices.Contains(changed, i) {
			out.WriteString("new ")
		}
		fmt.Fprintln(&out, i)
	}
	return out.String()
}

func TestDiffLayout(t *testing.T) {
	const header = "--- a/f\n+++ b/f\n"
	for name, c := range map[string]struct {
		change edit.Change
		want   string
	}{
		"same":        {change("f", "a\n", "a\n"), ""},
		"new file":    {edit.Change{Path: "f", New: []byte("a\nb\n")}, "--- /dev/null\n+++ b/f\n@@ -0,0 +1,2 @@\n+a\n+b\n"},
		"no last end": {change("f", "a", "a\n"), header + "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n"},
		"two hunks": {change("f", numbered(30), numbered(30, 10, 18)), header +
			"@@ -7,7 +7,7 @@\n 7\n 8\n 9\n-10\n+new 10\n 11\n 12\n 13\n@@ -15,7 +15,7 @@\n 15\n 16\n 17\n-18\n+new 18\n 19\n 20\n 21\n"},
		"hunks that touch": {change("f", numbered(8), numbered(8, 1, 8)), header +
			"@@ -1,8 +1,8 @@\n-1\n+new 1\n 2\n 3\n 4\n 5\n 6\n 7\n-8\n+new 8\n"},
	} {
		if got := diffOf(t, Printer{}, c.change); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, c.want)
		}
	}
}

func TestDiffForTerminals(t *testing.T) {
	c := change("f", "\tx = a[k].id # \x1b[2J\r\n", "\tx = queue.id # \x1b[2J\r\n")
	if got := diffOf(t, Printer{Terminal: true}, c); !strings.HasSuffix(got, "\n+\tx = queue.id # \\x1b[2J\n") {
		t.Errorf("not escaped: %q", got)
	}
	got := diffOf(t, Printer{Color: true}, c)
	if !strings.Contains(got, "\x1b[31;7ma[k]\x1b") || !strings.Contains(got, "\x1b[32;7mqueue\x1b") || strings.Contains(got, "\x1b[2J") {
		t.Errorf("the changed words are not marked: %q", got)
	}
}

func randomChange(r *rand.Rand, path string) edit.Change {
	variety := []int{2, 6, 5000}[r.IntN(3)]
	line := func() string {
		return []string{"\n", "}\r\n", fmt.Sprintln(r.IntN(variety)), fmt.Sprintln("--", r.IntN(variety))}[r.IntN(4)]
	}
	var before, after string
	odds := 2 + r.IntN(40)
	for range r.IntN([]int{5, 40, 2500}[r.IntN(3)]) {
		switch l := line(); r.IntN(odds) {
		case 0:
			before += l
		case 1:
			after += l
		default:
			before, after = before+l, after+l
		}
	}
	ends := []string{"", "", "}", "x"}
	return change(path, before+ends[r.IntN(4)], after+"\n"[r.IntN(2):]+ends[r.IntN(4)])
}

func TestGitAppliesDiffs(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	changes := []edit.Change{
		{Path: "new dir/moved.tf", New: []byte("moved {}\n")},
		change("empty.tf", "", "a\n"),
		change("with space.tf", "a\n", "b\n"),
		change("größe.tf", "a\n", "b\n"),
		change("crlf.tf", "a\r\nb\r\nc\r\n", "a\r\nB\r\nc\r\n"),
		change("bom.tf", "\ufeffa\nb\n", "\ufeffA\nb\n"),
		change("latin1.tf", "# \xe9\na # \xe8", "# \xe9\nb # \xe8"),
	}
	if runtime.GOOS != "windows" {
		changes = append(changes, change("q\"uo\\te é.tf", "a\n", "b\n"), change("tab\tand\nline\x1b.tf", "a\n", "b\n"))
	}
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		changes = append(changes, randomChange(r, fmt.Sprintf("random%d.tf", i)))
	}
	// The working directory is below the top of the repository.
	top := t.TempDir()
	dir := filepath.Join(top, "infra")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for i := range changes {
		c := &changes[i]
		if c.Path = filepath.Join(dir, c.Path); c.Old != nil {
			if err := os.WriteFile(c.Path, c.Old, 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	git(t, top, "", "init")
	git(t, dir, diffOf(t, Printer{Dir: dir}, changes...), "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn")
	for _, c := range changes {
		if got, err := os.ReadFile(c.Path); err != nil || !bytes.Equal(got, c.New) {
			t.Errorf("%q is %q (%v), want %q", c.Path, got, err, c.New)
		}
	}
}

func git(t *testing.T, dir, input string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// scattered changes every tenth line.
func scattered(lines, distinct int) edit.Change {
	c := edit.Change{Path: "f"}
	for i := range lines {
		line := fmt.Sprintf("  name = \"%08d\"\n", i%distinct)
		if c.Old = append(c.Old, line...); i%10 == 5 {
			line = "  changed = true\n"
		}
		c.New = append(c.New, line...)
	}
	return c
}

func TestLargeDiffsStaySmall(t *testing.T) {
	for _, distinct := range []int{100_000, 20, 7} {
		diff := diffOf(t, Printer{}, scattered(100_000, distinct))
		if removed, added := strings.Count(diff, "\n-  "), strings.Count(diff, "\n+  "); removed != 10_000 || added != 10_000 {
			t.Errorf("%d distinct lines: %d removed and %d added, want 10,000", distinct, removed, added)
		}
	}
}

// go-diff compares runes, of which there are some 1.1 million, and its own line diff panics beyond that.
func TestMoreLinesThanRunes(t *testing.T) {
	before := strings.SplitAfter(numbered(1_120_000), "\n")
	after := slices.Concat([]string{"first\n"}, before, []string{"last\n"})
	var patched []string
	at := 0
	for _, r := range differences(before, after) {
		patched = slices.Concat(patched, before[at:r.oldStart], after[r.newStart:r.newEnd])
		at = r.oldEnd
	}
	if !slices.Equal(append(patched, before[at:]...), after) {
		t.Error("the regions do not turn the old lines into the new")
	}
}

func BenchmarkDiff(b *testing.B) {
	big := scattered(100_000, 100_000)
	for name, c := range map[string]edit.Change{
		"scattered":      big,
		"a tenth":        scattered(10_000, 10_000),
		"no unique line": scattered(100_000, 7),
		"one line":       {Path: "f", Old: big.Old, New: bytes.Replace(big.Old, []byte("00050000"), nil, 1)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				diffOf(b, Printer{}, c)
			}
		})
	}
}

func TestDiffStartsAtTheTopOnlyIfItLeavesTheWorkingDirectory(t *testing.T) {
	p := Printer{Dir: abs("infra"), Top: printer.Dir}
	changes := []edit.Change{{Path: abs("infra/a b.tf"), New: []byte("a\n")}, {Path: abs("infra/moves.sh"), Old: []byte("b\n")}}
	want := "--- /dev/null\n+++ b/a b.tf\t\n@@ -0,0 +1 @@\n+a\n--- a/moves.sh\n+++ /dev/null\n@@ -1 +0,0 @@\n-b\n"
	if got := diffOf(t, p, changes...); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	want = "diff --git a/infra/a b.tf b/infra/a b.tf\nnew file mode 100644\n--- /dev/null\n+++ b/infra/a b.tf\t\n@@ -0,0 +1 @@\n+a\n" +
		"diff --git a/infra/moves.sh b/infra/moves.sh\ndeleted file mode 100644\n--- a/infra/moves.sh\n+++ /dev/null\n@@ -1 +0,0 @@\n-b\n" +
		"--- a/other/main.tf\n+++ b/other/main.tf\n@@ -1 +1 @@\n-a\n+b\n"
	if got := diffOf(t, p, append(changes, change(abs("other/main.tf"), "a\n", "b\n"))...); got != want {
		t.Errorf("git would skip the file outside the working directory:\n%s", got)
	}
}
