package plan_test

import (
	"path/filepath"
	"strings"
	"testing"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
)

// example is a fix that is written by hand. In the module's text, «old|new» is an edit.
type example struct {
	name   string
	module string // main.tf, in m/ if there are other files
	others string // a txtar archive
	moved  string // appended to moved.tf
	intent plan.Intent
	class  edit.Class
	want   string // is in the refusal; "" if there is none
}

func (x example) check(t *testing.T) *reason.Reason {
	t.Helper()
	type replacement struct {
		start, end int
		text       string
	}
	var original string
	var edits []replacement
	for i, part := range strings.Split(strings.ReplaceAll(x.module, "»", "«"), "«") {
		old, text, _ := strings.Cut(part, "|")
		if i%2 == 0 {
			old = part
		} else {
			edits = append(edits, replacement{len(original), len(original) + len(old), text})
		}
		original += old
	}
	view, top := configtest.Load(t, "-- m/main.tf --\n"+original+"\n"+x.others)
	m := view.Module(filepath.Join(top.Dir, "m"))
	fix := edit.Fix{Class: x.class}
	for _, e := range edits {
		for _, b := range m.Blocks {
			if b.Span().Start <= e.start && e.end <= b.Span().End {
				fix.Replace(b.Span().Between(e.start, e.end), e.text)
			}
		}
		if strings.Contains(e.text, `"terraform_data" "trigger"`) {
			fix.Triggers = []string{"terraform_data.trigger"}
		}
	}
	if len(fix.Edits) != len(edits) || m.Validate() != nil {
		t.Fatalf("the example is wrong: %v", m.Validate())
	}
	if x.moved != "" {
		fix.Append(filepath.Join(m.Dir, "moved.tf"), nil, x.moved)
	}
	finder := deploy.NewFinder(deploy.NewGraph(view.Tree, view.Tree.Snapshot()), deploy.Flags{}, nil)
	return plan.NewChecker(view, m, finder).Check(&fix, x.intent)
}

func run(t *testing.T, examples []example) {
	t.Helper()
	for _, x := range examples {
		t.Run(x.name, func(t *testing.T) {
			switch got := x.check(t); {
			case got == nil && x.want != "":
				t.Errorf("passed, want %q", x.want)
			case got != nil && (x.want == "" || !strings.Contains(got.String(), x.want)):
				t.Errorf("got %q, want %q", got, x.want)
			}
		})
	}
}

// queues has no values, so only symbols can show a difference.
const queues = `
variable "queues" {
  type = map(object({ size = number, on = bool, kind = string, dead = optional(object({ name = string })) }))
}
variable "names" { type = list(string) }
variable "ports" { type = set(number) }
variable "loose" {}
variable "secret" {
  type      = string
  sensitive = true
}
resource "aws_queue" "q" { for_each = var.queues }
resource "aws_queue" "n" { for_each = toset(var.names) }
resource "aws_queue" "p" { for_each = toset([for p in var.ports : tostring(p)]) }
resource "aws_queue" "l" { for_each = var.loose }
`

func output(value string) string { return queues + "output \"o\" {\n  value = " + value + "\n}\n" }

// A long expression is compared by its pieces first.
func TestPieces(t *testing.T) {
	const value = "output.o would get another value"
	long := func(open, piece, end string) string { return open + "1, 2, 3, 4, " + piece + end }
	viaLocal := func(piece string) string {
		return output(long("[", "local.x", "]")) + "locals {\n  x = " + piece + "\n}\n"
	}
	run(t, []example{
		{name: "the same value", module: output(long("[", `«{ for k, v in var.queues : k => aws_queue.q[k].arn }|{ for k, q in aws_queue.q : k => q.arn }»`, "]"))},
		{name: "another value", module: output(long("[", `[for q in aws_queue.q : q.«arn|id»]`, "]")), want: value},
		{name: "two elements for one", module: output(long("[", `«5|5, 5»`, "]")), want: value},
		{name: "a bound variable", module: output(long("[for q in aws_queue.q : [", `q.«arn|id»`, "]]")), want: value},
		{name: "a difference that the whole hides", module: output(long("min(", `«5|6»`, ")"))},
		{name: "an unedited piece that reads a change", module: viaLocal(`«5|6»`), want: value},
		{name: "a new failure", module: output(long("[", `«5|[][0]»`, "]")), want: "would fail"},
		{name: "a lost dependency", module: output(long("[", `«[aws_queue.q, 5][1]|5»`, "]")), want: "no longer wait"},
	})
}

