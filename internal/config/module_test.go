package config_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
)

func attributes(m *config.Module) (lines []string) {
	for a := range m.AllAttrs() {
		lines = append(lines, fmt.Sprintf("%s %s.%s = %s", a.Block.Top().Address(), a.Block.Type, a.Name, a.Root().Text()))
	}
	return lines
}

func TestJSONTranslation(t *testing.T) {
	for src, want := range map[string][]string{
		`{"locals": {"//": "note", "a": [1.5, true, null, {"for": "x"}]}}`: {`locals locals.a = [1.5, true, null, {"for" = "x", }, ]`},
		`{"locals": {"a": "\"\\\n${f(\"x\")} $${y}"}}`:                     {`locals locals.a = "\"\\\n${f("x")} $${y}"`},
		`{"locals": [{"a": 1}, {"b": 2}], "locals": {"content": {}}}`:      {"locals locals.a = 1", "locals locals.b = 2", "locals locals.content = {}"},
		`[{"locals": {"a": 1}}, {"locals": {"b": 2}}]`:                     {"locals locals.a = 1", "locals locals.b = 2"},
		"\ufeff" + `{"moved": [{"from": "r.a[\"x\"]", "to": "r.b"}]}`:      {`moved moved.from = r.a["x"]`, "moved moved.to = r.b"},
		`{"variable": {"v": {"type": "set(string)", "default": ["${x}"], "validation": [{"condition": "${local.a}"}]}}}`: {
			"var.v variable.type = set(string)", `var.v variable.default = ["$${x}", ]`, `var.v validation.condition = "${local.a}"`,
		},
		`{"resource": {"r": {"a": {"content": ["${r.b}"], "depends_on": ["r.b"], "dynamic": {"d": {"content": {"x": 1}}}}}}}`: {
			`r.a resource.content = ["${r.b}", ]`, "r.a resource.depends_on = [r.b, ]", "r.a content.x = 1",
		},
	} {
		_, m := configtest.Load(t, "-- main.tf.json --\n"+src)
		if diff := cmp.Diff(want, attributes(m)); diff != "" || m.Validate() != nil {
			t.Errorf("%s: %v\n%s", src, m.Validate(), diff)
		}
	}
}

func TestJSONPositionsAreThoseOfTheOriginal(t *testing.T) {
	_, m := configtest.Load(t, "-- main.tf.json --\n{\n\"locals\": {\n\n\"a\": 1,\n\"b\": \"${local.a}\"\n}}")
	at := m.References("local.a")[0].Span()
	if line, _, text := at.File.Position(at.Start); line != 5 || text != `"b": "${local.a}"` || !at.File.JSON() {
		t.Errorf("line %d: %s", line, text)
	}
}

func TestLiteralTextInJSON(t *testing.T) {
	_, m := configtest.Load(t, `-- main.tf.json --
{
  "terraform": {"backend": {"http": {"password": "a${b"}}, "required_providers": {"p": {"source": "${local.a}"}}},
  "provider": {"p": {"alias": "%{"}},
  "module": {"m": {"source": "./${"}},
  "locals": {"a": 1, "map": {"//": "${local.a}"}},
  "output": {"o": {"value": 1, "type": "list(string)", "description": "$${ ${local.a} ${", "deprecated": "${"}}
}`)
	if problem := m.Validate(); problem != nil {
		t.Fatal(problem)
	}
	if refs := m.References("local.a"); len(refs) != 1 || refs[0].Attr.Name != "map" {
		t.Errorf("local.a has %d readers, want only local.map", len(refs))
	}
	if text, _ := m.Block("output.o").Attr("description").Root().StringLiteral(); text != "$${ ${local.a} ${" {
		t.Errorf("the description is %q", text)
	}
	if ty, _, _ := m.Block("output.o").ValueType(); !ty.IsListType() {
		t.Errorf("the type is %#v", ty)
	}
}

func TestProblemsNameTheirLine(t *testing.T) {
	for archive, want := range map[string]string{
		"\nlocals {\n":                                     "main.tf:2: Unclosed",
		"locals {\n\n  a = 1 +* 2\n}":                      "main.tf:3: Invalid expression",
		"\n\na = " + strings.Repeat("(", 999):              "main.tf:3: brackets are nested",
		"-- a.tf.json --\n{\n\"locals\": ,}":               "a.tf.json:2: invalid JSON",
		"-- a.tf.json --\n{\"locals\": {\n\"a\": \"${\"}}": "a.tf.json:2: ",
	} {
		view, m := configtest.Load(t, archive)
		p := m.Validate()
		unusable, _ := view.Tree.Unusable(m.Dir)
		isReported := slices.ContainsFunc(append(unusable, view.Tree.Problems()...), func(p config.Problem) bool { return strings.Contains(p.Error(), want) })
		if p == nil || !strings.Contains(p.Error(), want) || !isReported {
			t.Errorf("%q: got %v, want %s", archive, p, want)
		}
	}
}

