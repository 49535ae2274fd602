package patterns_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/patterns"
)

// flowSites analyses every module of an archive, as a run does.
func flowSites(t *testing.T, archive string) (sites []patterns.Site, place func(edit.Location) string) {
	t.Helper()
	view, top := configtest.Load(t, archive)
	for _, dir := range view.Tree.Dirs() {
		a := patterns.Analyse(view, view.Module(dir.Path))
		a.Flow.SoleValues = deploy.NewFinder(deploy.NewGraph(view.Tree, view.Tree.Snapshot()), deploy.Flags{}, nil).SoleValues
		for _, rule := range patterns.Definitions() {
			if rule.Name == patterns.TryHidesKeys || rule.Name == patterns.UnknownKey {
				for _, m := range rule.Find(a) {
					sites = append(sites, m.Sites()...)
				}
			}
		}
	}
	return sites, func(l edit.Location) string {
		path, _ := filepath.Rel(top.Dir, l.Path)
		return fmt.Sprintf("%s:%d", filepath.ToSlash(path), l.Line)
	}
}

const flowOptionalCall = `-- main.tf --
resource "terraform_data" "a" {}
variable "net" {}
module "m" {
  source = "./m"
  count  = var.net.name == "" ? 0 : 1
  id     = terraform_data.a.id
}
-- m/main.tf --
variable "id" {}
resource "terraform_data" "b" { for_each = toset([var.id]) }
-- net.auto.tfvars.json --
{"net": {"name": ""}}
`

var flowCases = map[string]struct {
	archive string
	want    []string // rule, place and notes
}{
	"one cause is one finding": {`
resource "terraform_data" "a" {}
resource "terraform_data" "d" { for_each = merge(terraform_data.b, { (terraform_data.a.id) = 1 }) }
resource "terraform_data" "b" { for_each = toset([terraform_data.a.id]) }
resource "terraform_data" "c" { count = length(terraform_data.a.id) }
`, []string{"unknown-key main.tf:4 [a first plan fails at terraform_data.b, terraform_data.c downstream, it also breaks terraform_data.d]"}},

	"two causes in one block are one finding": {`
resource "terraform_data" "a" {}
resource "terraform_data" "b" { for_each = toset([terraform_data.a.id, uuid()]) }
`, []string{"unknown-key main.tf:3 [a first plan fails at terraform_data.b]"}},

	"a child reports its own cause": {`-- main.tf --
resource "terraform_data" "gate" {}
module "m" {
  source = "./m"
  tag    = terraform_data.gate.id
}
resource "terraform_data" "c" { for_each = module.m.b }
-- m/main.tf --
variable "tag" {}
resource "terraform_data" "a" {}
resource "terraform_data" "b" { for_each = toset([terraform_data.a.id]) }
output "b" { value = terraform_data.b }
`, []string{"unknown-key m/main.tf:3 [a first plan fails at terraform_data.b]"}},

	"an output is reported at its reader": {`-- main.tf --
module "m" { source = "./m" }
resource "terraform_data" "c" { for_each = toset(module.m[*].id) }
-- m/main.tf --
resource "terraform_data" "a" {}
output "id" { value = terraform_data.a.id }
`, []string{"unknown-key main.tf:2 [a first plan fails at terraform_data.c]"}},

	"depends_on reaches through two calls": {`-- main.tf --
resource "terraform_data" "gate" {}
module "m" {
  source     = "./m"
  depends_on = [terraform_data.gate]
}
-- m/main.tf --
module "n" { source = "./n" }
-- m/n/main.tf --
data "x_zones" "all" {}
data "x_zone" "each" { for_each = toset(data.x_zones.all.names) }
`, []string{"unknown-key main.tf:4 [a first plan fails at module.m.module.n.data.x_zone.each]"}},

	"depends_on on a module that creates nothing": {`-- main.tf --
module "label" { source = "./m" }
module "m" {
  source     = "./m"
  depends_on = [module.label]
}
-- m/main.tf --
data "x_zones" "all" {}
data "x_zone" "each" { for_each = toset(data.x_zones.all.names) }
`, nil},

	"a try in a child, and what inherits from it": {`-- main.tf --
resource "terraform_data" "a" {}
module "m" {
  source = "./m"
  ids    = { a = terraform_data.a.id }
}
-- m/main.tf --
variable "ids" { type = map(string) }
resource "terraform_data" "b" { for_each = try(var.ids, {}) }
resource "terraform_data" "c" { for_each = try(terraform_data.b, {}) }
`, []string{
		"try-hides-keys m/main.tf:2 [a first plan fails at module.m.terraform_data.b downstream, it also breaks module.m.terraform_data.c]",
		"try-hides-keys m/main.tf:3 [a first plan fails at terraform_data.c]",
	}},

	"a call that the only variable file switches off": {flowOptionalCall, nil},

	"another environment may switch it on": {
		flowOptionalCall + "-- env/prod.tfvars --\nnet = { name = \"n\" }\n",
		[]string{"unknown-key main.tf:6 [a first plan fails at module.m.terraform_data.b]"},
	},
}

func TestApplyTimeCausesAreReportedOnce(t *testing.T) {
	for name, c := range flowCases {
		t.Run(name, func(t *testing.T) {
			sites, place := flowSites(t, c.archive)
			var got []string
			for _, s := range sites {
				got = append(got, fmt.Sprint(s.Rule, " ", place(edit.Locate(s.At)), " ", s.Notes))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestUnknownKeyTrace(t *testing.T) {
	sites, place := flowSites(t, `-- main.tf --
module "m" {
  source = "./m"
  certs  = { a = terraform_data.cert.output }
}
-- cert.tf --
resource "terraform_data" "cert" { input = "pem" }
-- m/main.tf --
variable "certs" {}
locals {
  used = { for k, v in var.certs : k => v if v != null }
}
resource "terraform_data" "b" { for_each = local.used }
`)
	if len(sites) != 1 || sites[0].Address != "module.m" {
		t.Fatalf("got %v, want one finding at module.m", sites)
	}
	var got []string
	for _, step := range sites[0].Trace {
		got = append(got, place(step.Location))
	}
	if want := []string{"m/main.tf:5", "m/main.tf:3", "m/main.tf:1", "main.tf:3", "cert.tf:1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if last := sites[0].Trace[len(got)-1].Note; !strings.Contains(last, "gets its output only when it is created") {
		t.Errorf("the trace ends in %q, and not at the cause", last)
	}
}
