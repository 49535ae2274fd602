package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"pgregory.net/rapid"
)

var plainExamples = []string{
	`1`, `var.a.b`, `"a ${b.c["d"]} e"`, `!a && b == "" ? f(1, [2,]) : null`, "[\n  1, # one\n  2\n]",
	"{\n  a = 1\n  \"b\" : { c = f().d[0], e = [] }\r\n}",
}

func TestCommonExpressionsArePlain(t *testing.T) {
	for _, text := range plainExamples {
		if !isPlain([]byte(text)) {
			t.Errorf("%q is not plain", text)
		}
	}
}

// Each example is damaged in a few places, and whatever is still plain must parse.
func TestWhatIsPlainIsValid(t *testing.T) {
	pieces := append(strings.Fields(`" ${ } { [ ] ( ) , . = == : ? ! # \ $ % - 1 a for é && ::`), "", " ", "\n", "\r")
	damaged := rapid.Custom(func(t *rapid.T) string {
		text := rapid.SampledFrom(plainExamples).Draw(t, "example")
		for range rapid.IntRange(1, 2).Draw(t, "changes") {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			text = text[:at] + rapid.SampledFrom(pieces).Draw(t, "piece") + text[min(len(text), at+rapid.IntRange(0, 2).Draw(t, "cut")):]
		}
		return text
	})
	for seed := range 30_000 {
		text := damaged.Example(seed)
		if _, diags := hclsyntax.ParseConfig([]byte("x = "+text+"\n"), "", hcl.InitialPos); isPlain([]byte(text)) && diags.HasErrors() {
			t.Errorf("%q is plain, but: %v", text, diags)
		}
	}
}

func TestPlainReference(t *testing.T) {
	onlyOffsets := cmp.Comparer(func(a, b hcl.Range) bool { return a.Start.Byte == b.Start.Byte && a.End.Byte == b.End.Byte })
	for _, text := range []string{"var.x", "a-b.c_1.d  "} {
		want, _ := hclsyntax.ParseExpression([]byte(text), "", hcl.Pos{Byte: 7})
		if d := cmp.Diff(want, plainReference([]byte(text), 7), onlyOffsets, cmpopts.IgnoreUnexported(hcl.TraverseRoot{}, hcl.TraverseAttr{})); d != "" {
			t.Errorf("%s (-parser +plain):\n%s", text, d)
		}
	}
	for _, text := range []string{"x", "var.", "var.x.", "var.x.0", "var.x[0]", "true.x", "var.x + 1", "1.5"} {
		if plainReference([]byte(text), 0) != nil {
			t.Errorf("%s is no plain reference", text)
		}
	}
}
