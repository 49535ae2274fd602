package pairing_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/pairing"
	"tf-fixkeys/internal/plan"
)

var roles = map[string]plan.Role{"name": plan.Identity, "title": plan.Label, "triggers": plan.Replaces}

func address(t *testing.T, text string) addrs.Instance {
	t.Helper()
	parsed, ok := addrs.Parse(text)
	if !ok {
		t.Fatalf("%s is no address", text)
	}
	return parsed
}

// object reads a line such as `user.a name=ada password=@pw.a`, in which @ reads another object's id.
func object(t *testing.T, line string) *plan.Object {
	t.Helper()
	words := strings.Fields(line)
	at := address(t, words[0])
	var facts []plan.Fact
	for _, word := range words[1:] {
		slot, text, _ := strings.Cut(word, "=")
		_, err := strconv.Atoi(text)
		f := plan.Fact{Path: slot, Slot: slot, Text: text, Literal: text, Role: roles[slot], IsScalar: err == nil}
		if read, isRead := strings.CutPrefix(text, "@"); isRead {
			f.Text, f.Literal, f.Reads = eval.Read+".id", "", []addrs.Instance{address(t, read)}
		}
		f.Varies = at.Key != addrs.NoKey && !f.IsScalar
		facts = append(facts, f)
	}
	kind, _, _ := strings.Cut(at.Name, ".")
	return &plan.Object{Address: at, Type: kind, Facts: func() []plan.Fact { return facts }}
}

type lines = []string

type testCase struct {
	name          string
	before, after lines
	moved         map[string]string // by the existing moved blocks
	fromState     bool
	want          lines
}

func (c testCase) versions(t *testing.T) pairing.Versions {
	t.Helper()
	v := pairing.Versions{FromState: c.fromState, Settled: func(from addrs.Instance) addrs.Instance {
		if to, moves := c.moved[from.String()]; moves {
			return address(t, to)
		}
		return from
	}}
	for _, line := range c.before {
		v.Before = append(v.Before, object(t, line))
	}
	for _, line := range c.after {
		v.After = append(v.After, object(t, line))
	}
	v.Gone, v.Come = slices.Clone(v.Before), slices.Clone(v.After)
	v.Gone = slices.DeleteFunc(v.Gone, func(old *plan.Object) bool {
		return slices.ContainsFunc(v.After, func(now *plan.Object) bool { return now.Address == v.Settled(old.Address) })
	})
	v.Come = slices.DeleteFunc(v.Come, func(now *plan.Object) bool {
		return slices.ContainsFunc(v.Before, func(old *plan.Object) bool { return now.Address == v.Settled(old.Address) })
	})
	return v
}

func run(t *testing.T, cases []testCase, describe func(pairing.Versions) lines) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if d := cmp.Diff(c.want, describe(c.versions(t))); d != "" {
				t.Errorf("(-want +got):\n%s", d)
			}
		})
	}
}

