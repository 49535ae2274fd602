package moves_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/enginetest"
	"tf-fixkeys/internal/moves"
)

// statements reads lines such as `q.a[0] q.a["x"]`, or `q.a q.b module.app` for one that a module holds.
func statements(t *testing.T, lines ...string) (all []moves.Statement) {
	t.Helper()
	for _, line := range lines {
		var parts []addrs.Instance
		for word := range strings.FieldsSeq(line) {
			address, ok := addrs.Parse(word)
			if !ok {
				t.Fatalf("%s is no address", word)
			}
			parts = append(parts, address)
		}
		s := moves.Statement{Move: addrs.Move{From: parts[0], To: parts[1]}}
		if len(parts) > 2 {
			s.In = parts[2].Child()
		}
		all = append(all, s)
	}
	return all
}

const (
	valid     = ""
	cyclic    = "Cyclic dependency in move statements"
	ambiguous = "Ambiguous move statements"

	callMoves    = `module.app[0] module.app["web"]`
	renamedInApp = `q.old q.a module.app`
	byOldKey     = `module.app[0].q.a[0] module.app[0].q.a["x"]`
	byNewKey     = `module.app["web"].q.a[0] module.app["web"].q.a["x"]`
)

var validateCases = []struct {
	name, want string
	lines      []string
}{
	{"a chain", valid, []string{`q.a[0] q.a["x"]`, `q.a["x"] q.a["y"]`, `q.old q.a`}},
	{"one block twice", valid, []string{`q.a[0] q.a["x"]`, `q.a[0] q.a["x"]`}},
	{"a swap", cyclic, []string{`q.a[0] q.a[1]`, `q.a[1] q.a[0]`}},
	{"one source", ambiguous, []string{`q.a[0] q.a["x"]`, `q.a[0] q.a["y"]`}},
	{"one destination", ambiguous, []string{`q.a[0] q.a["x"]`, `q.a[1] q.a["x"]`}},
	{"a whole block and its only instance", valid, []string{`q.a q.b`, `q.a q.c[0]`}},
	{"inner move by the old key", valid, []string{callMoves, byOldKey}},
	{"inner move by the new key", valid, []string{callMoves, byNewKey}},
	{"inner move by both keys", cyclic, []string{callMoves, `module.app[0].q.a[0] module.app["web"].q.a["x"]`}},
	{"a module's own move", valid, []string{callMoves, renamedInApp}},
	{"the old key after a module's own move", cyclic, []string{callMoves, renamedInApp, byOldKey}},
	{"the new key after a module's own move", valid, []string{callMoves, renamedInApp, byNewKey}},
	{"the old key beside an unrelated move", valid, []string{callMoves, `q.old q.b module.app`, byOldKey}},
	{"out of the old instance", cyclic, []string{callMoves, renamedInApp, `module.app[0].q.a q.b`}},
	{"a call in a call", cyclic, []string{
		callMoves, `module.db[0] module.db["x"] module.app`, `module.app[0].module.db["x"].q.a[0] module.app[0].module.db["x"].q.a["y"]`,
	}},
	{"root and module agree", valid, []string{byNewKey, `q.a[0] q.a["x"] module.app`}},
	{"root and module differ", ambiguous, []string{byNewKey, `q.a[0] q.a["y"] module.app`}},
	{"two modules differ for the instance that stays", ambiguous, []string{
		callMoves, `module.db["x"].q.a[0] module.db["x"].q.a["x"] module.app`, `q.a[0] q.a["y"] module.app.module.db`,
	}},
	{"they differ for an instance that is gone", valid, []string{callMoves, byOldKey, `q.a[0] q.a["y"] module.app`}},
}

func verdict(all []moves.Statement) string {
	switch conflict := moves.Validate(all); {
	case conflict == nil:
		return valid
	case conflict.Cyclic:
		return cyclic
	}
	return ambiguous
}

func TestValidate(t *testing.T) {
	for _, c := range validateCases {
		if got := verdict(statements(t, c.lines...)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestValidateAgreesWithEngine(t *testing.T) {
	engine := string(enginetest.Find(t))
	for _, c := range validateCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if out := planWith(t, engine, statements(t, c.lines...)); !strings.Contains(out, c.want) || c.want == valid && strings.Contains(out, "Error") {
				t.Errorf("want %q, got:\n%s", c.want, out)
			}
		})
	}
}

// planWith plans a root that has the instance module.app["web"].module.db["x"].
func planWith(t *testing.T, engine string, all []moves.Statement) string {
	t.Helper()
	const call = "module %q {\nsource = \"./%[1]s\"\nfor_each = toset([%q])\n}\n"
	sources := []string{fmt.Sprintf(call, "app", "web"), fmt.Sprintf(call, "db", "x"), ""}
	for _, s := range all {
		sources[len(s.In.Calls())] += fmt.Sprintf("moved {\nfrom = %s\nto = %s\n}\n", s.From, s.To)
	}
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "app", "db"), 0o755); err != nil {
		t.Fatal(err)
	}
	for i, dir := range []string{".", "app", "app/db"} {
		if err := os.WriteFile(filepath.Join(root, dir, "main.tf"), []byte(sources[i]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var out []byte
	for _, command := range []string{"get", "plan"} {
		run := exec.Command(engine, "-chdir="+root, command, "-no-color")
		run.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
		out, _ = run.CombinedOutput() // the caller reads the error
	}
	return string(out)
}

func TestValidateManyMoves(t *testing.T) {
	all := statements(t, callMoves, renamedInApp)
	block := statements(t, byNewKey)[0].From.Block
	for i := range 20_000 {
		all = append(all, moves.Statement{Move: addrs.Move{From: block.Instance(addrs.IntKey(i)), To: block.Instance(addrs.StringKey(fmt.Sprint(i)))}})
	}
	if got := verdict(all); got != valid {
		t.Error(got)
	}
}

func TestForward(t *testing.T) {
	const inApp = `module.db[0].q.a module.db[0].q.b module.app`
	for _, c := range []struct {
		name, existing, want string
		added                []string
	}{
		{"both sides", byOldKey, byNewKey, []string{callMoves}},
		{"one side", `module.app[0].q.a q.b`, `module.app["web"].q.a q.b`, []string{callMoves}},
		{"another instance", byOldKey, byOldKey, []string{`module.app[1] module.app["db"]`}},
		{"the instance itself", `module.app module.app[0]`, `module.app module.app[0]`, []string{callMoves}},
		{"a chain", byOldKey, byOldKey, []string{`module.app[0] module.app[1]`, `module.app[1] module.app["web"]`}},
		{
			"by a module's move", `module.app[1].module.db[0].q.a q.b`, `module.app[1].module.db["x"].q.a q.b`,
			[]string{`module.db[0] module.db["x"] module.app`},
		},
		{"by one caller's move", inApp, inApp, []string{`module.app[1].module.db[0] module.app[1].module.db["x"]`}},
	} {
		if got := moves.Forward(statements(t, c.existing), statements(t, c.added...)); !slices.Equal(got, statements(t, c.want)) {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}
