package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/flow"
)

// marked analyses an expression, and returns the argument of its call to mark().
func marked(t *testing.T, expr string) (*flow.Analysis, *config.Node) {
	t.Helper()
	view, m := configtest.Load(t, prelude+"resource \"x_y\" \"z\" {\n for_each = local.rows\n probe = "+expr+"\n}\n")
	for n := range m.Block("x_y.z").Attr("probe").Root().All() {
		if n.Function() == "mark" {
			return flow.New(view, m), n.Kids[0]
		}
	}
	t.Fatalf("no mark() in %s", expr)
	return nil, nil
}

func TestApplyTime(t *testing.T) {
	for expr, want := range map[string]bool{
		`mark(local.m)`:         true,
		`mark(local.m.x)`:       false,
		`mark(var.names)`:       false,
		`mark(each.key)`:        false,
		`mark(each.value.id)`:   true,
		`mark(each.value.name)`: false,
		`[for r in terraform_data.each : mark(r.id)]`:         true,
		`[for r in terraform_data.each : mark(r.input)]`:      false,
		`[for k, r in terraform_data.each : mark(k)]`:         false,
		`[for r in local.rows : [for v in [r.id] : mark(v)]]`: true,
		`[for v in distinct(local.ids) : mark(v)]`:            true,
	} {
		if a, n := marked(t, expr); a.ApplyTime(n) != want {
			t.Errorf("%s: want %v", expr, want)
		}
	}
}

func TestElementsApplyTime(t *testing.T) {
	for expr, want := range map[string]bool{
		`mark(local.ids)`:                    true,
		`mark(["k", local.id])`:              true,
		`mark(terraform_data.counted[*].id)`: true,
		`mark(values(local.rows))`:           false,
		`mark(var.names)`:                    false,
	} {
		if a, n := marked(t, expr); a.ElementsApplyTime(n) != want {
			t.Errorf("%s: want %v", expr, want)
		}
	}
}

func TestProviderAttributes(t *testing.T) {
	const resources = `
resource "aws_acm_certificate" "c" { domain_name = "example.com" }
resource "google_service_account" "s" {}
resource "aws_lb" "l" {
  name = "l"
  subnet_mapping { subnet_id = "s" }
  dynamic "rule" {
    for_each = var.rules
    content { port = rule.value }
  }
}
module "remote" { source = "a/b/c" }
`
	for code, fails := range map[string]bool{
		`for_each = { for o in aws_acm_certificate.c.domain_validation_options : o.domain_name => o }`:          false,
		`for_each = { for o in aws_acm_certificate.c.domain_validation_options : o.resource_record_name => o }`: true,
		`for_each = toset([google_service_account.s.email, aws_lb.l.name, aws_lb.l.region])`:                    false,
		`for_each = toset(aws_lb.l.subnet_mapping[*].subnet_id)`:                                                false,
		`for_each = toset(aws_lb.l.subnet_mapping[*].outpost_id)`:                                               true,
		`for_each = { for r in aws_lb.l.rule : r.port => r }`:                                                   false,
		`for_each = toset(module.remote.ids)`:                                                                   false,
		`count = aws_lb.l.id != null ? 1 : 0`:                                                                   true,
	} {
		a := flow.New(configtest.Load(t, resources+"resource \"x_y\" \"z\" {\n"+code+"\n}\n"))
		if got := len(a.Failures()) > 0; got != fails {
			t.Errorf("%s: fails = %v", code, got)
		}
	}
}

// chain defines local.l1 to local.lN, each from the one before, which stands for @ in link.
func chain(n int, link, forEach string) string {
	var src strings.Builder
	src.WriteString("resource \"terraform_data\" \"a\" {}\nlocals {\n l0 = { a = terraform_data.a.id }\n")
	for i := range n {
		fmt.Fprintf(&src, " l%d = %s\n", i+1, strings.ReplaceAll(link, "@", fmt.Sprint("local.l", i)))
	}
	fmt.Fprintf(&src, "}\nresource \"terraform_data\" \"b\" { for_each = %s }\n", strings.ReplaceAll(forEach, "@", fmt.Sprint("local.l", n)))
	return src.String()
}

func diamonds(n int) string {
	const calls = "module \"l\" {\n source = \"../m%[1]d\"\n in = %[2]s\n}\nmodule \"r\" {\n source = \"../m%[1]d\"\n in = %[2]s\n}\n"
	src := "-- main.tf --\nresource \"terraform_data\" \"a\" {}\nmodule \"m\" {\n source = \"./m0\"\n in = terraform_data.a.id\n}\n"
	for i := range n {
		src += fmt.Sprintf("-- m%d/main.tf --\nvariable \"in\" {}\n", i) + fmt.Sprintf(calls, i+1, "var.in")
	}
	// The last module calls the first again.
	return src + fmt.Sprintf("-- m%d/main.tf --\nvariable \"in\" {}\nresource \"x_y\" \"z\" { count = var.in }\n", n) + fmt.Sprintf(calls, 0, "var.in")
}

func TestHostileInputEnds(t *testing.T) {
	const whole = "toset([jsonencode(@)])"
	for name, src := range map[string]string{
		"long chain":        chain(10_000, "@", "toset([@.a])"),
		"chain of loops":    chain(2_000, "{ for k, v in @ : k => v }", "toset([@.a])"),
		"doubling object":   chain(100, "{ a = @, b = @ }", whole),
		"doubling merge":    chain(100, "merge(@, @)", whole),
		"doubling choice":   chain(100, "var.x ? { a = @ } : { a = @, b = @[var.k] }", whole),
		"doubling flatten":  chain(100, "flatten([@, [@]])", whole),
		"doubling loop":     chain(100, "[for x in @ : [for y in @ : [x, y]]]", whole),
		"doubling product":  chain(100, "setproduct(@, @)", whole),
		"doubling string":   chain(100, `{ a = "${@.a}${@.a}" }`, whole),
		"doubling try":      chain(100, `try(@[var.k], [@, @])`, whole),
		"doubling splat":    chain(100, `[@[*], @[*].a, values(@)]`, whole),
		"cyclic locals":     chain(1, "{ a = local.l1, b = local.l1.b, c = merge(local.l1, @) }", whole),
		"diamonds in cycle": diamonds(40),
	} {
		t.Run(name, func(t *testing.T) {
			if got := flow.New(configtest.Load(t, src)).Failures(); len(got) != 1 {
				t.Errorf("got %d failures, want 1", len(got))
			}
		})
	}
}
