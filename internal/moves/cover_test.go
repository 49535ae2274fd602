package moves_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

func address(t *testing.T, text string) addrs.Instance {
	t.Helper()
	parsed, ok := addrs.Parse(text)
	if !ok {
		t.Fatalf("%s is no address", text)
	}
	return parsed
}

// environment has a line for each object: "FROM TO" if it moves, "implied FROM TO" if the engine
// moves it unasked, and else "stays ADDRESS", "goes ADDRESS" or "comes ADDRESS".
type environment []string

func (e environment) change(t *testing.T, where string) moves.Change {
	t.Helper()
	change := moves.Change{Where: where, Declared: addrs.NewSet()}
	for _, line := range e {
		verb, rest, _ := strings.Cut(line, " ")
		switch verb {
		case "stays":
			change.Held = append(change.Held, address(t, rest))
			change.Declared.Add(address(t, rest))
		case "goes":
			change.Held = append(change.Held, address(t, rest))
		case "comes":
			change.Declared.Add(address(t, rest))
		case "implied":
			move := statements(t, rest)[0].Move
			change.Implied, change.Held = append(change.Implied, move), append(change.Held, move.From)
			change.Declared.Add(move.To)
		default:
			move := statements(t, line)[0].Move
			change.Pairs, change.Held = append(change.Pairs, move), append(change.Held, move.From)
			change.Declared.Add(move.To)
		}
	}
	return change
}

var coverCases = []struct {
	name      string
	dev, prod environment
	want      []string // each statement, and its pairs as ENVIRONMENT.PAIR
}{
	{name: "nothing moves", dev: environment{`stays q.a`, `goes q.b`, `comes q.c`}},
	{
		name: "a whole block",
		dev:  environment{`q.a["x"] q.b["x"]`, `q.a["y"] q.b["y"]`},
		want: []string{`q.a q.b 0.0 0.1`},
	},
	{
		name: "a whole block in two environments",
		dev:  environment{`q.a["x"] q.b["x"]`},
		prod: environment{`q.a["y"] q.b["y"]`},
		want: []string{`q.a q.b 0.0 1.0`},
	},
	{
		name: "a whole call",
		dev:  environment{`module.a[0].q.a module.b[0].q.a`, `module.a[1].q.b["x"] module.b[1].q.b["x"]`},
		want: []string{`module.a module.b 0.0 0.1`},
	},
	{
		name: "an instance of a call",
		dev:  environment{`module.a[0].q.a module.a["x"].q.a`, `module.a[0].q.b module.a["x"].q.b`},
		want: []string{`module.a[0] module.a["x"] 0.0 0.1`},
	},
	{
		name: "a block into a call",
		dev:  environment{`q.a[0] module.m.q.a[0]`, `q.a[1] module.m.q.a[1]`},
		want: []string{`q.a module.m.q.a 0.0 0.1`},
	},
	{
		name: "instances, as the old block stays",
		dev:  environment{`q.a["x"] q.b["x"]`, `stays q.a["y"]`},
		want: []string{`q.a["x"] q.b["x"] 0.0`},
	},
	{
		name: "instances, as the new block has an object",
		dev:  environment{`q.a["x"] q.b["x"]`, `stays q.b["y"]`},
		want: []string{`q.a["x"] q.b["x"] 0.0`},
	},
	{
		name: "instances, as the block is split",
		dev:  environment{`q.a["x"] q.b["x"]`, `q.a["y"] q.c["y"]`},
		want: []string{`q.a["x"] q.b["x"] 0.0`, `q.a["y"] q.c["y"] 0.1`},
	},
	{
		name: "instances, as the whole block would bring an object to the address of another",
		dev:  environment{`q.a["x"] q.b["x"]`, `goes q.a["y"]`, `q.c q.b["y"]`},
		want: []string{`q.a["x"] q.b["x"] 0.0`, `q.c q.b["y"] 0.1`},
	},
	{
		name: "a whole block, and another object to a free key of it",
		dev:  environment{`q.a["x"] q.b["x"]`, `q.c q.b["y"]`},
		want: []string{`q.a q.b 0.0`, `q.c q.b["y"] 0.1`},
	},
	{
		name: "a call, and then a block in it",
		dev:  environment{`module.a["x"].q.old module.b["x"].q.new`, `module.a["x"].q.same module.b["x"].q.same`},
		want: []string{`module.a module.b 0.0 0.1`, `module.b["x"].q.old module.b["x"].q.new 0.0`},
	},
	{
		// With module.a → module.b, the first statement would lead from one side of it to the other: a cycle.
		name: "blocks, as a statement already leads from the old call into the new one",
		dev:  environment{`module.a.q.a module.b.module.c.q.a`, `module.a.q.b module.b.q.b`},
		want: []string{`module.a.q.a module.b.module.c.q.a 0.0`, `module.a.q.b module.b.q.b 0.1`},
	},
	{
		name: "blocks, as the whole call would take a refused object along",
		dev:  environment{`module.a.q.a module.b.module.c.q.a`, `module.a.q.b module.b.q.b`},
		prod: environment{`module.a.q.a module.b.q.a`},
		want: []string{`module.a.q.a module.b.module.c.q.a 0.0 1.0 refused`, `module.a.q.b module.b.q.b 0.1`},
	},
	{
		name: "a block, and then a key of it",
		dev:  environment{`q.a["x"] q.b["x"]`, `q.a["y"] q.b["z"]`},
		want: []string{`q.a q.b 0.0 0.1`, `q.b["y"] q.b["z"] 0.1`},
	},
	{
		name: "two old keys for one new one",
		dev:  environment{`q.a["x"] q.a["z"]`},
		prod: environment{`q.a["y"] q.a["z"]`},
		want: []string{`q.a["x"] q.a["z"] 0.0`, `q.a["y"] q.a["z"] 1.0`},
	},
	{
		name: "an implied move is left to the engine",
		dev:  environment{`implied q.a q.a[0]`, `q.b q.c`},
		want: []string{`q.b q.c 0.0`},
	},
	{
		name: "an implied move is written once a statement names its block",
		dev:  environment{`implied q.a q.a[0]`, `q.b q.a[1]`},
		want: []string{`q.b q.a[1] 0.0`, `q.a q.a[0]`},
	},
	{
		name: "an implied move that a statement makes already",
		dev:  environment{`q.a q.a[0]`},
		prod: environment{`implied q.a q.a[0]`},
		want: []string{`q.a q.a[0] 0.0`},
	},
	{
		name: "a switch holds where the objects were not paired",
		dev:  environment{`q.a[0] q.b`},
		prod: environment{`goes q.a[0]`, `comes q.b`},
		want: []string{`q.a[0] q.b 0.0`},
	},
	{
		name: "a key that another environment only drops",
		dev:  environment{`q.a["x"] q.a["y"]`},
		prod: environment{`goes q.a["x"]`},
		want: []string{`q.a["x"] q.a["y"] 0.0`},
	},
	{
		name: "a key that another environment only adds",
		dev:  environment{`q.a["x"] q.a["y"]`},
		prod: environment{`comes q.a["y"]`},
		want: []string{`q.a["x"] q.a["y"] 0.0`},
	},
}

