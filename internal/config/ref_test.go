package config_test

import (
	"fmt"
	"slices"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
)

var kindNames = map[config.RefKind]string{
	config.Variable: "variable", config.Local: "local", config.Resource: "resource", config.Call: "call",
	config.EachKey: "key", config.EachValue: "value", config.CountIndex: "index",
	config.LoopKey: "loop-key", config.LoopValue: "loop-value", config.Context: "context",
}

func TestRefs(t *testing.T) {
	for body, want := range map[string][]string{
		`a = [var.v.x, local.l["k"], module.m.o, path.module, self.id]`: {"variable var.v", "local local.l", "call module.m", "context path.module", "context self"},
		`a = [t.n.id, data.t.n.id, resource.t.n, data.t, var]`:          {"resource t.n", "resource data.t.n", "resource t.n"},
		`a = [each.key, each.value.x, count.index, each]`:               {"key each.key", "value each.value", "index count.index", "context each"},
		`a = [for var, t in var.v : [var.v, t.n] if t.ok]`:              {"variable var.v", "loop-key var", "loop-value t", "loop-value t"},
		`a = [for k, v in t.n : [for k in k : k]]`:                      {"resource t.n", "loop-key k", "loop-value k"},
		`a = "%{for each in t.n}${each.key}%{endfor}${each.key}"`:       {"resource t.n", "loop-value each", "key each.key"},
		`a = [for k in t.n : { k = 1, (k) = 2 }]`:                       {"resource t.n", "loop-value k"},

		"dynamic \"t\" {\nfor_each = t.n\nlabels = [t.key]\ncontent { a = t.value.x }\n}":   {"resource t.n", "key t.key", "value t.value"},
		"dynamic \"t\" {\niterator = it\ncontent { a = [t.key, it.key] }\n}":                {"resource t.key", "key it.key"},
		"dynamic \"t\" {\ncontent {\ndynamic \"t\" { for_each = t.value }\n}\n}\nb = t.key": {"resource t.key", "value t.value"},
	} {
		_, m := configtest.Load(t, "resource \"r\" \"x\" {\n"+body+"\n}\n")
		var got []string
		for a := range m.AllAttrs() {
			for n := range a.Root().All() {
				if ref := n.Ref(); ref.Kind != config.NoRef {
					got = append(got, kindNames[ref.Kind]+" "+ref.Address)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", body, got, want)
		}
	}
}

func TestReferences(t *testing.T) {
	_, m := configtest.Load(t, `locals {
  found  = [t.n[0], "${t.n.id}", (t /* . */
  . n), resource.t.n[*].id]
  hidden = [for t in [] : t.n]
  others = [data.t.n, t.nn, "t.n", local.t.n] # t.n
}`)
	var got []string
	for _, n := range m.References("t.n") {
		got = append(got, n.Ref().Span.Text())
	}
	if want := []string{"t.n", "t.n", "t /* . */\n  . n", "resource.t.n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSpansAreWhole(t *testing.T) {
	operands := []string{
		"a.b[*]", "a.b[*].c", "a.b.*", "a.b.*.c", "a.b.*.c.0", "a.b.*.c[0]", "a.b.*.c[k].d", "a[*].b[*].c[k]", "a[*][0]", "a[k][*].b",
		"f(a)[*].b", "(a)[*]", "(a[*].b)[0]", "a.*.b[*].c", "a[*].b.*.c", "a[k].b", "a.0.b", "a[k].0", `"${a[*].b}"`, "[for x in a : x][*]",
	}
	for _, operand := range operands {
		for _, form := range []string{"%s", "!%s", "%[1]s == %[1]s", "%[1]s ? 1 : %[1]s"} {
			expr := fmt.Sprintf(form, operand)
			_, m := configtest.Load(t, "locals {\n  a = f("+expr+" )\n  b = "+expr+" # note\n}")
			if inner, whole := m.Local("a").Root().Kids[0].Text(), m.Local("b").Span().Text(); inner != expr || whole != "b = "+expr {
				t.Errorf("%s reads as %s and %s", expr, inner, whole)
			}
		}
	}
}
