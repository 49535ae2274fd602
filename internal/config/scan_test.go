package config

import (
	"errors"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var repeat = strings.Repeat

// hostile builds, at any size, input that makes the parser recurse or slow down.
var hostile = map[string]func(n int) string{
	"parentheses":            func(n int) string { return "a = " + repeat("(", n) },
	"objects":                func(n int) string { return "a = " + repeat("{a=", n) },
	"blocks":                 func(n int) string { return repeat("b {\n", n) },
	"interpolations":         func(n int) string { return "a = " + repeat(`"${`, n) },
	"directives":             func(n int) string { return `a = "` + repeat("%{if a}", n) + `"` },
	"negations":              func(n int) string { return "a = " + repeat("!-", n) + "1" },
	"conditionals":           func(n int) string { return "a = (" + repeat("a?1:\n", n) + "1)" },
	"subtractions":           func(n int) string { return "a = " + repeat("1-", n) + "1" },
	"splats":                 func(n int) string { return "a = b" + repeat("[*]", n) },
	"heredoc":                func(n int) string { return "a = <<E\n" + repeat("x\n", n) + "E\n" },
	"dollars":                func(n int) string { return `a = "` + repeat("$ ", n) + `"` },
	"open comments":          func(n int) string { return repeat("/* a a ", n) },
	"digits":                 func(n int) string { return "a = " + repeat("1", n) },
	"chains in chains":       func(n int) string { return "a = " + repeat("(", 100) + "1" + repeat(repeat("+1", n/100)+")", 100) },
	"after a stray bracket":  func(n int) string { return "a = )\nb = " + repeat("(", n) },
	"after a false heredoc":  func(n int) string { return "a = <<1\nb = " + repeat("(", n) },
	"after a false template": func(n int) string { return "a = \"${)}\"\nb = \"${[), " + repeat("(", n) },
	"wrong closers":          func(n int) string { return repeat("b {\na = )\n", n) },
	"brace for bracket":      func(n int) string { return "a = )\nb = [" + repeat("[if [}", n) },
	"swallowed braces":       func(n int) string { return repeat("b {\na=1}\n", n) },
}

func TestHostileInputIsRefused(t *testing.T) {
	for name, build := range hostile {
		if err := CheckLimits([]byte(build(400_000))); err == nil || errors.Is(err, errTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// The stack is cut to a quarter of Go's limit.
func TestAcceptedInputFitsTheStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(256 << 20))
	for name, build := range hostile {
		n := 1
		for n < 400_000 && CheckLimits([]byte(build(n+n/4+1))) == nil {
			n += n/4 + 1
		}
		if n < 100 {
			t.Errorf("%s is refused above %d", name, n)
		}
		file, _ := hclsyntax.ParseConfig([]byte(build(n)), "", hcl.InitialPos)
		for _, a := range file.Body.(*hclsyntax.Body).Attributes {
			a.Expr.Variables()
		}
	}
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		src  string
		want error
	}{
		"too large":         {repeat(" ", MaxFileSize+1), errTooLarge},
		"UTF-16":            {"\xff\xfea\x00", errUTF16},
		"UTF-16 unmarked":   {"a\x00 \x00", errUTF16},
		"broken character":  {"a = \xca\"(((", errNotUTF8},
		"at the depth":      {"a = " + repeat("[", maxNesting) + repeat("]", maxNesting), nil},
		"over the depth":    {"a = " + repeat("[", maxNesting+1), errNesting},
		"long list":         {"a = [" + repeat("-1 + b.c[*].d, ", 50_000) + "]", nil},
		"many attributes":   {repeat("a = f(b.c...) ? 1 : 2\n", 50_000), nil},
		"many moves":        {repeat("moved {\n  from = a.b[\"0123456789abcdef0123456789abcdef\"]\n  to   = a.b[\"c\"]\n}\n\n", 50_000), nil},
		"brackets as text":  {"# " + repeat("(", 999) + "\na = \"" + repeat("[", 999) + "\"", nil},
		"a long script":     {"a = <<E\n" + repeat("echo a line of a script\n", 3000) + "E\n", nil},
		"three scripts":     {repeat("a = <<E\n"+repeat(`echo "$name ${var.a}" # `+repeat("-", 56)+"\n", 3000)+"E\n", 3), nil},
		"many long scripts": {repeat("a = <<E\n"+repeat("echo a line of a script\n", 6000)+"E\n", 28), errTemplate},
	} {
		if err := CheckLimits([]byte(c.src)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	if err := CheckTemplate([]byte(`" ${` + repeat("(", 999))); !errors.Is(err, errNesting) {
		t.Errorf("a deep template: got %v", err)
	}
	if err := CheckTemplate([]byte(repeat("(", 999))); err != nil {
		t.Errorf("brackets in a template's text: got %v", err)
	}
}
