package migrate

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

func TestClaimsAgreeWithComparingEveryPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		sorted, plain := claims{}, []edit.Claim{}
		for range 8 {
			var wanted []edit.Claim
			for range 1 + random.IntN(3) {
				start := random.IntN(20)
				wanted = append(wanted, edit.Claim{Path: []string{"a", "b"}[random.IntN(2)], Start: start, End: start + random.IntN(4)})
			}
			free := !slices.ContainsFunc(wanted, func(a edit.Claim) bool {
				return slices.ContainsFunc(plain, func(b edit.Claim) bool { return conflict(a, b) })
			})
			if sorted.take(wanted) != free {
				t.Fatalf("taking %v beside %v: want %t", wanted, plain, free)
			}
			if free {
				plain = append(plain, wanted...)
			}
		}
	}
}

func TestPositionsSurviveRealigning(t *testing.T) {
	const src = "locals {\n  a = first # one\n  b = third # two\n}\n"
	view, m := configtest.Load(t, src)
	f := &file{old: []byte(src)}
	path := m.Files[0].Path
	for _, step := range []func(*edit.Fix){
		func(fix *edit.Fix) { fix.Replace(m.Local("a").NameSpan(), "a_long_name") },
		func(fix *edit.Fix) { fix.Replace(m.Local("a_long_name").Root().Span(), "[\nsecond,\n]") },
	} {
		fix := edit.Fix{Class: edit.Safe}
		step(&fix)
		changes, err := edit.Apply(fix.Edits)
		if err != nil {
			t.Fatal(err)
		}
		f.new, f.rounds = changes[0].New, append(f.rounds, splicesOf(fix.Edits))
		view = view.With(map[string][]byte{path: f.new})
		m = view.Module(m.Dir)
	}
	o := newPositionMap(map[string]*file{path: f})
	for now, was := range map[string]string{"locals": "locals", "second": "first", "third": "third", "two": "two"} {
		start := bytes.Index(f.new, []byte(now))
		if l := o.locate(edit.Location{Path: path, Start: start, End: start + len(now)}); src[l.Start:l.End] != was || !strings.Contains(l.Text, was) {
			t.Errorf("%s is placed on %q, want %s", now, src[l.Start:l.End], was)
		}
	}
}

func prepared(t *testing.T, opts Options) (*project, error) {
	opts.Jobs, opts.Say = 1, func(line string) { t.Log(line) }
	return openProject(opts)
}

func TestFlagsDescribeOneRoot(t *testing.T) {
	dir := configtest.Write(t, `
-- .git/keep --
-- live/dev/main.tf --
module "m" { source = "../../modules/shared" }
-- live/prod/main.tf --
module "m" { source = "../../modules/shared" }
module "n" { source = "../../modules/audit" }
-- live/prod/vars/eu.tfvars --
-- live/prod/bootstrap/main.tf --
-- modules/shared/main.tf --
-- modules/audit/main.tf --
-- modules/audit/examples/full/main.tf --
module "m" { source = "../.." }
-- team/app/main.tf --
-- team/examples/main.tf --
-- team/examples/e.tfvars --
-- stacks/prod/main.tf --
-- stacks/test/main.tf --
-- stacks/test/t.tfvars --
-- live/prod/bootstrap/b.tfvars --
`)
	for _, c := range []struct{ paths, varFile, want string }{
		{"live/prod", "", "live/prod"},
		{"live/prod modules", "vars/eu.tfvars", "live/prod"},
		{"team", "", "team/app"},
		{".", "live/prod/vars/eu.tfvars", "live/prod"},
		{"modules/audit/main.tf", "", "live/prod"},
		{"modules/audit", "", "live/prod"},
		{"stacks", "stacks/test/t.tfvars", "stacks/test"},
		{"stacks/prod", "stacks/test/t.tfvars", "stacks/prod"},
		{"team", "team/examples/e.tfvars", "team/examples"},
		{"stacks", "", ""},
		{"modules/audit", "stacks/test/t.tfvars", ""},
		{"live/prod", "bootstrap/b.tfvars", "live/prod"},
		{"live/prod", "live/prod/bootstrap/b.tfvars", ""},
		{"modules/shared", "", ""},
		{".", "", ""},
	} {
		r, err := prepared(t, Options{Dir: dir, Paths: strings.Fields(c.paths), Environment: deploy.Flags{Workspace: "w", VarFiles: strings.Fields(c.varFile)}})
		if c.want == "" && (err == nil || !strings.Contains(err.Error(), "describe one root")) ||
			c.want != "" && (err != nil || r.relative(r.flags.Root) != c.want) {
			t.Errorf("%+v: another root, or error %v", c, err)
		}
	}
}

