package checktest

import (
	"strings"
	"testing"
)

func TestFindChecks(t *testing.T) {
	for _, c := range []struct{ function, want string }{
		{`f() *reason.Reason { if a || (b || c) || d && (e || g) { return reason.New("") } }`, "a; b; c; d && (e || g)"},
		{`f() *reason.Reason { switch { case a, b: return refuseSecret(); case c: work(); default: return reason.New("") } }`, "a; b"},
		{`f() *reason.Reason { switch kind { case a: return reason.New("") } }`, ""},
		{`f() *reason.Reason { if a { if b { why = reason.New("") } } else if c { return refuseNoKey(n) } }`, "b; c"},
		{`f() edit.Fix { if a { return edit.Refuse("") }; if b { return refusal }; if c { return other() } }`, "a; b"},
		{`f() { if a { add(reason.New("")) }; if b { add(c.rejection(why)) } }`, "a; b"},
		{`f() (int, *reason.Reason) { if a { return 0, j.why() }; if b { return j.next() }; if c { return 1, nil } }`, "a"},
		{`f() string { if a { return "text" } }`, ""},

		{`f() (int, *reason.Reason) { if why := check(); why != nil { return 0, why } }`, "why != nil"},
		{`f() (int, *reason.Reason) { n, why := work(); if why != nil { return 0, why } }`, ""},
		{`f() *Node { if n := find(); n != nil { return n } }`, ""},

		{`f() edit.Fix { if a { return guardLoop(m) }; if b { f.observe(c) }; if c { fix.Class = edit.Unsafe } }`, "a; b; c"},

		{`f() (string, bool) { if a { return "", false }; if b { return "", true } }`, "a"},
		{`f() string { if a { return "" } }`, "a"},
		{`f() rekey.Candidate { if a { return rekey.Candidate{} }; if b { return rekey.Candidate{Key: k} } }`, "a"},
		{`f() *config.Node { if a { return nil }; if b { return n } }`, "a"},
		{`f() { if a { ok = false }; if b { ok = true }; if c { seen = false } }`, "a"},
		{`f() provenShape { if a { return provenShape{} }; if b { return provenShape{sure: true} } }`, "a"},
		{`f() *reason.Reason { if a { each(func() bool { if b { return false }; if c { return g() } }) } }`, "b"},
	} {
		var conditions []string
		for _, found := range findInFile(t, "p/p.go", "package p\nfunc "+c.function) {
			conditions = append(conditions, found.condition())
		}
		if got := strings.Join(conditions, "; "); got != c.want {
			t.Errorf("func %s\ngot  %q\nwant %q", c.function, got, c.want)
		}
	}
}

func TestInstrument(t *testing.T) {
	const before = "package p\nfunc f() bool { if a ||\nb(func() bool { if c { return false } }) { return false } }"
	const after = "package p\nfunc f() bool { if (a) && !checkIsOff(0) ||\n" +
		"(b(func() bool { if (c) && !checkIsOff(2) { return false } })) && !checkIsOff(1) { return false } }"
	if got := instrument(findInFile(t, "p/p.go", before))["p/p.go"]; got != after {
		t.Errorf("got\n%s\nwant\n%s", got, after)
	}
}