var findCases = []testCase{
	{
		name:   "equal arguments",
		before: lines{`db.a name=orders`, `db.b name=billing`},
		after:  lines{`db.c name=billing`, `db.d name=orders`},
		want:   lines{`db.a → db.d named`, `db.b → db.c named`},
	},
	{name: "another type", before: lines{`db.a name=orders`}, after: lines{`queue.a name=orders`}},
	{name: "another name", before: lines{`db.a name=orders class=small`}, after: lines{`db.b name=billing class=small`}},
	{name: "another trigger", before: lines{`db.a name=orders triggers=x`}, after: lines{`db.b name=orders triggers=y`}},
	{
		name:   "a changed setting",
		before: lines{`db.a name=orders class=small`},
		after:  lines{`db.b name=orders class=large`},
		want:   lines{`db.a → db.b guess [class]`},
	},
	{
		name:   "two matches that are as good",
		before: lines{`db.a name=orders class=small`},
		after:  lines{`db.b name=orders class=large`, `db.c name=orders class=huge`},
	},
	{
		name:   "keys that differ in a hash",
		before: lines{`db.a["0123abcd"] name=orders class=small`},
		after:  lines{`db.a["4567cdef"] name=orders class=large`},
	},
	{
		name:   "look-alikes",
		before: lines{`pw.a length=16`, `pw.b length=16`},
		after:  lines{`pw.c length=16`, `pw.d length=16`},
		want:   lines{`[pw.a pw.b] look like [pw.c pw.d]`},
	},
	{
		name:   "what reads them tells look-alikes apart",
		before: lines{`pw.a length=16`, `pw.b length=16`, `user.ada password=@pw.a`, `user.bob password=@pw.b`},
		after:  lines{`pw.c length=16`, `pw.d length=16`, `user.ada password=@pw.d`, `user.bob password=@pw.c`},
		want:   lines{`pw.a → pw.d`, `pw.b → pw.c`},
	},
	{
		name:   "a password follows the key of its user",
		before: lines{`user.u["a"] name=ada`, `user.u["b"] name=bob`, `pw.u["a"] length=16`, `pw.u["b"] length=16`},
		after:  lines{`user.u["y"] name=ada`, `user.u["x"] name=bob`, `pw.u["x"] length=16`, `pw.u["y"] length=16`},
		want: lines{
			`user.u["a"] → user.u["y"] named`, `user.u["b"] → user.u["x"] named`,
			`pw.u["a"] → pw.u["y"] after user.u["a"]`, `pw.u["b"] → pw.u["x"] after user.u["b"]`,
		},
	},
	{
		name:   "a password goes with its user",
		before: lines{`user.a name=ada password=@pw.a`, `pw.a length=16`},
		after:  lines{`user.b name=bob password=@pw.b`, `pw.b length=16`},
	},
	{
		name:   "what rests on a guess is a guess",
		before: lines{`db.a name=orders class=small password=@pw.a`, `pw.a length=16`},
		after:  lines{`db.b name=orders class=large password=@pw.b`, `pw.b length=16`},
		want:   lines{`db.a → db.b guess [class]`, `pw.a → pw.b guess after db.a`},
	},
	{
		name:   "a pair starts where the existing moves end",
		before: lines{`db.a name=orders`},
		after:  lines{`db.c name=orders`},
		moved:  map[string]string{`db.a`: `db.b`},
		want:   lines{`db.b → db.c named`},
	},
	{
		name:      "a state has attributes that nothing sets",
		before:    lines{`db.a name=orders status=ready`},
		after:     lines{`db.b name=orders`},
		fromState: true,
		want:      lines{`db.a → db.b named`},
	},
	{
		name:      "or that it spells in its own way",
		before:    lines{`rule.a[0] name=web protocol=tcp`, `rule.a[1] name=web protocol=udp`},
		after:     lines{`rule.a["x"] name=web protocol=17`, `rule.a["y"] name=web protocol=TCP`},
		fromState: true,
		want:      lines{`rule.a[0] → rule.a["y"] named`, `rule.a[1] → rule.a["x"] named`},
	},
	{
		name:      "but a trigger is always set",
		before:    lines{`db.a name=orders triggers=x`},
		after:     lines{`db.b name=orders`},
		fromState: true,
	},
}

func TestFind(t *testing.T) {
	run(t, findCases, func(v pairing.Versions) (got lines) {
		pairs, lookAlikes := pairing.Find(v)
		for _, p := range pairs {
			got = append(got, describePair(p))
		}
		for _, group := range lookAlikes {
			got = append(got, fmt.Sprint(group.From, " look like ", group.To))
		}
		return got
	})
}

func describePair(p *pairing.Pair) string {
	line := fmt.Sprint(p.From, " → ", p.To)
	if p.IsNamed {
		line += " named"
	}
	if p.IsGuess {
		line += " guess"
	}
	if p.Changed != nil {
		line += fmt.Sprint(" ", p.Changed)
	}
	if p.Follows != nil {
		line += " after " + p.Follows.From.String()
	}
	return line
}

func describeMoves(moves []addrs.Move) (got lines) {
	for _, move := range moves {
		got = append(got, fmt.Sprint(move.From, " → ", move.To))
	}
	return got
}

