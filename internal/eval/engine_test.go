package eval_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/enginetest"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/state"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func addresses(in *eval.Instance) (all []string) {
	for _, b := range in.Module.Blocks {
		if b.IsCall() {
			for _, child := range must(in.Children(b)) {
				all = append(all, addresses(child)...)
			}
		} else if b.IsResource() {
			for _, key := range must(in.Keys(b)) {
				all = append(all, in.Address.Block(b.Address()).Instance(key).String())
			}
		}
	}
	slices.Sort(all)
	return all
}

func TestKeysAreThoseOfThePlan(t *testing.T) {
	t.Parallel()
	engine := enginetest.Find(t)
	view, m := configtest.Load(t, string(must(os.ReadFile("testdata/rich.txtar"))))
	must(engine.Run(m.Dir, "", "init"))
	for _, flags := range [][]string{nil, {`teams={red={members=[1,"01"]}}`, `mixed=[1.50]`}} {
		args, vars := []string{"plan", "-out=plan"}, eval.Vars{}
		for _, flag := range flags {
			name, text, _ := strings.Cut(flag, "=")
			args, vars[name] = append(args, "-var", flag), eval.TextVar(text)
		}
		must(engine.Run(m.Dir, "", args...))
		var plan struct {
			Changes []struct{ Address string } `json:"resource_changes"`
		}
		if err := json.Unmarshal([]byte(must(engine.Run(m.Dir, "", "show", "-json", "plan"))), &plan); err != nil {
			t.Fatal(err)
		}
		var want []string
		for _, change := range plan.Changes {
			want = append(want, change.Address)
		}
		slices.Sort(want)
		if diff := cmp.Diff(want, addresses(eval.Root(view, m, eval.Inputs{Vars: vars, Workspace: "default"}))); diff != "" {
			t.Errorf("with %v:\n%s", flags, diff)
		}
	}
}

// Whatever is known while var.h is out of sight must be what the engine gives for every var.h.
func TestNothingIsGuessed(t *testing.T) {
	t.Parallel()
	engine := enginetest.Find(t)
	hidden := []string{`"s"`, `1`, `null`, `["s"]`, `toset(["s"])`, `tolist(["s"])`, `{ a = "s" }`, `tomap({ z = "s" })`, `{ a = toset(["s"]) }`}
	exprs := []string{
		`true ? 1 : H`, `true ? "x" : H`, `true ? ["b", "a", "b"] : H`, `true ? ["a", "b"] : H`, `true ? [1] : [H]`,
		`[for k, v in (true ? ["a"] : H) : k]`, `[for k, v in (true ? toset(["a"]) : H) : k]`, `keys(true ? { a = 1 } : H)`,
		`(true ? { a = 1 } : H).a`, `(true ? { a = ["b", "a"] } : H).a`, `(true ? { a = 1, b = H } : {}).a`,
		`(true ? {} : H) == {}`, `(true ? [] : H) == []`, `length(true ? [] : H)`, `tolist([1, H])[0]`, `tomap({ a = 1, b = H }).a`,
		`length(toset(["s", H]))`, `[for v in toset(["t", H]) : v][0]`, `length([for v in toset(["s", H]) : v])`,
		`coalesce(1, H)`, `coalesce(["b", "a"], H)`, `coalesce({ a = 1 }, H).a`, `setproduct([1, H], ["x"])[0]`,
		`try(length([H.a]), 9)`, `try({ x = upper(H), y = 1 }.y, 9)`, `can([H.a])`, `try(true ? "x" : H, "y")`,
		`lookup(true ? { a = "x" } : H, "b", 1)`, `keys(merge({ a = 1 }, H))`, `length(flatten([H]))`, `length(H[*])`,
		`concat(tolist([1]), H)[0]`, `concat(tolist([1]), tolist([H]))[0]`, `lookup(tomap({ a = H }), "b", 1)`, `[H] == ["s"]`,
		`contains([H], "s")`, `false && H`, `length(compact([H]))`, `length(distinct([H, "s"]))`, `length(setunion([H], ["s"]))`,
	}
	var text strings.Builder
	for _, h := range hidden {
		for _, expr := range exprs {
			fmt.Fprintf(&text, "[try(jsonencode(%s), \"fails\")],", strings.ReplaceAll(expr, "H", "("+h+")"))
		}
	}
	view, m := configtest.Load(t, "variable \"h\" { default = 1 }\nlocals {\n all = ["+text.String()+"]\n}\n")
	var printed string
	var results [][]string
	if err := json.Unmarshal([]byte(must(engine.Run(m.Dir, "base64encode(jsonencode(local.all))\n", "console"))), &printed); err != nil {
		t.Fatal(err)
	}
	in := eval.Standalone(view, m, eval.Inputs{})
	if err := json.Unmarshal([]byte(value(t, in, `base64decode("`+printed+`")`).AsString()), &results); err != nil {
		t.Fatal(err)
	}
	known := 0
	for i, expr := range exprs {
		ours := value(t, in, "jsonencode("+strings.ReplaceAll(expr, "H", "var.h")+")")
		for j, h := range hidden {
			theirs := results[j*len(exprs)+i][0]
			if ours.IsKnown() && theirs != "fails" && theirs != ours.AsString() {
				t.Errorf("%s with H = %s: we guess %s, and the engine has %s", expr, h, ours.AsString(), theirs)
			}
			if got := describe(in.Value(parse(t, `try(jsonencode(`+strings.ReplaceAll(expr, "H", "("+h+")")+`), "fails")`))); got != fmt.Sprintf("%q", theirs) && !strings.HasPrefix(got, "out of sight") {
				t.Errorf("%s with H = %s in sight: got %s, and the engine has %s", expr, h, got, theirs)
			}
		}
		if ours.IsKnown() {
			known++
		}
	}
	if known < 5 {
		t.Errorf("only %d expressions are known", known)
	}
}

