package funcs_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/enginetest"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/refs"
)

var fixture = map[string]string{
	"d/a.txt": "\ufeffe\u0301\r\n", "d/raw.bin": "\xff\x00", "d/.hidden": "", "d/e/b.txt": "", "d/e/é.yml": "", "d/e/f/c.txt": "",
	"loop.tpl":    "%{ for k, v in xs ~}\n${k}=${upper(v)}${try(v.no, \"!\")} $${x}\n%{ endfor ~}",
	"value.tpl":   "${x}",
	"calls.tpl":   `<${filemd5("d/a.txt")}${jsonencode({ for k in [1] : k => { a = k } })}>`,
	"broken.tpl":  "${",
	"untaken.tpl": "%{ if false }${x}%{ endif }",
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func parse(t *testing.T, src string) hclsyntax.Expression {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(src), "case", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatalf("%s: %v", src, diags)
	}
	return expr
}

// evaluate calls the functions as the evaluator does. An error is a failure of the kind Invalid.
func evaluate(t *testing.T, files funcs.Files, src string, vars map[string]cty.Value) (cty.Value, *eval.Failure) {
	t.Helper()
	resolve := func(t hcl.Traversal) (cty.Value, hcl.Traversal) { return vars[t.RootName()], t[1:] }
	v := (&eval.Foreign{Files: files, Resolve: resolve}).Value("the case", parse(t, src))
	return v, eval.Why(v)
}

// expressions reads a file in which line ends and " ; " separate the cases.
func expressions(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return regexp.MustCompile(`\r?\n| ; `).Split(strings.TrimSpace(string(text)), -1)
}

func TestEveryFunctionHasACase(t *testing.T) {
	cases := expressions(t, "accepted.txt")
	for _, name := range slices.Concat(slices.Collect(maps.Keys(funcs.Table(funcs.Files{}))), refs.CatchesErrors, refs.Renders) {
		if !slices.ContainsFunc(cases, func(c string) bool { return strings.HasPrefix(c, name+"(") }) {
			t.Errorf("%s has no case in accepted.txt", name)
		}
	}
}

func TestAgreesWithEngine(t *testing.T) {
	engine, dir := enginetest.Find(t), t.TempDir()
	write(t, dir, fixture)
	must(t, os.Symlink("a.txt", filepath.Join(dir, "d/link.txt")))
	accepted := expressions(t, "accepted.txt")
	cases := slices.Concat(accepted, expressions(t, "rejected.txt"))
	vars := map[string]cty.Value{"local": cty.ObjectVal(map[string]cty.Value{"template": cty.StringVal("<${x}>")})}

	for i, answer := range ask(t, engine, dir, cases) {
		engineOK, want := answer.GetAttr("ok").True(), answer.GetAttr("value")
		got, why := evaluate(t, funcs.Files{Dir: dir, Top: dir}, cases[i], vars)
		got, marks := got.UnmarkDeep()
		switch valid := i < len(accepted); {
		case engineOK != valid || (why != nil && why.Kind == eval.Invalid) == valid:
			t.Errorf("%s: listed as valid: %t, engine accepts: %t, we give %#v %v %v", cases[i], valid, engineOK, got, marks, why)
		case valid && (!got.Type().Equals(want.Type()) || !got.IsWhollyKnown() || asJSON(t, got) != asJSON(t, want)):
			t.Errorf("%s:\n got %#v %v\nwant %#v", cases[i], got, marks, want)
		}
	}
}

func asJSON(t *testing.T, v cty.Value) string {
	t.Helper()
	text, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	must(t, err)
	return string(text)
}

// ask returns {ok, value} for each case. The console gives the values, and an output their exact types.
func ask(t *testing.T, engine enginetest.Engine, dir string, cases []string) []cty.Value {
	t.Helper()
	var list strings.Builder
	for _, c := range cases {
		fmt.Fprintf(&list, "{ ok = can(%s), value = try(%[1]s, null) },\n", c)
	}
	write(t, dir, map[string]string{"main.tf": `
		locals {
			template = "<$${x}>"
			answers  = [` + list.String() + `]
		}
		output "answers" {
			value     = local.answers
			sensitive = true
		}`})
	run := func(stdin string, args ...string) string {
		out, err := engine.Run(dir, stdin, args...)
		must(t, err)
		return strings.TrimSpace(out)
	}
	quoted := run("base64encode(nonsensitive(sensitive(jsonencode(local.answers))))", "console")
	if quoted == "(known after apply)" { // as Terraform 1.11 answers
		enginetest.Missing(t, "a newer engine, whose console evaluates every case")
	}
	encoded, err := strconv.Unquote(quoted)
	must(t, err)
	values, err := base64.StdEncoding.DecodeString(encoded)
	must(t, err)

	run("", "apply", "-auto-approve")
	var outputs struct{ Answers struct{ Type cty.Type } }
	must(t, json.Unmarshal([]byte(run("", "output", "-json")), &outputs))
	answers, err := ctyjson.Unmarshal(values, outputs.Answers.Type)
	must(t, err)
	if answers.LengthInt() != len(cases) {
		t.Fatalf("%d answers to %d cases", answers.LengthInt(), len(cases))
	}
	return answers.AsValueSlice()
}
