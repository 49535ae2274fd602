package edit_test

import (
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/edit"
)

// load returns the spans of the references to var.x.
func load(t *testing.T, archive string) (spans []config.Span) {
	t.Helper()
	_, m := configtest.Load(t, archive)
	for _, n := range m.References("var.x") {
		spans = append(spans, n.Span())
	}
	return spans
}

func applied(t *testing.T, fix edit.Fix) string {
	t.Helper()
	changes, err := edit.Apply(fix.Edits)
	if err != nil || len(changes) != 1 {
		t.Fatalf("%d changes: %v", len(changes), err)
	}
	return string(changes[0].New)
}

func TestReplace(t *testing.T) {
	for name, c := range map[string]struct{ src, text, want string }{
		"every other byte stays": {
			"\ufeff# \xe9\nlocals {\n\ta=m[true]\n\tb =  var.x # c\n}", "1",
			"\ufeff# \xe9\nlocals {\n\ta=m[true]\n\tb =  1 # c\n}",
		},
		"only formatted blocks are realigned": {
			"locals {\n  a = var.x # a\n  b = m[true] # b\n}\nlocals {\n  c = var.x # c\n  d = true  # d\n}\n", "1",
			"locals {\n  a = 1 # a\n  b = m[true] # b\n}\nlocals {\n  c = 1    # c\n  d = true # d\n}\n",
		},
		"a byte order mark before a formatted block": {
			"\ufefflocals {\n  a = var.x\n}\n", "1\nlong = m[true]",
			"\ufefflocals {\n  a    = 1\n  long = m[true]\n}\n",
		},
		"CRLF": {
			"locals {\r\n  a = var.x # a\r\n  b = <<E\r\n x\r\nE\r\n}\r\n", "[\n1,\r\n]",
			"locals {\r\n  a = [\r\n    1,\r\n  ] # a\r\n  b = <<E\r\n x\r\nE\r\n}\r\n",
		},
		"mixed line ends": {
			"locals {\r\n a = var.x\n}\r\n", "<<E\nx\r\nE",
			"locals {\r\n a = <<E\nx\r\nE\n}\r\n",
		},
		"in a nested block and a heredoc": {
			"b {\n  c {\n    a = <<-E\n      ${var.x}  ${var.x}\n    E\n  }\n}\n", "y",
			"b {\n  c {\n    a = <<-E\n      ${y}  ${y}\n    E\n  }\n}\n",
		},
	} {
		fix := edit.Fix{Class: edit.Safe}
		for _, s := range slices.Backward(load(t, c.src)) {
			fix.Replace(s, c.text)
		}
		if got := applied(t, fix); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestInsertionsKeepTheirOrder(t *testing.T) {
	s := load(t, "locals { a = var.x }")[0]
	fix := edit.Fix{Class: edit.Safe}
	fix.After(s, ")")
	fix.Replace(s, "y")
	fix.Before(s, "f(")
	fix.Before(s, "g(")
	fix.After(s, ", 1)")
	if got := applied(t, fix); got != "locals { a = f(g(y), 1) }" || fix.Render(s) != "f(g(y), 1)" {
		t.Errorf("got %s, rendered as %s", got, fix.Render(s))
	}
}

func TestAppend(t *testing.T) {
	for base, want := range map[string]string{
		"":            "a {}\n\nb {}\n",
		"# no end":    "# no end\n\na {}\n\nb {}\n",
		"x {}\n":      "x {}\n\na {}\n\nb {}\n",
		"x {}\n\n":    "x {}\n\na {}\n\nb {}\n",
		"x {}\r\n":    "x {}\r\n\r\na {}\r\n\r\nb {}\r\n",
		"x {\r\n}   ": "x {\r\n}   \r\n\r\na {}\r\n\r\nb {}\r\n",
	} {
		fix := edit.Fix{Class: edit.Rekey}
		fix.Append("moved.tf", []byte(base), "a {}\n")
		fix.Append("moved.tf", []byte(base), "b {}\n")
		if got := applied(t, fix); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChangesAreSortedAndANewFileHasNoOld(t *testing.T) {
	s := load(t, "locals { a = var.x }")[0]
	fix := edit.Fix{Class: edit.Rekey}
	fix.Append(s.File.Path+"2", nil, "a {}\n")
	fix.Append(s.File.Path, s.File.Src, "b {}\n")
	fix.Replace(s, "1")
	changes, err := edit.Apply(fix.Edits)
	if err != nil || len(changes) != 2 || !slices.Equal(fix.Paths(), []string{changes[0].Path, changes[1].Path}) {
		t.Fatalf("got %v: %v", changes, err)
	}
	if string(changes[0].Old) != "locals { a = var.x }" || string(changes[0].New) != "locals { a = 1 }\n\nb {}\n" || changes[1].Old != nil {
		t.Errorf("got %v", changes)
	}
}

func TestInsertRealignsNothing(t *testing.T) {
	base := []byte("locals {\n  long = 1\n  a    = 2\n}\n")
	if got := applied(t, edit.Fix{Edits: []edit.Edit{edit.Insert("main.tf", base, 20, "  # note\n")}}); got != "locals {\n  long = 1\n  # note\n  a    = 2\n}\n" {
		t.Errorf("got %q", got)
	}
}

func TestBadEditsChangeNothing(t *testing.T) {
	s := load(t, "locals { a = var.x }")[0]
	for name, c := range map[string]struct {
		add  func(*edit.Fix)
		want string
	}{
		"overlap":      {func(f *edit.Fix) { f.Replace(s.Between(s.Start+1, s.End), "y") }, "overlap"},
		"broken edit":  {func(f *edit.Fix) { f.After(s, "(") }, "would not parse"},
		"broken block": {func(f *edit.Fix) { f.Append(s.File.Path, s.File.Src, "b {") }, "would not parse"},
		"another base": {func(f *edit.Fix) { f.Append(s.File.Path, []byte("# newer\n"), "b {}") }, "changed on disk"},
		"insert and block": {func(f *edit.Fix) {
			f.Edits = append(f.Edits, []edit.Edit{edit.Insert(s.File.Path, s.File.Src, 0, "#\n")}...)
		}, "overlap"},
	} {
		fix := edit.Fix{Class: edit.Safe}
		fix.Replace(s, "1")
		c.add(&fix)
		if changes, err := edit.Apply(fix.Edits); changes != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, with error %v", name, changes, err)
		}
	}
}

func TestAnEditToJSONRefusesTheWholeFix(t *testing.T) {
	spans := load(t, "-- a.tf --\nlocals { a = var.x }\n-- b.tf.json --\n{\"locals\": {\"b\": \"${var.x}\"}}\n-- c.tf --\nlocals { c = var.x }\n")
	fix := edit.Fix{Class: edit.Safe}
	for _, s := range spans {
		fix.Replace(s, "1")
	}
	fix.Append("moved.tf", nil, "a {}\n")
	if fix.Class != edit.None || len(fix.Edits)+len(fix.Claims) > 0 || !strings.Contains(fix.Reason.String(), "b.tf.json") {
		t.Errorf("got %+v", fix)
	}
}

func TestLocate(t *testing.T) {
	s := load(t, "locals {\r\n  é = var.x\r\n}\r\n")[0]
	want := edit.Location{Path: s.File.Path, Start: 17, End: 22, Line: 2, Column: 7, EndLine: 2, EndColumn: 12, Text: "  é = var.x"}
	if got := edit.Locate(s); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
