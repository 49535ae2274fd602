package rekey_test

import (
	"testing"

	"tf-fixkeys/internal/reason"
)

var countedDoors = door("count = length(local.doors)", "port = local.doors[count.index].port")

func TestCountUnderACondition(t *testing.T) {
	under := func(cond, list string) string {
		return `variable "on" { default = true }` + "\n" + door("count = "+cond+" ? length("+list+") : 0", "port = "+list+"[count.index].port")
	}
	run(t, []example{{
		name:   "a list may be null while the condition is false",
		module: local("list", "tolist(local.doors)") + under("var.on", "local.list"),
		want:   []string{"for_each = var.on ? { for list in local.list : list.name => list } : {}"},
	}, {
		name:   "a conditional would convert the elements of a tuple",
		module: under("var.on", "local.doors"),
		want:   []string{"for_each = { for door in local.doors : door.name => door if var.on }"},
	}})
}

func TestReaderByComputedPosition(t *testing.T) {
	reader := `variable "n" {}` + "\n" + output("r.door[var.n].id")
	inOrder := []string{"value = local.door_in_order[var.n].id"}
	run(t, []example{
		{name: "the key reads the element once", module: countedDoors + reader, want: []string{"value = r.door[local.doors[var.n].name].id"}},
		{name: "twice", module: countedDoors + reader, key: `"${door.name}-${door.port}"`, want: inOrder},
		{name: "beside a local", module: countedDoors + local("p", `"a"`) + reader, key: `"${local.p}-${door.name}"`, want: inOrder},
		{
			name:   "not at all",
			module: local("one", "[{ port = 22 }]") + local("title", `"ssh"`) + door("count = length(local.one)", "port = local.one[count.index].port") + reader,
			key:    "local.title",
			want:   inOrder,
		},
	})
}

func TestAddressByComputedPosition(t *testing.T) {
	importing := func(forEach, to string) string {
		return countedDoors + "import {\n" + forEach + "\nto = " + to + "\nid = \"x\"\n}\n"
	}
	run(t, []example{
		{name: "an import over the list", module: importing("for_each = local.doors", "r.door[each.key]"), want: []string{"to = r.door[each.value.name]"}},
		{name: "by another position", module: importing("for_each = local.doors", "r.door[each.value.slot]"), refusal: reason.AddressHasNoNewKey},
		{name: "without for_each", module: importing("", "r.door[each.key]"), refusal: reason.AddressHasNoNewKey},
		{
			name:    "a key that needs the position",
			module:  importing("for_each = local.doors", "r.door[each.key]"),
			key:     `"${door.name}-${local.sorted[i].name}"`,
			refusal: reason.AddressHasNoNewKey,
		},
		{
			name:    "depends_on, where each.value may not stand",
			module:  countedDoors + "resource \"r\" \"lock\" {\nfor_each = local.doors\ndepends_on = [r.door[each.key]]\n}",
			refusal: reason.AddressHasNoNewKey,
		},
	})
}

func TestElementThatMayRepeat(t *testing.T) {
	placed := func(list string) string {
		return local(list, `["a", "b"]`) + door("count = length(local."+list+")", "subnet_id = local."+list+"[count.index]")
	}
	run(t, []example{
		{name: "one for each subnet", module: placed("subnet_ids"), want: []string{"toset("}},
		{name: "the subnet of each machine", module: placed("instance_subnet_ids"), lacks: []string{"toset("}},
	})
}

func TestLiteralOuterLoop(t *testing.T) {
	pairs := local("pairs", `flatten([for e in ["d", "p"] : [for n in var.items : { env = e, app = n }]])`)
	run(t, []example{{
		name:   "the inner list is a variable",
		module: typed("string", `["a", "b"]`) + pairs + door("count = length(local.pairs)", "n = local.pairs[count.index]"),
		want:   []string{`from = r.door[3] to = r.door["p-b"]`},
	}})
}
