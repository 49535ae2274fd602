package rekey_test

import (
	"strings"
	"testing"

	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

func TestPinnedPositions(t *testing.T) {
	const sketch = `{ "FIRST KEY" = 0, "SECOND KEY" = 1, ... }`
	const loop = "{ for i, n in local.names : n => i }"
	searching := func(list string) string {
		return door("for_each = toset(local.names)", "priority = index("+list+", each.key)")
	}
	numbered := func(forEach string) string { return door("for_each = "+forEach, "priority = each.value") }
	for _, c := range []struct{ name, module, want string }{
		{"a search", searching("local.names"), "{ web = 0, ssh = 1 }"},
		{"a loop", numbered(loop), "{ web = 0, ssh = 1 }"},
		{"a search that fails", searching(`slice(local.names, 0, 1)`), sketch},
		{"no instances", numbered("{ for i, n in local.names : n => i if false }"), sketch},
		{"a sensitive list", searching("sensitive(local.names)"), sketch},
		{
			"a list named like a secret",
			"variable \"passwords\" {\ntype = list(string)\ndefault = [\"a\", \"b\"]\n}\n" + door("for_each = toset(var.passwords)", "priority = index(var.passwords, each.key)"),
			sketch,
		},
		{"a list that lacks values", `variable "size" {}` + "\n" + searching("slice(local.names, 0, var.size)"), sketch},
		{"an instance without a position", numbered("merge(" + loop + ", { main = 9 })"), sketch},
		{"one of several maps", numbered("[for wall in [1] : " + loop + "][0]"), sketch},
	} {
		t.Run(c.name, func(t *testing.T) {
			view, m, opts := example{module: local("names", `["web", "ssh"]`) + c.module}.load(t)
			rules := map[patterns.Rule]bool{patterns.PositionKey: true, patterns.CountIndex: true}
			findings := rewrite.Module(patterns.Analyse(view, m), rewrite.Options{Rules: rules, Rekey: opts})
			if len(findings) != 1 {
				t.Fatalf("got %d findings, want 1", len(findings))
			}
			if got := findings[0].Fix().Reason.String(); !strings.HasSuffix(got, c.want) {
				t.Errorf("want %s at the end of: %s", c.want, got)
			}
		})
	}
}