func TestAddressesWithModuleCalls(t *testing.T) {
	dir := configtest.Write(t, "-- main.tf --\nmodule \"app\" { source = \"./child\" }\n-- child/main.tf --\n")
	r, err := prepared(t, Options{Dir: dir, Paths: []string{"."}})
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]bool{
		"t.n": true, "module.app.t.n": true, `module.outer.module.app["a.b"].t.n`: true,
		"module.other.t.n": false, "module.app.data.t.n": false, "data.t.n": false,
	} {
		if names(r.finder, given, r.tree.Dirs()[1].Path, "t.n") != want {
			t.Errorf("%s: want %t", given, want)
		}
	}
}

// The rules offer no fix that is broken, so these tests put one in place of theirs.
func withFix(t *testing.T, change func(*edit.Fix, *config.Attr)) (*project, *pendingTree) {
	const loop = `variable "m" { type = map(string) }
resource "terraform_data" "r" { for_each = var.m }
locals { ids = { for k, v in var.m : k => terraform_data.r[k].id } }
`
	dir := configtest.Write(t, "-- a/main.tf --\n"+loop+"-- b/main.tf --\n"+loop)
	r, err := prepared(t, Options{Dir: dir, Paths: []string{"."}, Classes: []edit.Class{edit.Safe}})
	if err != nil {
		t.Fatal(err)
	}
	d, err := analyseAll(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	rec := d.change(0)
	rec.finding.Fix = edit.Fix{Class: edit.Safe}
	change(&rec.finding.Fix, d.snapshot.View(config.Terraform).Module(rec.finding.Module).Local("ids"))
	return r, d
}

func expectOnlySecondFixed(t *testing.T, r *project, d *pendingTree, message string) {
	t.Helper()
	d, err := d.fixAll(t.Context(), func(*record) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	result := summarise(r, d, d.groups())
	if len(result.Changes) != 1 || r.relative(result.Changes[0].Path) != "b/main.tf" {
		t.Errorf("changes: %v", result.Changes)
	}
	if len(result.Errors) != 1 || !strings.Contains(result.Errors[0].Message, message) {
		t.Errorf("errors: %v", result.Errors)
	}
	for _, f := range result.Findings {
		if f.Selected != (r.relative(f.Path) == "b/main.tf") {
			t.Errorf("%s: selected is %t", f.Path, f.Selected)
		}
		if f.Fix.Class == edit.None && f.Fix.Reason.Code != reason.FixFailed {
			t.Errorf("%s: refused as %s", f.Path, f.Fix.Reason.Code)
		}
	}
}

func TestFixThatDoesNotParseIsGivenUp(t *testing.T) {
	r, d := withFix(t, func(fix *edit.Fix, a *config.Attr) { fix.After(a.Span(), "(") })
	expectOnlySecondFixed(t, r, d, "would not parse")
}

func TestFixThatNeverSettlesIsGivenUp(t *testing.T) {
	r, d := withFix(t, func(fix *edit.Fix, a *config.Attr) { fix.After(a.Span(), " /* again */") })
	d.change(0).repeat = maxRepeats - 1
	round := d.choices(func(rec *record) bool { return rec == d.records[0] })
	changes, err := d.splice(round)
	if err == nil {
		d, err = d.advance(t.Context(), round, changes)
	}
	if err != nil {
		t.Fatal(err)
	}
	expectOnlySecondFixed(t, r, d, "keeps raising its own finding")
}