func TestAttributesComeFromRealState(t *testing.T) {
	t.Parallel()
	engine := enginetest.Find(t)
	view, m := configtest.Load(t, `
-- main.tf --
module "m" {
  source   = "./m"
  for_each = toset(["a\"$${b}"])
}
resource "terraform_data" "r" {
  count = 1
  input = { open = "x", shut = sensitive("y"), list = ["p", "q"] }
}
resource "terraform_data" "by_id" { for_each = toset(["s"]) }
data "terraform_remote_state" "d" {
  backend = "local"
  config  = { path = "other.json" }
}
-- m/main.tf --
resource "terraform_data" "r" { input = "inner" }
output "out" { value = terraform_data.r.output }
-- other.json --
{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "x", "resources": [],
 "outputs": {"names": {"value": ["n"], "type": ["set", "string"]}}}
`)
	must(engine.Run(m.Dir, "", "init"))
	must(engine.Run(m.Dir, "", "apply", "-auto-approve"))
	for _, s := range []*state.State{
		must(state.ReadFile("file", filepath.Join(m.Dir, "terraform.tfstate"))),
		must(state.Parse("shown", []byte(must(engine.Run(m.Dir, "", "show", "-json"))))),
	} {
		if diff := cmp.Diff(`[module.m["a\"$${b}"]]`, fmt.Sprint(s.Modules(addrs.Root.Block("module.m").Instance(addrs.NoKey).Child()))); diff != "" {
			t.Errorf("%s: %s", s.Name, diff)
		}
		applied, planned := eval.Root(view, m, eval.Inputs{State: s, Applied: true}), eval.Root(view, m, eval.Inputs{State: s})
		check(t, applied, `[values(module.m)[0].out, terraform_data.r[0].output.list, length(terraform_data.by_id["s"].id)]`, `["inner",["p","q"],36] disclosed`)
		check(t, applied, `try(terraform_data.r[0].nothing, 1)`, `out of sight: terraform_data.r.nothing`)
		check(t, planned, `terraform_data.r[0].output`, `apply-time: terraform_data.r.output`)
		check(t, planned, `[for n in data.terraform_remote_state.d.outputs.names : n]`, `["n"] private`)
		if v := value(t, applied, `terraform_data.r[0].input`); !v.GetAttr("shut").HasMark(funcs.Sensitive) || !v.GetAttr("open").RawEquals(cty.StringVal("x")) {
			t.Errorf("%s: wrong marks in %#v", s.Name, v)
		}
		if v := value(t, applied, `terraform_data.r[0].output.shut`); !v.IsMarked() {
			t.Errorf("%s: the output of a secret input has no mark", s.Name)
		}
	}
}