func TestValues(t *testing.T) {
	const value, kind = "output.o would get another value", "output.o would get another type"
	run(t, []example{
		{name: "the same value", module: output(`«{ for k, v in var.queues : k => aws_queue.q[k].arn }|{ for k, q in aws_queue.q : k => q.arn }»`)},
		{name: "a variable of no type", module: output(`«{ for k, v in var.loose : k => [aws_queue.l[k].arn, v.a.b] }|{ for k, q in aws_queue.l : k => [q.arn, var.loose[k]["a"].b] }»`)},
		{name: "another attribute", module: output(`{ for k, v in var.queues : k => aws_queue.q[k].«arn|id» }`), want: value},
		{name: "another attribute of no type", module: output(`[for v in var.loose : v.«a|b»]`), want: value},
		{name: "another order", module: output(`«[for n in var.names : aws_queue.n[n].id]|[for q in aws_queue.n : q.id]»`), want: value},
		{name: "a number is no key", module: output(`[for p in var.ports : aws_queue.p[p].id«| if contains(keys(aws_queue.p), p)»]`), want: value},
		{name: "a filter on a bool", module: output(`[for k, v in var.queues : k« if v.on|»]`), want: value},
		{name: "a filter on a literal", module: output(`[for k, v in var.queues : v.«size|on» if v.kind == "fifo"]`), want: kind},
		{name: "an attribute that is left out", module: output(`[for v in var.queues : «try(v.dead.name, "")|v.dead.name»]`), want: "output.o would fail"},
		{name: "a list becomes a tuple", module: output(`«var.names|[for n in var.names : n]»`), want: kind},
		{name: "an object becomes a map", module: output(`«|tomap(»{ a = 1 }«|)»`), want: kind},
		{name: "a name that nothing binds", module: output(`[for «k, |»v in var.queues : k]`), want: "output.o would fail (k is not a complete"},
		{name: "null", module: output(`«1|null»`), want: value},
		{name: "another key", module: output(`{ "«a|b»" = 1 }`), want: value},
		{name: "no longer sensitive", module: output(`«|nonsensitive(»var.secret«|)»`), want: "whether it is sensitive"},
		{name: "a function with no result without the engine", module: output(`cidrsubnet(aws_queue.q[keys(var.queues)[0]].cidr, 8, «1|2»)`), want: value},
		{name: "the same call of one", module: output(`provider::x::f(«var.names[0]|element(var.names, 0)»)`)},
		{name: "what failed has no value to keep", module: output(`aws_queue.q«|["a"]».id`)},
		{name: "a safe fix keeps even an unread local", module: queues + "locals {\n  a = «1|2»\n}", class: edit.Safe, want: "local.a would get another value"},
		{name: "another may change a local", module: output("length(local.a)") + "locals {\n  a = [«1|2»]\n}"},
		{name: "but not its readers", module: output("local.b") + "locals {\n  a = «1|2»\n  b = [local.a]\n}", want: value},
		{name: "a new local fails", module: queues + "locals {\n  a = 1«|\n  b = var.queues.x»\n}", want: "the new local.b would fail"},
		{
			name: "values of a caller", want: "output.o would fail", intent: plan.Intent{NeedsValues: true},
			module: "variable \"v\" {}\noutput \"o\" {\n  value = «try(var.v.a.b, 1)|lookup(var.v.a, \"b\", 1)»\n}",
			others: "-- main.tf --\nmodule \"m\" {\n  source = \"./m\"\n  v = { a = null }\n}",
		},
		{
			name: "an override file", want: value,
			module: output("local.a") + "locals {\n  a = local.«b|c»\n  b = 1\n  c = 1\n}",
			others: "-- m/override.tf --\nlocals {\n  c = 2\n}",
		},
	})
}

func policy(body string) string { return queues + "resource \"aws_policy\" \"p\" {\n" + body + "\n}\n" }