var shiftCases = []testCase{
	{
		name:   "an element is removed",
		before: lines{`user.u[0] name=ada`, `user.u[1] name=bob`, `user.u[2] name=cy`},
		after:  lines{`user.u[0] name=ada`, `user.u[1] name=cy`},
		want:   lines{`user.u[2] → user.u[1]`},
	},
	{
		name:   "an element is put first",
		before: lines{`user.u[0] name=bob`},
		after:  lines{`user.u[0] name=ada`, `user.u[1] name=bob`},
		want:   lines{`user.u[0] → user.u[1]`},
	},
	{name: "the last is removed", before: lines{`user.u[0] name=ada`, `user.u[1] name=bob`}, after: lines{`user.u[0] name=ada`}},
	{
		name:   "a free key is an ordinary move",
		before: lines{`user.u["a"] name=ada`, `user.u["b"] name=bob`},
		after:  lines{`user.u["a"] name=ada`, `user.u["c"] name=bob`},
	},
	{
		name:   "names change places",
		before: lines{`user.u["a"] name=ada`, `user.u["b"] name=bob`},
		after:  lines{`user.u["a"] name=bob`, `user.u["b"] name=ada`},
		want:   lines{`user.u["a"] → user.u["b"]`, `user.u["b"] → user.u["a"]`},
	},
	{
		name:   "settings change places",
		before: lines{`db.a[0] class=small`, `db.a[1] class=large`},
		after:  lines{`db.a[0] class=large`, `db.a[1] class=small`},
	},
	{
		name:   "settings count where the list shrinks",
		before: lines{`db.a[0] class=small`, `db.a[1] class=large`},
		after:  lines{`db.a[0] class=large`},
		want:   lines{`db.a[1] → db.a[0]`},
	},
	{
		name:   "labels count under indexes",
		before: lines{`db.a[0] title=x`, `db.a[1] title=y`},
		after:  lines{`db.a[0] title=y`, `db.a[1] title=z`},
		want:   lines{`db.a[1] → db.a[0]`},
	},
	{
		name:   "but not under names",
		before: lines{`db.a["a"] title=x`, `db.a["b"] title=y`},
		after:  lines{`db.a["a"] title=y`, `db.a["b"] title=z`},
	},
	{
		name:   "a call is given once",
		before: lines{`module.m[0].db.a name=x`, `module.m[0].db.b name=x`, `module.m[1].db.a name=y`, `module.m[1].db.b name=y`},
		after:  lines{`module.m[0].db.a name=y`, `module.m[0].db.b name=y`},
		want:   lines{`module.m[1] → module.m[0]`},
	},
}

func TestShifts(t *testing.T) {
	run(t, shiftCases, func(v pairing.Versions) lines { return describeMoves(pairing.Shifts(v)) })
}

var reuseCases = []testCase{
	{
		name:   "a new object takes the address",
		before: lines{`db.main name=orders`},
		after:  lines{`db.old name=orders`, `db.main name=billing`},
		want:   lines{`db.main → db.old`},
	},
	{
		name:   "existing moves are crossed",
		before: lines{`db.a name=orders`, `db.b name=billing`},
		after:  lines{`db.c name=orders`, `db.d name=billing`},
		moved:  map[string]string{`db.a`: `db.d`, `db.b`: `db.c`},
		want:   lines{`db.d → db.c`, `db.c → db.d`},
	},
	{name: "the address is left free", before: lines{`db.main name=orders`}, after: lines{`db.old name=orders`}},
	{name: "a copy comes", before: lines{`db.main name=orders`}, after: lines{`db.copy name=orders`, `db.main name=orders`}},
	{name: "a setting is no name", before: lines{`db.main class=small`}, after: lines{`db.old class=small`, `db.main class=large`}},
	{name: "within a block it is a shift", before: lines{`db.a[0] name=orders`}, after: lines{`db.a[0] name=billing`, `db.a[1] name=orders`}},
}

func TestReuses(t *testing.T) {
	run(t, reuseCases, func(v pairing.Versions) lines { return describeMoves(pairing.Reuses(v)) })
}
