//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// In a large block, the prompt shows the edited entry alone.
func TestLongReviewOfOneBlock(t *testing.T) {
	const loops = 40
	var locals strings.Builder
	for i := range loops {
		fmt.Fprintf(&locals, "  ids%02d = { for k, v in var.queues : k => terraform_data.queue[k].id }\n", i)
	}
	dir := t.TempDir()
	write(t, dir, "main.tf", source(t, "queue")+"locals {\n"+locals.String()+"}\n")
	run := command(t, dir, "-i")
	run.Stdin = strings.NewReader("n\ny\nq\n")
	out, err := run.CombinedOutput()
	must(t, err)
	const fixed = "  ids01 = { for k, queue in terraform_data.queue : k => queue.id }\n"
	expectText(t, string(out), "+"+fixed, "(3/40)")
	lines := strings.SplitAfter(locals.String(), "\n")
	lines[1] = fixed
	expectFile(t, dir, "main.tf", source(t, "queue")+"locals {\n"+strings.Join(lines, "")+"}\n")
}

// A long review goes in passes. Each queue has a loop to fix, and the first has a block with two fixes that overlap.
func TestLongReview(t *testing.T) {
	const queues = 20
	var text strings.Builder
	text.WriteString(`locals {
  zones = ["a", "b"]
}

resource "terraform_data" "a" {
  count = length(local.zones)
  input = local.zones[count.index]
}

resource "terraform_data" "b" {
  for_each = { for i, z in ["x", "y"] : i => z }
  input    = [each.value, terraform_data.a[0].id]
}

`)
	for i := range queues {
		text.WriteString(strings.NewReplacer(`"ids"`, fmt.Sprintf(`"ids%d"`, i), "queues", fmt.Sprint("queues", i),
			`"queue"`, fmt.Sprintf(`"queue%d"`, i), "queue[", fmt.Sprintf("queue%d[", i)).Replace(source(t, "loop")))
	}
	for name, c := range map[string]struct {
		answers              string
		moves, loops, ignore int
	}{
		"yes to all":            {strings.Repeat("y", queues+2), 4, 0, 0},
		"the overlap is last":   {"y" + strings.Repeat("n", queues) + "y", 4, queues, 0},
		"quit keeps the yeses":  {"yyynq", 2, queues - 2, 0},
		"back frees an overlap": {"yknyq", 2, queues, 0},
		"back over a pass":      {"y" + strings.Repeat("y", queues) + "knn", 2, 1, 0},
		"suppress":              {"yssynq", 2, queues - 1, 2},
		"a typed key":           {"nezyq", 2, queues, 0},
		"all alike":             {"ynaq", 2, 1, 0},
	} {
		dir := t.TempDir()
		write(t, dir, "main.tf", text.String())
		run := command(t, dir, "-i")
		run.Stdin = strings.NewReader(strings.Join(strings.Split(c.answers, ""), "\n") + "\n")
		out, err := run.CombinedOutput()
		code, _ := os.ReadFile(filepath.Join(dir, "main.tf"))
		moved, _ := os.ReadFile(filepath.Join(dir, "moved.tf"))
		got := fmt.Sprint(strings.Count(string(moved), "moved {"), strings.Count(string(code), "[k].id"), strings.Count(string(code), "tf-fixkeys:ignore"))
		if want := fmt.Sprint(c.moves, c.loops, c.ignore); err != nil || got != want {
			t.Errorf("%s: got %s moves, unfixed loops and comments, want %s (%v)\n%s", name, got, want, err, out)
		}
	}
}
