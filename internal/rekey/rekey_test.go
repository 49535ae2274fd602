package rekey_test

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

// doors is in every example's module. Its names sort in another order than its positions, and
// those of local.sorted in the same.
const doors = `
locals {
  doors  = [{ name = "web", port = 443 }, { name = "ssh", port = 22 }]
  sorted = [{ name = "ssh", port = 22 }, { name = "web", port = 443 }]
}
`

// example is a module, and what becomes of the first re-key that the rules find in it.
type example struct {
	name    string
	module  string // main.tf, and then any other files as in a txtar archive
	key     string // --key
	noState bool   // --no-state
	update  bool   // --on-change update

	refusal reason.Code // "" if there is a fix
	want    []string    // each is in the reason or in an edited file, whatever the spacing
	lacks   []string    // and none of these is
}

func (x example) load(t *testing.T) (*config.View, *config.Module, rekey.Options) {
	t.Helper()
	view, m := configtest.Load(t, "-- main.tf --\n"+x.module+"\n-- doors.tf --"+doors)
	finder := deploy.NewFinder(deploy.NewGraph(view.Tree, view.Tree.Snapshot()), deploy.Flags{}, nil)
	return view, m, rekey.Options{
		Environments: finder,
		Checker:      func(m *config.Module) *plan.Checker { return plan.NewChecker(view, m, finder) },
		NoState:      x.noState,
		Update:       x.update,
		Key:          func(*config.Block) string { return x.key },
		Writable:     func(string) bool { return true },
	}
}

func (x example) check(t *testing.T, fix edit.Fix) {
	t.Helper()
	changes, err := edit.Apply(fix.Edits)
	if err != nil {
		t.Fatal(err)
	}
	got := fix.Reason.String()
	for _, c := range changes {
		got += "\n" + string(c.New)
	}
	var refusal reason.Code
	if fix.Class == edit.None {
		refusal = fix.Reason.Code
	}
	if refusal != x.refusal {
		t.Fatalf("got the refusal %q, want %q:\n%s", refusal, x.refusal, got)
	}
	for _, want := range x.want {
		if !strings.Contains(withoutSpaces(got), withoutSpaces(want)) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
	for _, unwanted := range x.lacks {
		if strings.Contains(withoutSpaces(got), withoutSpaces(unwanted)) {
			t.Errorf("want no %s in:\n%s", unwanted, got)
		}
	}
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func run(t *testing.T, examples []example) {
	rules := map[patterns.Rule]bool{}
	for _, rule := range patterns.Definitions() {
		rules[rule.Name] = rule.Rekeys
	}
	for _, x := range examples {
		t.Run(x.name, func(t *testing.T) {
			view, m, opts := x.load(t)
			findings := rewrite.Module(patterns.Analyse(view, m), rewrite.Options{Rules: rules, Rekey: opts})
			if len(findings) == 0 {
				t.Fatal("no rule finds anything")
			}
			x.check(t, findings[0].Fix())
		})
	}
}

// door declares r.door.
func door(lines ...string) string {
	return "resource \"r\" \"door\" {\n" + strings.Join(lines, "\n") + "\n}\n"
}

func local(name, value string) string { return "locals {\n" + name + " = " + value + "\n}\n" }

func output(value string) string { return "output \"o\" {\nvalue = " + value + "\n}\n" }

// state is a local state that holds some instances of r.door.
func state(keys ...string) string {
	var instances []string
	for _, key := range keys {
		instances = append(instances, fmt.Sprintf(`{"index_key": %q}`, key))
	}
	return fmt.Sprintf(`-- terraform.tfstate --
{"version": 4, "resources": [{"mode": "managed", "type": "r", "name": "door", "instances": [%s]}]}
`, strings.Join(instances, ", "))
}

func TestRefusalsOfTheWholeModule(t *testing.T) {
	run(t, []example{{
		name:    "a reader may hide in what does not parse",
		module:  door("count = length(local.doors)", "port = local.doors[count.index].port") + output("1 +"),
		refusal: reason.UnreadableFile,
	}, {
		name:    "the edits do not parse, and no element shows it sooner",
		module:  `variable "doors" { type = list(any) }` + "\n" + door("for_each = { for i, d in var.doors : i => d }"),
		key:     "d.name +",
		noState: true,
		refusal: reason.FixFailed,
		want:    []string{"could not combine its edits"},
	}})
}

// The trial of the edited code is the last defence against a rule that is wrong.
func TestWrongRequestIsRefused(t *testing.T) {
	x := example{
		module:  door("count = length(local.doors)") + `resource "r" "lock" { count = 1 }`,
		key:     "d.name",
		refusal: reason.KeyChangesInstances,
		want:    []string{"r.lock would gain or lose instances"},
	}
	view, m, opts := x.load(t)
	blocks := []*config.Block{m.Block("r.door"), m.Block("r.lock")}
	counted := &rekey.Counted{Blocks: blocks, List: blocks[0].Attr("count").Root().Unwrap("length"), Element: "d"}
	x.check(t, rekey.Fix(view, rekey.Request{Block: blocks[0], Counted: counted}, opts))
}