func TestOverrides(t *testing.T) {
	_, m := configtest.Load(t, `-- a_override.tf --
locals { b = "first" }
resource "r" "x" {
  count = 2
  dynamic "rule" { for_each = [] }
  lifecycle { prevent_destroy = true }
}
-- main.tf --
locals {
  a = 1
  b = 2
}
resource "r" "x" {
  count = 1
  name  = "kept"
  rule { port = 1 }
  rule { port = 2 }
  lifecycle { ignore_changes = all }
}
resource "r" "y" {}
-- override.tf.json --
{"locals": {"b": "last"}}
`)
	want := []string{
		"locals locals.a = 1", `r.x resource.name = "kept"`, "r.x resource.count = 2", "r.x lifecycle.ignore_changes = all",
		"r.x lifecycle.prevent_destroy = true", "r.x dynamic.for_each = []", `locals locals.b = "last"`,
	}
	if diff := cmp.Diff(want, attributes(m)); diff != "" {
		t.Error(diff)
	}
	if x := m.Block("r.x"); !x.Overridden || m.Block("r.y").Overridden || x.Attr("count").Span().File.Name != "a_override.tf" {
		t.Error("the override is not traced to its block and file")
	}
}

func TestWhatIsDeclaredTwiceIsUnknown(t *testing.T) {
	_, m := configtest.Load(t, strings.Repeat("locals { a = 1 }\nvariable \"v\" {}\n", 3))
	if m.Local("a") != nil || m.Block("var.v") != nil {
		t.Error("one of the declarations was picked")
	}
}

func TestTofuFilesShadow(t *testing.T) {
	for name, c := range map[string]struct {
		files, terraform, tofu string
		content                string
		diverges               bool
	}{
		"same stem":     {"a.tf a.tofu b.tf .c.tf", "a.tf b.tf", "a.tofu b.tf", "locals {}", true},
		"tofu alone":    {"a.tofu b.tf", "b.tf", "a.tofu b.tf", "locals {}", true},
		"JSON":          {"a.tf.json a.tofu.json", "a.tf.json", "a.tofu.json", "{}", true},
		"only settings": {"versions.tf versions.tofu", "versions.tf", "versions.tofu", "terraform {}", false},
	} {
		var archive string
		for file := range strings.FieldsSeq(c.files) {
			archive += "-- " + file + " --\n" + c.content + "\n"
		}
		dir := configtest.Write(t, archive)
		for dialect, want := range map[config.Dialect]string{config.Terraform: c.terraform, config.OpenTofu: c.tofu} {
			view := config.Index([]string{dir}, 1).Snapshot().View(dialect)
			var got []string
			for _, f := range view.Module(dir).Files {
				got = append(got, f.Name)
			}
			if strings.Join(got, " ") != want || view.Diverges() != c.diverges {
				t.Errorf("%s: %s reads %v, and diverges is %v", name, dialect, got, view.Diverges())
			}
		}
	}
}

func TestPendingEditsStayInTheirView(t *testing.T) {
	view, m := configtest.Load(t, "locals { a = 1 }")
	edited := view.With(map[string][]byte{filepath.Join(m.Dir, "main.tf"): []byte("locals { a = 2 }")}).
		With(map[string][]byte{filepath.Join(m.Dir, "new.tf"): []byte("locals { b = 3 }")})
	got := append(attributes(edited.Module(m.Dir)), attributes(view.Module(m.Dir))...)
	if diff := cmp.Diff([]string{"locals locals.a = 2", "locals locals.b = 3", "locals locals.a = 1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPosition(t *testing.T) {
	lines := config.NewLines([]byte("\ufeffab\r\né=1\n"))
	for offset, want := range map[int]string{0: "1:1 ab", 4: "1:2 ab", 7: "2:1 é=1", 9: "2:2 é=1", 12: "3:1 ", 99: "3:1 "} {
		if line, column, text := lines.Position(offset); fmt.Sprintf("%d:%d %s", line, column, text) != want {
			t.Errorf("offset %d is %d:%d %q, want %s", offset, line, column, text, want)
		}
	}
}
