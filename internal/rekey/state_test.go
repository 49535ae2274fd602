package rekey_test

import (
	"testing"

	"tf-fixkeys/internal/reason"
)

func TestStateAgainstTheValues(t *testing.T) {
	positions := keyedDoors("local.doors")
	hashes := door(`for_each = { for d in local.doors : "${d.name}-${substr(md5(d.port), 0, 4)}" => d }`)
	run(t, []example{
		{name: "the old keys", module: positions + state("0", "1"), want: []string{`from = r.door["0"] to = r.door["web"]`}},
		{name: "one is moved already", module: positions + state("web", "1"), want: []string{`from = r.door["1"] to = r.door["ssh"]`}},
		{name: "an old key and its new key", module: positions + state("0", "web"), refusal: reason.StateUnexplained},
		{name: "a removed element", module: positions + state("0", "1", "2"), refusal: reason.StateUnexplained},
		{name: "an older hash", module: hashes + state("web-0000"), want: []string{`from = r.door["web-0000"]`}},
		{name: "an older hash and the new key", module: hashes + state("web-0000", "web"), refusal: reason.StateUnexplained},
		{name: "two older hashes", module: hashes + state("web-0000", "web-1111"), refusal: reason.StateUnexplained},
		{name: "a word where the hash was", module: hashes + state("web-admin"), refusal: reason.StateUnexplained},
	})
}

func TestOldKeysThatOnlyStateHas(t *testing.T) {
	module := `resource "r" "wall" {}` + "\n" + door(`for_each = { for d in local.doors : "${d.name}-${r.wall.id}" => d }`)
	run(t, []example{
		{name: "paired by pattern", module: module + state("web-1", "ssh-1"), want: []string{`from = r.door["ssh-1"] to = r.door["ssh"]`}},
		{
			name:   "their order is not known",
			module: module + output("values(r.door)") + state("web-1"),
			want:   []string{"values({ for key, door in r.door : lookup(local.door_old_keys, key, key) => door })"},
		},
	})
}