func TestBlocks(t *testing.T) {
	run(t, []example{
		{name: "chained", module: policy("for_each = «var.queues|aws_queue.q»\nqueue = «aws_queue.q[each.key]|each.value».id")},
		{name: "each.value changes its meaning", module: policy("for_each = «var.queues|aws_queue.q»\nsize = each.value.size"), want: "size of aws_policy.p would get another"},
		{name: "fewer instances", module: policy("for_each = «var.queues|{}»"), want: "would have 0 instances rather than"},
		{name: "other keys", module: policy("for_each = { for k, v in var.queues : «k|\"x${k}\"» => v }"), want: "would get other keys"},
		{name: "a list as for_each", module: policy("for_each = «toset(var.names)|var.names»"), want: "could not be listed"},
		{name: "an argument goes", module: policy("«a = 1|»"), want: "a of aws_policy.p would no longer be set"},
		{name: "an argument comes", module: policy("«|a = 1»"), want: "a of aws_policy.p would be new"},
		{name: "protection comes", module: policy("«|lifecycle {\nprevent_destroy = true\n}»")},
		{name: "a trigger goes", module: policy("depends_on = [aws_queue.q]\nlifecycle {\nreplace_triggered_by = [«aws_queue.q|»]\n}"), want: "would lose an entry"},
		{
			name: "a dynamic block in another order", want: "rule[0].name of aws_policy.p would get another value",
			module: policy("dynamic \"rule\" {\nfor_each = «var.names|reverse(var.names)»\ncontent {\nname = rule.value\n}\n}"),
		},
		{name: "an import in another order", module: queues + "import {\nfor_each = «var.names|reverse(var.names)»\nto = aws_queue.n[each.value]\nid = each.value\n}"},
		{name: "an import of another object", module: queues + "import {\nfor_each = var.names\nto = aws_queue.n[each.value]\nid = «each.value|each.key»\n}", want: "id of import"},
		{
			name:   "an argument is converted to its variable's type",
			module: queues + "module \"c\" {\nsource = \"./c\"\nnames = «var.names|[for n in var.names : n]»\n}",
			others: "-- m/c/main.tf --\nvariable \"names\" { type = list(string) }",
		},
	})
}

func TestOrder(t *testing.T) {
	const writer = "-- m/w/main.tf --\nvariable \"in\" { default = 1 }\nresource \"x_file\" \"f\" { in = var.in }\noutput \"one\" { value = 1 }\n"
	const call = "module \"w\" {\nsource = \"./w\"\ncount = 1\nin = var.in\n}\nvariable \"in\" {}\n"
	const trigger = "«|resource \"terraform_data\" \"trigger\" {}\n»resource \"x_a\" \"a\" {«|\nlifecycle {\nreplace_triggered_by = [terraform_data.trigger]\n}\n»}\n"
	run(t, []example{
		{name: "a resource is no longer awaited", module: output(`«try(1, aws_queue.q)|1»`), want: "output.o would no longer wait for aws_queue.q"},
		{name: "the fix says so", module: output(`«try(1, aws_queue.q)|1»`), intent: plan.Intent{DropsWaits: true}},
		{name: "it is awaited another way", module: output(`«try(1, aws_queue.q)|try(1, local.q)»`) + "locals {\nq = aws_queue.q\n}"},
		{name: "a local's reader still waits", module: output("[local.a, aws_queue.q]") + "locals {\na = «try(1, aws_queue.q)|1»\n}"},
		{name: "a local's reader does not", module: output("local.a") + "locals {\na = «try(1, aws_queue.q)|1»\n}", want: "local.a would no longer wait"},
		{name: "one output is less than the call", module: call + "output \"o\" { value = «length(module.w)|module.w[0].one» }", others: writer, want: "no longer wait for module.w.x_file.f"},
		{name: "a remote module", module: "module \"r\" { source = \"a/b/c\" }\noutput \"o\" { value = «try(1, module.r.id)|1» }", want: "no longer wait for module.r"},
		{
			name: "what a caller passes", module: "variable \"v\" {}\noutput \"o\" { value = «try(1, var.v)|1» }", want: "no longer wait for x_a.a",
			others: "-- main.tf --\nresource \"x_a\" \"a\" {}\nmodule \"m\" {\nsource = \"./m\"\nv = x_a.a.id\n}",
		},
		{
			name: "all of a call waits for its count", others: writer, want: "module.w would no longer wait for x_a.a",
			module: "resource \"x_a\" \"a\" {}\nmodule \"w\" {\nsource = \"./w\"\ncount = «try(1, x_a.a)|1»\nin = x_a.a.id\n}",
		},
		{name: "a cycle", module: "locals {\na = «1|try(1, local.b)»\nb = local.a\n}", want: "local.a would wait for local.b, which waits for it"},
		{
			name: "a cycle through the caller", module: call + "output \"o\" { value = module.w[«0|0 + 0»].one }", want: "in a cycle",
			others: writer + "-- main.tf --\nmodule \"m\" {\nsource = \"./m\"\nin = module.m.o\n}",
		},
		{
			name: "another call of the module is no cycle", module: call + "output \"o\" { value = module.w[«0|0 + 0»].one }",
			others: writer + "-- main.tf --\nmodule \"a\" {\nsource = \"./m\"\nin = 1\n}\nmodule \"b\" {\nsource = \"./m\"\nin = module.a.o\n}",
		},
		{name: "a data source names a resource", module: "resource \"x_a\" \"a\" {}\nlocals {\nid = x_a.a.id\n}\ndata \"x_d\" \"d\" { id = «local.id|x_a.a.id» }", want: "when data.x_d.d is read"},
		{name: "depends_on a resource is not deferred", module: trigger + "data \"x_d\" \"d\" { depends_on = [x_a.a] }"},
		{name: "depends_on a local is", module: trigger + "locals {\na = x_a.a\n}\ndata \"x_d\" \"d\" { depends_on = [local.a] }", want: "would defer"},
		{name: "a call with no data source", module: trigger + "module \"w\" {\nsource = \"./w\"\ndepends_on = [x_a.a]\n}", others: writer},
		{
			name: "a remote call beside the caller", module: trigger, want: "would defer data sources until apply (module.r",
			others: "-- main.tf --\nmodule \"m\" { source = \"./m\" }\nmodule \"r\" {\nsource = \"a/b/c\"\ndepends_on = [module.m]\n}",
		},
	})
}

