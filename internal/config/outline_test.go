package config

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var awkward = []string{
	"",
	"\ufeffa = 1",
	"a = 1\r\nb \"x\" {\r\n  c = <<E\r\n}\r\nE\r\n}\r\n",
	"b x \"y z\" \"\\u00e9\\\"\" \"$${%%{\" {}\nb { a = 1 }\nb { a = { c = 1 } }",
	"a /* = */ = /* \n */ 1 /* } \n */ + 2 # }\n// {\nb /**/ \"x\" /**/ { # }\n}",
	"a = \"}\\\"${\"}\"}$${ %%{ $ % \\\\\"\nb = \"# // /*\"\nc = \"$$${x}\"",
	"a = \"%{if x}${{ b = 1 }.b}%{~else~}%{endif}\"\nb = \"${\n1 # }\n}\"",
	"a = <<-E\n  \"${<<F\n  E\n  F\n  }\n  EE\n  ${x}E\n  E  \nb = 1",
	"a = <<E\nE\nb = [<<E-1\n\\${x}\n$\nE-1\n, 2]\nc = 1 < 2",
	"a = [\n1, # ]\n2,\n]\nb = f(\nx...\n)\nc = {\nfor k, v in x : k => v...\n}",
	"größe = a-b - 1e-3\n_b-1 = x.0.y[*].z\nc = p::f(1)\n# \xe9\n",
	"a = x ? (\n1\n) : !-2\nb {\n\tc {\n\t\td = 1\n\t}\n}\n\n\n",
}

func describeParsed(body *hclsyntax.Body) (lines []string) {
	for _, a := range body.Attributes {
		lines = append(lines, fmt.Sprintf("%d %s = %T %d", a.NameRange.Start.Byte, a.Name, a.Expr, a.Expr.Range().End.Byte))
	}
	for _, b := range body.Blocks {
		lines = append(lines, fmt.Sprintf("%d %s %q %d %d", b.TypeRange.Start.Byte, b.Type, b.Labels, b.OpenBraceRange.End.Byte, b.Range().End.Byte))
		lines = append(lines, describeParsed(b.Body)...)
	}
	slices.Sort(lines)
	return lines
}

func describeOutlined(body *Block) (lines []string) {
	for _, a := range body.Attrs {
		expr := a.Root().Expr
		lines = append(lines, fmt.Sprintf("%d %s = %T %d", a.start, a.Name, expr, expr.Range().End.Byte))
	}
	for _, b := range body.Blocks {
		lines = append(lines, fmt.Sprintf("%d %s %q %d %d", b.start, b.Type, b.Labels, b.inner, b.end))
		lines = append(lines, describeOutlined(b)...)
	}
	slices.Sort(lines)
	return lines
}

// agrees compares the outline of a valid file with its parse.
func agrees(t *testing.T, src []byte) (valid bool) {
	t.Helper()
	items, ok := outline(src)
	if CheckLimits(src) != nil {
		return false
	}
	parsed, diags := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	if diags.HasErrors() {
		return false
	}
	if !ok {
		t.Fatalf("no outline of %q", src)
	}
	m := newModule(&Tree{problems: map[Problem]bool{}}, "")
	body := newBlock(m, newFile("", "main.tf", src), nil, &item{items: items})
	if diff := cmp.Diff(describeParsed(parsed.Body.(*hclsyntax.Body)), describeOutlined(body)); diff != "" {
		t.Errorf("%q:\n%s", src, diff)
	}
	return true
}

func TestOutlineAgreesWithParser(t *testing.T) {
	for _, src := range awkward {
		if !agrees(t, []byte(src)) {
			t.Errorf("%q is not valid", src)
		}
	}
}

func TestOutlineRefusesBrokenStructure(t *testing.T) {
	for _, src := range []string{"}", "b {", "b", "a =", "a = (1", "a = (1]", "a = \"x\ny\"", "a = <<E\nx", "/* a", "b \"x {}", "= 1"} {
		if _, ok := outline([]byte(src)); ok {
			t.Errorf("%q has an outline", src)
		}
	}
}

func FuzzOutline(f *testing.F) {
	for _, src := range awkward {
		f.Add([]byte(src))
	}
	f.Fuzz(func(t *testing.T, src []byte) { agrees(t, src) })
}
