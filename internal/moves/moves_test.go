package moves

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/reason"
)

func instance(t *testing.T, address string) addrs.Instance {
	t.Helper()
	parsed, ok := addrs.Parse(strings.ReplaceAll(address, "'", `"`))
	if !ok {
		t.Fatalf("%s is no address", address)
	}
	return parsed
}

// existing reads moved blocks written as FROM>TO.
func existing(t *testing.T, text string) *Existing {
	t.Helper()
	var blocks []addrs.Move
	for move := range strings.FieldsSeq(text) {
		from, to, _ := strings.Cut(move, ">")
		blocks = append(blocks, addrs.Move{From: instance(t, from), To: instance(t, to)})
	}
	return Index(blocks)
}

// history is that of module.m[0].r.x, given the moved blocks of the root and of the module.
func history(t *testing.T, root, own string) History {
	t.Helper()
	return Of(instance(t, "module.m[0].r.x").Block, []*Existing{existing(t, root), existing(t, own)})
}

// renaming reads OLD>NEW for an instance, OLD/NEW for an element that a filter drops, >NEW for one
// that is not deployed, and a bare key for one that a merge adds.
func renaming(text string) Renaming {
	r := Renaming{Where: text}
	for word := range strings.FieldsSeq(text) {
		old, renamed, isPair := strings.Cut(strings.ReplaceAll(word, "/", ">"), ">")
		switch {
		case !isPair:
			renamed = old
		case old == "":
			r.Pairs = append(r.Pairs, Pair{New: addrs.StringKey(renamed)})
		default:
			r.Pairs = append(r.Pairs, Pair{addrs.StringKey(old), addrs.StringKey(renamed)})
		}
		if !strings.Contains(word, "/") {
			r.Keys = append(r.Keys, addrs.StringKey(renamed))
		}
	}
	return r
}

func keysOf(moves []addrs.Move) string {
	var words []string
	for _, move := range moves {
		words = append(words, move.From.Key.Text()+">"+move.To.Key.Text())
	}
	return strings.Join(words, " ")
}

func TestPlan(t *testing.T) {
	for _, c := range []struct {
		name, environments, root, own string
		want                          string
		refusal                       reason.Code
	}{
		{name: "sorted by old key", environments: "b1>b a1>a", want: "a1>a b1>b"},
		{name: "a key that stays", environments: "a>a b1>b", want: "b1>b"},
		{name: "no instance before or after", environments: ">a b1/b c1>c", want: "c1>c"},
		{name: "one move for two environments", environments: "a1>a | a1>a b1>b", want: "a1>a b1>b"},
		{name: "two old keys form a chain", environments: "a2>a | a1>a", want: "a1>a2 a2>a"},
		{name: "two new keys", environments: "0>a | 0>b", refusal: reason.EnvironmentsConflict},
		{name: "a dropped element is no conflict", environments: "0>a | 0/b", want: "0>a"},
		{name: "an old key is new", environments: "a>b c>a", refusal: reason.KeyWasOldKey},
		{name: "an old key is new elsewhere", environments: "a>b | c>a", refusal: reason.KeyWasOldKey},
		{name: "an old key is merged in elsewhere", environments: "a>b | a", refusal: reason.KeyWasOldKey},
		{name: "written already", environments: "a1>a b1>b", own: "r.x['a1']>r.x['a']", want: "b1>b"},
		{name: "written as a chain over two modules", environments: "a1>a", root: "module.m[0].r.x['a2']>module.m[0].r.x['a']", own: "r.x['a1']>r.x['a2']"},
		{name: "joins the start of a chain", environments: "a1>a", own: "r.x['a2']>r.x['a3'] r.x['a3']>r.x['a']", want: "a1>a2"},
		{name: "continues a chain", environments: "a1>a", own: "r.x['a0']>r.x['a1']", want: "a1>a"},
		{name: "moves of another instance of the module", environments: "a1>a", root: "module.m[1].r.x['a']>module.m[1].r.x['z']", want: "a1>a"},
		{name: "the new key is moved away", environments: "a1>a", root: "module.m[0].r.x['a']>module.m[0].r.x['z']", refusal: reason.KeyNamedByMove},
		{name: "the new key is moved to another block", environments: "a1>a", own: "r.x['a']>r.y['a']", refusal: reason.KeyNamedByMove},
		{name: "the old key is moved elsewhere", environments: "a1>a", own: "r.x['a1']>r.x['z']", refusal: reason.ExistingMoveConflicts},
		{name: "the old key is moved to another block", environments: "a1>a", own: "r.x['a1']>r.y['a']", refusal: reason.ExistingMoveConflicts},
		{name: "another block leads to the new key", environments: "a1>a", own: "r.y['b']>r.x['a']", refusal: reason.ExistingMoveConflicts},
		{name: "a single instance leads to the new key", environments: "a1>a", own: "r.x>r.x['a']", refusal: reason.ExistingMoveConflicts},
		{name: "a cycle", environments: "a1>a", own: "r.x['a1']>r.x['z'] r.x['z']>r.x['a1']", refusal: reason.ExistingMoveConflicts},
	} {
		var renamings []Renaming
		for text := range strings.SplitSeq(c.environments, "|") {
			renamings = append(renamings, renaming(text))
		}
		blocks, refusal := Plan(history(t, c.root, c.own), renamings)
		if refusal == nil {
			refusal = &reason.Reason{}
		}
		if got := keysOf(blocks); got != c.want || refusal.Code != c.refusal {
			t.Errorf("%s: got %q and %q, want %q and %q", c.name, got, refusal.Code, c.want, c.refusal)
		}
	}
}

func TestMovesOfOneEnvironment(t *testing.T) {
	if got := keysOf(renaming("b1>b a>a c1/c >d e").Moves(addrs.Root.Block("r.x"))); got != "b1>b" {
		t.Errorf("got %s", got)
	}
}

func TestAddresses(t *testing.T) {
	for own, want := range map[string]string{
		"":                           "[module.m[0].r.x]",
		"r.y>r.x module.n.r.z>r.y":   "[module.m[0].r.x module.m[0].r.y module.m[0].module.n.r.z]",
		"r.y[0]>r.x r.z[0]>r.x['a']": "[module.m[0].r.x]",
	} {
		if got := fmt.Sprint(history(t, "", own).Addresses()); got != want {
			t.Errorf("%s: got %s, want %s", own, got, want)
		}
	}
}

func TestCheckCaller(t *testing.T) {
	for caller, refused := range map[string]bool{
		"module.m[3].r.x['a']>r.y":                  true,
		"r.y>module.m.r.x['a']":                     true,
		"module.m.r.x['a0']>module.m.r.x['a1']":     false,
		"module.m.r.x['b0']>module.m.r.x['b']":      false,
		"module.other.r.x['a']>module.other.r.x[0]": false,
	} {
		refusal := renaming("a1>a b>b").CheckCaller(existing(t, caller), "live", instance(t, "module.m.r.x").Block)
		if (refusal != nil) != refused {
			t.Errorf("%s: got %v", caller, refusal)
		}
	}
}
