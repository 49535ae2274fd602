package missing

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// sampler lists both versions of a module under the choices for what is not known offline.
type sampler struct {
	*root
	dir      string
	inputs   deploy.Compared
	defaults eval.Defaults

	worlds   []*world // no two with the same instances
	switches []string // that have had a say
}

func (r *root) sample(dir string, inputs deploy.Compared, defaults eval.Defaults) *sampler {
	s := &sampler{root: r, dir: dir, inputs: inputs, defaults: defaults}
	for _, switches := range []eval.Switches{eval.AllOn, eval.AllOff} {
		for guesses := eval.NewGuesses(); guesses != nil; guesses = guesses.Next() {
			s.add(eval.Sample{Switches: switches}, guesses)
		}
		if s.switches == nil {
			break
		}
	}
	return s
}

// maxFlips is how many switches are tried one by one.
const maxFlips = 40

// addFlips turns each switch the other way by itself, and returns the new worlds. Which element has
// an index can depend on that: compact([var.x ? "x" : "", var.y ? "y" : ""]).
func (s *sampler) addFlips() []*world {
	known := len(s.worlds)
	for _, id := range slices.Clone(s.switches[:min(len(s.switches), maxFlips)]) {
		for _, switches := range []eval.Switches{eval.AllOn, eval.AllOff} {
			s.add(eval.Sample{Switches: switches, Flipped: id}, eval.NewGuesses())
		}
	}
	return s.worlds[known:]
}

func (s *sampler) add(sample eval.Sample, guesses *eval.Guesses) {
	w := s.list(sample, guesses)
	for _, id := range slices.Concat(w.before.Switches(), w.after.Switches()) {
		if !slices.Contains(s.switches, id) {
			s.switches = append(s.switches, id)
		}
	}
	isRepeat := slices.ContainsFunc(s.worlds, func(other *world) bool {
		return other.before.Declared.Equal(w.before.Declared) && other.after.Declared.Equal(w.after.Declared) && sample.Flipped == ""
	})
	if !isRepeat {
		s.worlds = append(s.worlds, w)
	}
}

func (s *sampler) list(sample eval.Sample, guesses *eval.Guesses) *world {
	w := &world{name: s.inputs.Name, reads: &eval.Reads{}}
	sample.Defaults = s.defaults
	list := func(view *config.View, inputs eval.Inputs) *plan.Inventory {
		inputs.Sample, inputs.Reads = &sample, w.reads
		return plan.List(view, view.Module(s.dir), inputs, guesses, func(b *config.Block) bool { return s.spread.concerns(view, b) })
	}
	w.after, w.before = list(s.after, s.inputs.After), list(s.before, s.inputs.Before)
	w.hasGuessed = guesses.HasGuessed()
	return w
}

// alone gives a module symbols for its variables. But a switch that only one version has keeps its
// default: no user has set a new one.
func (r *root) alone(dir, name string) deploy.Compared {
	before, after := r.before.Module(dir), r.after.Module(dir)
	return deploy.Compared{Name: name, Before: eval.Inputs{Vars: scalarDefaults(before, after)}, After: eval.Inputs{Vars: scalarDefaults(after, before)}}
}

func scalarDefaults(m, other *config.Module) eval.Vars {
	vars := eval.Vars{}
	for _, b := range m.OfType("variable") {
		if a := b.Attr("default"); a != nil && other.Block(b.Address()) == nil {
			if v, diags := eval.Constant(a.Root().Expr); diags == nil && (v.IsNull() || v.Type().IsPrimitiveType()) {
				vars[b.Name()] = eval.ValueVar(v)
			}
		}
	}
	return vars
}

// filled is a module by itself, with an instance for every block.
func (r *root) filled(dir, name string) *world {
	s := &sampler{root: r, dir: dir, inputs: r.alone(dir, name), defaults: eval.NoDefaults}
	return s.list(eval.Sample{Switches: eval.AllOn, FillsBlocks: true}, eval.NewGuesses())
}
