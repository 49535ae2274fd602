package rekey

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
)

// manyMoves is where planning, which is quadratic in the number of moved blocks, gets slow.
const manyMoves = 1000

type job struct {
	Request
	Options
	view   *config.View
	module *config.Module

	deployments []*deployment
	sites       []oldSite
	perRoot     bool          // the keys depend on an input
	unknown     *eval.Failure // why only state can tell some old key
	disagrees   bool          // state has another old key than the values give
	histories   map[*config.Module]*history
}

// Fix makes the re-key, or says why not.
func Fix(view *config.View, r Request, opts Options) edit.Fix {
	j := &job{Request: r, Options: opts, view: view, module: r.Block.Module, histories: map[*config.Module]*history{}}
	fix, err := j.run()
	if err != nil {
		return edit.Refuse(err.Error())
	}
	return fix
}

func (j *job) run() (edit.Fix, error) {
	for _, o := range j.Origins {
		if whole, mixed := o.whole(); mixed || !whole.IsClosed() {
			return edit.Fix{}, refusef("the keys at %s are merged with others inside a loop; move this loop to a local of its own first", place(o.Node))
		}
	}
	if err := j.findSites(); err != nil {
		return edit.Fix{}, err
	}
	if problem := j.module.Validate(); problem != nil {
		return edit.Fix{}, refusef("%s cannot be read; mend it first", j.relative(problem.Path))
	}
	var first, undecided error
	for _, c := range j.candidates() {
		if c.Key == "" || undecided != nil && !c.isName {
			continue
		}
		if j.needsInput(c) {
			if !c.isName && !c.chosen && c.Key != j.element() {
				continue
			}
			fix, err := j.attemptPerRoot(c)
			if err == nil {
				return fix, nil
			}
			undecided = cmp.Or(undecided, fmt.Errorf("`%s` cannot be the key: %w", c.Key, err))
			continue
		}
		fix, err := j.attempt(c)
		if _, next := errors.AsType[unfit](err); !next {
			return fix, err
		}
		if first == nil {
			first = fmt.Errorf("`%s` cannot be the key: %w", c.Key, err)
		}
	}
	if first = cmp.Or(undecided, first); first == nil {
		first = errors.New("nothing in the elements tells them apart")
	}
	return edit.Fix{}, refusef("%v; choose an identity with --key '%s=EXPR', in terms of %s", first, j.Block.Address(), j.variables())
}

func (j *job) attempt(c Candidate) (edit.Fix, error) {
	fix := edit.NewFix(edit.Rekey, "")
	if _, err := parse(c.Key); err != nil {
		return fix, err
	}
	p, err := j.pair(c)
	if err != nil {
		return fix, err
	}
	members, err := j.edit(&fix, p)
	if err != nil || fix.Class == edit.None {
		return fix, err
	}
	all, err := j.trial(&fix, p, members)
	if err != nil {
		return fix, err
	}
	most, err := j.writeMoves(&fix, all)
	if err != nil {
		return fix, err
	}
	fix.Reason, err = j.reason(&fix, c, members, most)
	return fix, err
}

func (j *job) edit(fix *edit.Fix, p *pairing) ([]member, error) {
	// State first: it can add old keys, which literals and order depend on.
	var members []member
	editor := j.editCounted
	if j.Counted == nil {
		editor, members = j.editKeyed, followKeys(j.Origins, true, nil).members
	} else {
		members = j.Counted.members()
	}
	if err := j.checkState(p, members); err != nil {
		return nil, err
	}
	members, err := editor(fix, p)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		if m.block.Overridden {
			return nil, refusef("an override file changes %s, and what it hides would keep the old keys; merge the two first", m.block.Address())
		}
		fix.Claim(m.block.Span())
	}
	if len(fix.Triggers) > 0 {
		if err := j.checkDeferredReads(members); err != nil {
			return nil, err
		}
	}
	return members, j.renameImports(fix, p, members)
}

func (j *job) reason(fix *edit.Fix, c Candidate, members []member, most int) (string, error) {
	var parts []string
	if j.perRoot && !j.NoState && !slices.ContainsFunc(j.sites, func(s oldSite) bool { return s.hasInputs() }) {
		parts = append(parts, "the old keys come from variable defaults alone, so check that no deployment sets other values")
	}
	var blocks []string
	for _, m := range members {
		blocks = append(blocks, m.block.Address())
	}
	parts = append(parts, fmt.Sprintf("key %s by `%s`, %s", strings.Join(blocks, ", "), c.Key, j.coverage(fix)))
	if j.perRoot && !j.NoState && slices.ContainsFunc(j.deployments, func(d *deployment) bool { return len(d.calls) > 0 }) {
		parts = append(parts, "callers outside this tree are not covered")
	}
	if j.disagrees {
		parts = append(parts, "the state has other old keys than the values in sight give, and the moves cover both, "+
			"so a replacement that is pending now becomes an update")
	}
	minor, feature := 1, "moved blocks need"
	if len(fix.Triggers) > 0 {
		minor, feature, parts = 4, "a terraform_data trigger needs (--on-change update needs none)", append(parts, triggerLimits)
	} else if j.Replaces && j.Update && !c.Tracks {
		parts = append(parts, "an edit now updates the object in place")
	}
	if most > manyMoves {
		parts = append(parts, fmt.Sprintf("warning: more than 1,000 moves (%d) make every plan slow, so remove them once they are applied everywhere", most))
	}
	if most > 0 || len(fix.Triggers) > 0 {
		caution, err := j.checkVersion(minor, feature)
		if err != nil {
			return "", err
		}
		parts = append(parts, caution)
	}
	return strings.TrimSuffix(strings.Join(parts, "; "), "; "), nil
}

func (j *job) coverage(fix *edit.Fix) string {
	switch {
	case j.NoState:
		return "with no moves, as nothing is deployed"
	case !slices.ContainsFunc(fix.Migrations, func(m edit.Migration) bool { return len(m.Moves) > 0 }):
		return "which needs no moves"
	case !j.perRoot:
		return "with moves that hold in every environment"
	}
	var names []string
	for _, s := range j.sites {
		if !slices.Contains(names, s.deployment.name) {
			names = append(names, s.deployment.name)
		}
	}
	return "with moves for " + strings.Join(names, ", ")
}
