package keys_test

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/keys"
)

var (
	programs = flag.Int("programs", 1000, "how many programs to generate")
	seed     = flag.Int("seed", 1, "the seed of the first program")
)

// trial is a resource, a loop that indexes it, and several values for the variables.
type trial struct {
	source string
	values []map[string]string
}

var trials = rapid.Custom(func(t *rapid.T) trial {
	p := &program{T: t}
	p.filter = pick(p, "v.on", "v.on == true", "v.on == false", "try(v.on, false)", "v.port > 9", "v.port == 9", "length(v.tags) > 0")
	shared := p.derive(p.source())
	target, visited := p.derive(shared), p.derive(shared)
	key := p.scalar(visited)
	targetKey := key
	if target.isMap != visited.isMap || target.objects != visited.objects || pick(p, true, false, false, false) {
		targetKey = p.scalar(target)
	}
	forEach, filter := p.forEach(target, targetKey), p.maybeFilter(visited)
	loop := func(value, filter string) string {
		return fmt.Sprintf("[for k, v in %s : %s%s]", visited.text, value, filter)
	}
	locals := append(p.locals, "filtered = "+loop(key, filter), "unfiltered = "+loop(key, ""), "visited = "+visited.text)
	return trial{
		source: subject(forEach, loop("terraform_data.r["+key+"]", filter)) + "locals {\n  " + strings.Join(locals, "\n  ") + "\n}\n",
		values: []map[string]string{p.values(), p.values(), p.values(), p.values()},
	}
})

// TestProofsHoldForConcreteValues evaluates what the solver has only reasoned about.
func TestProofsHoldForConcreteValues(t *testing.T) {
	empty, root := configtest.Load(t, declarations)
	proved := map[string]int{}
	for n := *seed; n < *seed+*programs; n++ {
		trial := trials.Example(n)
		view := empty.With(map[string][]byte{filepath.Join(root.Dir, "main.tf"): []byte(declarations + trial.source)})
		m := view.Module(root.Dir)
		if problem := m.Validate(); problem != nil {
			t.Fatalf("%v in\n%s", problem, trial.source)
		}
		for _, values := range trial.values {
			vars, read := eval.Vars{}, ""
			for _, name := range slices.Sorted(maps.Keys(values)) {
				if strings.Contains(trial.source, "var."+name) {
					vars[name], read = constant(t, values[name]), read+name+" = "+values[name]+"\n"
				}
			}
			if err := refute(m, eval.Root(view, m, eval.Inputs{Vars: vars}), proved); err != nil {
				t.Errorf("-seed %d: %v\n%s%s", n, err, trial.source, read)
				break
			}
		}
	}
	t.Logf("answers checked: %v", proved)
	for _, answer := range []string{"subset", "equal", "same order"} {
		if proved[answer] < *programs/10 {
			t.Errorf("%q was the answer only %d times, which tests too little", answer, proved[answer])
		}
	}
	if proved["opposite"] < *programs/100 {
		t.Errorf("opposite conditions were found only %d times, which tests too little", proved["opposite"])
	}
}

func constant(t *testing.T, text string) eval.Var {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	v, more := eval.Constant(expr)
	if diags = diags.Extend(more); diags.HasErrors() {
		t.Fatal(diags)
	}
	return eval.ValueVar(v)
}

// refute looks for a claim that the values contradict. Claims are about valid programs only.
func refute(m *config.Module, in *eval.Instance, proved map[string]int) error {
	instances, err := in.Keys(m.Block("terraform_data.r"))
	valid := err == nil
	var has []string
	for _, key := range instances {
		has = append(has, key.Value().AsString())
	}
	solver, q := keys.New(m), question(m)
	for _, name := range []string{"filtered", "unfiltered", "visited"} {
		n := m.Local(name).Root()
		v, err := in.Value(n.Expr)
		if !valid || err != nil || eval.Why(v) != nil {
			continue
		}
		if name != "visited" {
			q.Unfiltered = name == "unfiltered"
			rel := solver.Compare(q)
			if rel.Subset {
				proved[strongest(rel)]++
			}
			if taken := texts(v); !holds(rel, taken, has) {
				return fmt.Errorf("%s is said to be %s, but takes %q of %q", name, strongest(rel), taken, has)
			}
		}
		if name == "filtered" {
			if err := refuteOpposite(solver, q, texts(v), has, proved); err != nil {
				return err
			}
		}
		if err := refuteKinds(solver, n, v); err != nil {
			return err
		}
	}
	return nil
}

func refuteOpposite(solver *keys.Solver, q keys.Question, taken, has []string, proved map[string]int) error {
	if opposite, ok := solver.Opposite(q.Target, q.Key); !ok || !opposite.Always {
		return nil
	}
	proved["opposite"]++
	if slices.ContainsFunc(taken, func(key string) bool { return slices.Contains(has, key) }) {
		return fmt.Errorf("the conditions are said to be opposites, but the loop takes %q of %q", taken, has)
	}
	return nil
}

func texts(list cty.Value) []string {
	var texts []string
	for _, v := range list.AsValueSlice() {
		switch v.Type() {
		case cty.String:
			texts = append(texts, v.AsString())
		case cty.Number:
			texts = append(texts, v.AsBigFloat().Text('f', -1))
		default:
			texts = append(texts, fmt.Sprint(v.RawEquals(cty.True)))
		}
	}
	return texts
}

func holds(rel keys.Relation, taken, has []string) bool {
	within := func(part, whole []string) bool {
		return !slices.ContainsFunc(part, func(key string) bool { return !slices.Contains(whole, key) })
	}
	return (!rel.Subset || within(taken, has)) && (!rel.Equal || within(has, taken)) && (!rel.SameOrder || slices.Equal(taken, has))
}

func refuteKinds(solver *keys.Solver, n *config.Node, v cty.Value) error {
	if kind := solver.Kind(n); kind != keys.Unknown && kind != kindOf(v.Type()) && v.LengthInt() > 0 {
		return fmt.Errorf("%s is said to be of kind %d, but is %#v", n.Text(), kind, v)
	}
	kinds := []keys.Kind{solver.ElementKind(n)}
	if loop, ok := n.Loop(); ok && loop.Key == nil {
		kinds = append(kinds, solver.Kind(loop.Value))
	}
	for _, element := range v.AsValueSlice() {
		for _, kind := range kinds {
			if kind != keys.Unknown && kind != kindOf(element.Type()) {
				return fmt.Errorf("the elements of %s are said to be of kind %d, but one is %#v", n.Text(), kind, element)
			}
		}
	}
	return nil
}

func kindOf(t cty.Type) keys.Kind {
	switch {
	case t.IsListType() || t.IsTupleType():
		return keys.List
	case t.IsSetType():
		return keys.Set
	case t.IsMapType() || t.IsObjectType():
		return keys.Map
	}
	return map[cty.Type]keys.Kind{cty.String: keys.String, cty.Number: keys.Number, cty.Bool: keys.Bool}[t]
}