// byName takes each position in local.names to the name there.
func byName(in *eval.Instance) (map[addrs.Key]addrs.Key, bool) {
	expr, _ := config.ParseExpression("local.names")
	names, _ := in.Value(expr)
	keys := map[addrs.Key]addrs.Key{}
	for i, name := range names.AsValueSlice() {
		keys[addrs.IntKey(i)], _ = addrs.ToStringKey(name)
	}
	return keys, true
}

func TestRekey(t *testing.T) {
	module := func(name, reader string) string {
		return "locals {\nnames = [\"b\", \"a\"]\n}\nresource \"x_user\" \"u\" {\n«count = length(local.names)|for_each = toset(local.names)»\n" +
			"name = «local.names[count.index]|" + name + "»\n}\noutput \"o\" {\nvalue = " + reader + "\n}"
	}
	move := func(from, to string) string {
		return "moved {\nfrom = x_user.u[" + from + "]\nto = x_user.u[\"" + to + "\"]\n}\n"
	}
	intent, moves := plan.Intent{Rekeyed: []string{"x_user.u"}, NewKeys: byName, Moves: true}, move("0", "b")+move("1", "a")
	noMoves := intent
	noMoves.Moves = false
	run(t, []example{
		{name: "right", module: module("each.key", `x_user.u[«0|"b"»].id`), intent: intent, moved: moves},
		{name: "nothing is deployed", module: module("each.key", "1"), intent: noMoves},
		{name: "another argument", module: module("upper(each.key)", "1"), intent: intent, moved: moves, want: "name of x_user.u would get another value"},
		{name: "count.index is left", module: module("local.names[count.index]", "1"), intent: intent, moved: moves, want: "name of x_user.u would fail"},
		{name: "another instance", module: module("each.key", `x_user.u[«0|"a"»].id`), intent: intent, moved: moves, want: "output.o would get another value"},
		{name: "a reader is forgotten", module: module("each.key", `x_user.u[0].id`), intent: intent, moved: moves, want: "output.o would fail"},
		{name: "an import keeps its object", module: module("each.key", "1") + "\nimport {\nto = x_user.u[«0|\"b\"»]\nid = 1\n}", intent: intent, moved: moves},
		{name: "a move is missing", module: module("each.key", "1"), intent: intent, moved: move("0", "b"), want: "no moved block would take x_user.u[1]"},
		{name: "the moves swap", module: module("each.key", "1"), intent: intent, moved: move("0", "a") + move("1", "b"), want: "no moved block would take x_user.u[0]"},
		{name: "a move from a string", module: module("each.key", "1"), intent: intent, moved: move(`"0"`, "b") + move("1", "a"), want: "no moved block"},
	})
}
