package rekey_test

import "testing"

func TestAssertionsOnAKeyedBlock(t *testing.T) {
	assertion := func(value string) string {
		return "-- main.tftest.hcl --\nrun \"r\" {\ncommand = plan\nassert {\ncondition = " + value +
			" != null\nerror_message = \"none\"\n}\n}\n"
	}
	asserting := func(value string) string { return keyedDoors("local.doors") + assertion(value) }
	byHand := []string{"check main.tftest.hcl by hand"}
	run(t, []example{
		{name: "a lookup by an old key", module: asserting(`lookup(r.door, "0", null)`), want: []string{`lookup(r.door, "web", null)`}, lacks: byHand},
		{name: "by a computed key", module: asserting(`lookup(r.door, tostring(0), null)`), want: byHand},
		{name: "by what becomes a key", module: asserting(`lookup(r.door, "web", null)`), want: byHand},
		{name: "without a key", module: asserting("lookup(r.door)"), want: byHand},
		{name: "in another map", module: asserting(`lookup({}, "0", r.door)`), want: byHand},
		{name: "another function", module: asserting(`try(r.door, "0")`), want: byHand},
		{
			name:    "a position that has no new key",
			module:  `variable "names" { type = list(string) }` + "\n" + door("for_each = { for i, n in var.names : i => n }") + assertion(`r.door["0"]`),
			key:     "n",
			noState: true,
			want:    byHand,
		},
	})
}
