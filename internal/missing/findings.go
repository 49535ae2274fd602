package missing

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

// filter reports whether an address of a root's present version is one to report on.
type filter func(r *root, address addrs.Instance) bool

func everything(*root, addrs.Instance) bool { return true }

func newFinding(at config.Span, address string, fix edit.Fix, format string, args ...any) Finding {
	site := patterns.Site{Rule: patterns.MissingMove, Severity: edit.Warning, At: at, Address: address, Message: fmt.Sprintf(format, args...)}
	f := Finding{site.Finding(fix), at}
	f.Variant = string(fix.Class) + " " + string(fix.Reason.Code)
	return f
}

// placeOf is the for_each or count that gives a block the keys of an address, or else its header.
func placeOf(b *config.Block, key addrs.Key) config.Span {
	for _, name := range []string{"for_each", "count"} {
		if a := b.Attr(name); a != nil && key != addrs.NoKey {
			return a.Span()
		}
	}
	return b.Header()
}

// report gives a finding for each cause, and for the look-alikes of each block.
func report(roots []*root, wanted filter) (findings []Finding) {
	for _, c := range causesOf(statementsOf(roots, wanted)) {
		findings = append(findings, c.finding())
	}
	return append(findings, reportLookAlikes(roots, wanted)...)
}

func statementsOf(roots []*root, wanted filter) (statements []*statement) {
	for _, r := range roots {
		for _, s := range r.statements {
			if wanted(r, s.To) {
				statements = append(statements, s)
			}
		}
	}
	return statements
}

// distinct leaves out each statement that is the same block as an earlier one.
func (c *cause) distinct() (statements []*statement) {
	seen := map[block]bool{}
	for _, s := range c.statements {
		if b := s.block(); !seen[b] {
			seen[b], statements = true, append(statements, s)
		}
	}
	return statements
}

func (c *cause) finding() Finding {
	statements := c.distinct()
	s := statements[0]
	move := relative(s.Move, s.depth)
	what := fmt.Sprintf("%s is now %s", shown(move.From), shown(move.To))
	if s.hasMadeUpKey() && move.From.WithoutKeys() == move.To.WithoutKeys() {
		what = fmt.Sprintf("the instances of %s have other keys now", move.To.WithoutKeys())
	} else if len(statements) > 1 {
		what += fmt.Sprintf(" (one of %d such moves)", len(statements))
	}
	fix := edit.NewFix(c.class, c.reason(statements))
	if c.class == edit.None && s.signs != nil {
		fix.Deployments, fix.Settings = s.signs.Rows(s.home), s.deployment.Settings(s.signs)
	}
	c.write(&fix)
	b := s.destination()
	f := newFinding(placeOf(b, move.To.Steps()[0].Key), b.Address(), fix, "%s, and no moved block says so", what)
	f.Notes = []string{"the next apply destroys the object at the old address, and creates a new one"}
	for _, d := range c.replaced() {
		f.Notes = append(f.Notes, fmt.Sprintf("the moved block at %s does not make this move: %s", reason.AtPath(d.block.Attr("to").Root()), d.why))
	}
	return f
}

// shown is an address with [...] for each key that is not known offline.
func shown(address addrs.Instance) string {
	var steps []string
	for _, step := range address.Steps() {
		if step.Key == addrs.ComputedKey || eval.HoldsSymbol(step.Key.Text()) {
			steps = append(steps, step.Name+"[...]")
		} else {
			steps = append(steps, step.Name+step.Key.String())
		}
	}
	return strings.Join(steps, ".")
}

// maxListed is how many names a message gives.
const maxListed = 5

func listed(names []string) string {
	if len(names) > maxListed {
		names = append(slices.Clip(names[:maxListed]), fmt.Sprintf("%d more", len(names)-maxListed))
	}
	return strings.Join(names, ", ")
}

func (c *cause) reason(statements []*statement) *reason.Reason {
	first := statements[0]
	if first.refusal != nil {
		return first.refusal
	}
	blocks := "a moved block"
	if len(statements) > 1 {
		blocks = fmt.Sprintf("%d moved blocks", len(statements))
	}
	what := reason.New(reason.AddMoves, "add %s", blocks)
	if dead := c.replaced(); dead != nil {
		what = reason.New(reason.AddMoves, "replace the moved block at %s with %s", reason.AtPath(dead[0].block.Attr("to").Root()), strings.Replace(blocks, "a moved block", "a correct one", 1))
	}
	if slices.ContainsFunc(c.statements, (*statement).restsOnGuessedValue) {
		what = what.With("this is a guess, since the instances depend on a value that is not in the files (pass --var, --workspace or --state)")
	} else if first.isSolved() {
		what = what.With("this is a guess, since the new keys cannot be computed from the files, and are taken from the names of the objects")
	} else if changes := c.changes(); c.class == edit.Unsafe && changes == nil {
		what = what.With("this is a guess, since the arguments do not show that these are the same objects")
	} else if c.class == edit.Unsafe {
		what = what.With("this is a guess, since arguments have changed too: %s", listed(changes))
	} else if changes != nil {
		what = what.With("arguments have changed too: %s", listed(changes))
	}
	if environments := c.environments(); environments != nil {
		what = what.With("these moves are for %s: an environment with other values needs its own", listed(environments))
	}
	if first.caution != "" {
		what = what.With("%s", first.caution)
	}
	return what
}

// changes names the arguments that differ, and never their values. The guesses come first.
func (c *cause) changes() (changes []string) {
	for _, guesses := range []bool{true, false} {
		for _, s := range c.statements {
			for _, p := range s.pairs {
				if p.Changed == nil || p.IsGuess != guesses || len(changes) > 10*maxListed {
					continue
				}
				to := relative(addrs.Move{From: p.To, To: p.To}, s.depth).To
				if change := strings.Join(p.Changed, " and ") + " of " + shown(to); !slices.Contains(changes, change) {
					changes = append(changes, change)
				}
			}
		}
	}
	return changes
}

// environments lists those from whose values the keys come.
func (c *cause) environments() (names []string) {
	for _, s := range c.statements {
		for _, p := range s.pairs {
			if !s.isGeneral && len(keysIn(s.Move)) > 0 && !slices.Contains(names, p.world.name) {
				names = append(names, p.world.name)
			}
		}
	}
	return names
}
