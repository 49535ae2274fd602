package addrs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ text, module, name, key, bare string }{
		{`a.b`, ``, `a.b`, ``, `a.b`},
		{`resource.a.b[ 0 ]`, ``, `a.b`, `[0]`, `a.b`},
		{`data.a.b["0"]`, ``, `data.a.b`, `["0"]`, `data.a.b`},
		{`module.m["x"]`, ``, `module.m`, `["x"]`, `module.m`},
		{`module.module.module.data`, `module.module`, `module.data`, ``, `module.module.module.data`},
		{`module.m["a].b[\"c"].module.n[1].a.b["\u00e9"]`, `module.m["a].b[\"c"].module.n[1]`, `a.b`, `["é"]`, `module.m.module.n.a.b`},
	} {
		got, ok := Parse(c.text)
		parts := []string{got.Module.String(), got.Name, got.Key.String(), got.WithoutKeys().String()}
		if want := []string{c.module, c.name, c.key, c.bare}; !ok || !slices.Equal(parts, want) {
			t.Errorf("%s: got %q, want %q", c.text, parts, want)
		}
		if again, _ := Parse(got.String()); again != got {
			t.Errorf("%s is printed as %s, which is another address", c.text, got)
		}
	}
}

func TestParseRejects(t *testing.T) {
	for _, text := range []string{
		``, `a`, `a[0].b`, `a.b.c`, `a.b[0][1]`, `a.b[0.5]`, `a.b[1e30]`, `a.b[x]`, `data.a`, `module.m.a`, `a.b.module.m`,
		strings.Repeat("module.m.", 2000) + "a.b",
	} {
		if got, ok := Parse(text); ok {
			t.Errorf("%.40s reads as %s", text, got)
		}
	}
}

func TestParseBlock(t *testing.T) {
	for text, want := range map[string]bool{`module.m.a.b`: true, `module.m[prod eu].a.b`: true, `module.m["x"].a.b`: true, `module.m.a.b[0]`: false} {
		if got, ok := ParseBlock(text); ok != want || got.String() != "module.m.a.b" {
			t.Errorf("%s: got %s, %v", text, got, ok)
		}
	}
}

func TestFrom(t *testing.T) {
	instance, _ := Parse(`module.m["x"].module.n[1].a.b`)
	for depth, want := range []string{`module.m["x"].module.n[1].a.b`, `module.n[1].a.b`, `a.b`} {
		if got := instance.From(depth).String(); got != want {
			t.Errorf("from depth %d: got %s, want %s", depth, got, want)
		}
	}
}

func TestKeys(t *testing.T) {
	keys := []Key{StringKey("e\u0301\"${x}%{y}\n"), StringKey("10"), IntKey(10), IntKey(2), NoKey}
	slices.SortFunc(keys, Key.Compare)
	if got, want := fmt.Sprint(keys), `[ [2] [10] ["10"] ["é\"$${x}%%{y}\n"]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConversions(t *testing.T) {
	for _, c := range []struct {
		value          cty.Value
		forEach, count Key
	}{
		{cty.StringVal("a"), StringKey("a"), NoKey},
		{cty.StringVal("1").Mark("sensitive"), StringKey("1"), IntKey(1)},
		{cty.NumberIntVal(1), StringKey("1"), IntKey(1)},
		{cty.NumberFloatVal(1.5), StringKey("1.5"), NoKey},
		{cty.NullVal(cty.String), NoKey, NoKey},
		{cty.UnknownVal(cty.Number), NoKey, NoKey},
		{cty.EmptyTupleVal, NoKey, NoKey},
	} {
		if got, ok := ToStringKey(c.value); got != c.forEach || ok != (got != NoKey) {
			t.Errorf("%#v under for_each: got %s, %v", c.value, got, ok)
		}
		if got, ok := ToIntKey(c.value); got != c.count || ok != (got != NoKey) {
			t.Errorf("%#v under count: got %s, %v", c.value, got, ok)
		}
	}
}
