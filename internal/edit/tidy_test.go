package edit

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// replaced gives the block after Z in it is replaced.
func replaced(t *testing.T, block, text string) Change {
	t.Helper()
	at := strings.Index(block, "Z")
	changes, err := Apply([]Edit{{Claim: Claim{"main.tf", at, at + 1}, Text: text, Base: []byte(block), blockEnd: len(block)}})
	if err != nil {
		t.Fatal(err)
	}
	return changes[0]
}

func inLocals(value string) string { return "locals {\n  a = " + value + "\n}\n" }

func TestEditedInterpolationIsDropped(t *testing.T) {
	for before, want := range map[string]string{
		`"${Z}"`:                "x.y",
		`["${Z}", "${b}"]`:      `[x.y, "${b}"]`,
		`"${Z + 1}" * 2`:        "(x.y + 1) * 2",
		`"${Z[*].id}"[0]`:       "(x.y[*].id)[0]",
		`{ "${Z}" = 1 }`:        "{ (x.y) = 1 }",
		`"n${Z}"`:               `"n${x.y}"`,
		`"${Z /* why */}"`:      `"${x.y /* why */}"`,
		`"%{if b}${Z}%{endif}"`: `"%{if b}${x.y}%{endif}"`,
		"<<E\n${Z}\nE":          "<<E\n${x.y}\nE",
		"\"${Z ?\n  1 : 2}\"":   "(x.y ?\n  1 : 2)",
		`[for b in"${Z}" : b]`:  "[for b in(x.y) : b]",
	} {
		if d := cmp.Diff(inLocals(want), string(replaced(t, inLocals(before), "x.y").New)); d != "" {
			t.Errorf("%s (-want +got):\n%s", before, d)
		}
	}
}

func TestLongLineIsBroken(t *testing.T) {
	long := strings.NewReplacer("L", strings.Repeat("l", 60))
	for before, want := range map[string]string{
		"f(Z, L)":                   "f(\n    L,\n    L\n  )",
		"f(Z, L...)":                "f(\n    L,\n    L...\n  )",
		"toset([Z, L])":             "toset([\n    L,\n    L,\n  ])",
		"{ b = Z, c = L }":          "{\n    b = L\n    c = L\n  }",
		"Z ? 1 : L[*].id":           "(\n    L\n    ? 1\n    : L[*].id\n  )",
		"(Z && L && b)":             "(\n    L\n    && L\n    && b\n  )",
		"b ? [for c in Z : L] : []": "b ? [\n    for c in L :\n    L\n  ] : []",
		`"n${f(Z, L)}"`:             `"n${f(L, L)}"`,
		"f(Z, 1) # L":               "f(L, 1) # L",
	} {
		got := replaced(t, inLocals(long.Replace(before)), long.Replace("L"))
		if d := cmp.Diff(inLocals(long.Replace(want)), string(got.New)); d != "" {
			t.Errorf("%s (-want +got):\n%s", before, d)
		}
	}
}

func TestLayoutOfTheFileIsKept(t *testing.T) {
	long := strings.NewReplacer("L", strings.Repeat("l", 60))
	for _, x := range []struct{ name, before, text, want string }{
		{"tabs and CRLF", "locals {\r\n\ta=f(Z, L)\r\n}\r\n", "L", "locals {\r\n\ta=f(\r\n\t\tL,\r\n\t\tL\r\n\t)\r\n}\r\n"},
		{"a block on one line", "locals { a = f(Z, L) }\n", "L", "locals { a = f(L, L) }\n"},
		{"a line that has not grown", inLocals("f(Z, L, L)"), "b", inLocals("f(b, L, L)")},
		{"another line", inLocals("[\n    Z,\n    f(L, L),\n  ]"), "L", inLocals("[\n    L,\n    f(L, L),\n  ]")},
	} {
		got := replaced(t, long.Replace(x.before), long.Replace(x.text))
		if d := cmp.Diff(long.Replace(x.want), string(got.New)); d != "" {
			t.Errorf("%s (-want +got):\n%s", x.name, d)
		}
	}
}

func TestTouchupsAreReported(t *testing.T) {
	want := []Touchup{{At: 13, Removed: 2}, {At: 9, Removed: 3}}
	if d := cmp.Diff(want, replaced(t, inLocals(`"${Z}"`), "x").Touchups); d != "" {
		t.Error(d)
	}
}