func TestCover(t *testing.T) {
	for _, c := range coverCases {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, s := range moves.Cover([]moves.Change{c.dev.change(t, "dev"), c.prod.change(t, "prod")}) {
				line := fmt.Sprint(s.From, " ", s.To)
				for _, id := range s.Pairs {
					line += fmt.Sprintf(" %d.%d", id.Change, id.Pair)
				}
				if s.Refusal != nil {
					line += " refused"
				}
				got = append(got, line)
			}
			if d := cmp.Diff(c.want, got); d != "" {
				t.Errorf("(-want +got):\n%s", d)
			}
		})
	}
}

func TestCoverRefuses(t *testing.T) {
	dev := environment{`q.a["x"] q.a["y"]`}
	for _, c := range []struct {
		where string
		other environment
		want  string
	}{
		{"prod", environment{`stays q.a["x"]`}, `for dev, but for prod it is still declared`},
		{"prod", environment{`goes q.a["x"]`, `stays q.a["y"]`}, `for dev, but for prod another object is there`},
		{"prod", environment{`q.a["x"] q.a["z"]`}, `for dev, but for prod it would move to q.a["z"]`},
		{"prod", environment{`goes q.a["x"]`, `q.a["w"] q.a["y"]`}, `for dev, but for prod q.a["w"] would move there`},
		{"prod", environment{`goes q.a["x"]`, `comes q.a["y"]`}, `for dev, but for prod those are two different objects`},
		{"dev", environment{`stays q.a["x"]`}, `for some values, but it is still declared for others`},
	} {
		t.Run(c.want, func(t *testing.T) {
			got := moves.Cover([]moves.Change{dev.change(t, "dev"), c.other.change(t, c.where)})[0]
			if got.Refusal == nil || got.Refusal.Code != reason.EnvironmentsConflict {
				t.Fatalf("the refusal is %v, want a conflict", got.Refusal)
			}
			if want := `q.a["x"] would move to q.a["y"] ` + c.want; !strings.Contains(fmt.Sprint(got.Refusal), want) {
				t.Errorf("got %v, want %s", got.Refusal, want)
			}
		})
	}
}
