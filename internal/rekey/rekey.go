// Package rekey is the one mechanism that changes instance keys. A rule supplies candidates for
// the new key. This package chooses one and edits the code; it asks deploy for the environments,
// and moves for the moved blocks. docs/architecture.md follows one re-key through the steps.
package rekey

import (
	"cmp"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
)

// Options are the user's evidence and choices.
type Options struct {
	Environments *deploy.Finder
	// Update lets an edit update an object in place, where its old key would have replaced it.
	Update bool
	// NoState says that nothing is deployed, so no moves are needed.
	NoState bool
	// NoMoves says that the old keys are not the deployed ones, and that the caller adds the moves.
	NoMoves bool
	// NoProtect says that every deployment is known, so none needs protecting.
	NoProtect bool
	// Script allows moves that only terraform state mv can make.
	Script bool
	// Publish says that a module with no deployment in the tree has users, who write their own moves.
	Publish bool
	// Key returns the identity that the user chose for a block, or "".
	Key func(*config.Block) string
	// ListKeys asks for the other candidates of a re-key that works, for the user to pick from.
	ListKeys bool
	// Writable reports whether the run may change a module's directory.
	Writable func(dir string) bool
	// Checker compares the offline plans of a module.
	Checker func(*config.Module) *plan.Checker
	// MayEdit reports whether the run may change a test file. If it is nil, it may.
	MayEdit func(path string) bool
	// MayBeTaken says that the run can take a re-key, and so needs all that one leaves to do by hand.
	MayBeTaken bool
}

// Fix makes the re-key, or says why not.
func Fix(view *config.View, r Request, opts Options) edit.Fix {
	s, refusal := newSubject(view, r)
	if refusal != nil {
		return edit.Refuse(refusal)
	}
	old, refusal := findOldKeys(s, opts)
	if opts.Publish && !opts.NoState && old.isPublished() {
		opts.NoState, s.isPublished = true, true
		old, refusal = findOldKeys(s, opts)
	}
	if refusal != nil && refusal.Code == reason.LooksPublished && opts.Publish {
		refusal = refusal.With("--publish does not apply: the module or a caller has a provider, a backend or variable values, like a root module").
			Then("describe each environment (--var-file, --workspace, --live or .tf-fixkeys.hcl), or pass --no-state if nothing is deployed")
	}
	if refusal != nil {
		return old.refuse(r.Block.Module, refusal)
	}
	if problem := r.Block.Module.ValidateLoaded(); problem != nil {
		return edit.Refuse(reason.New(reason.UnreadableFile, "%s cannot be read", r.Block.Module.Relative(problem.Path)).
			Then("correct that file, then run tf-fixkeys again"))
	}
	return chooseKey(s, old, opts)
}

// attempt tries one candidate with moved blocks alone, and then with scripts if those may be written.
func attempt(s subject, old oldKeys, c Candidate, needsInput bool, opts Options) (edit.Fix, *reason.Reason) {
	fix, refusal := runSteps(s, old, c, needsInput, opts)
	if refusal != nil && refusal.Code == reason.EnvironmentsConflict && opts.Script {
		s.isScripted = true
		return runSteps(s, old, c, needsInput, opts)
	}
	return fix, refusal
}

// runSteps takes one candidate through every step.
func runSteps(s subject, old oldKeys, c Candidate, needsInput bool, opts Options) (none edit.Fix, refusal *reason.Reason) {
	if needsInput {
		if old, refusal = findDeployedKeys(s, old.deployments, c, opts); refusal != nil {
			return none, refusal
		}
	}
	p, refusal := pairKeys(s, old, c)
	if refusal != nil {
		return none, refusal
	}
	// State comes before the edits: it can add old keys, which the edits of literal keys depend on.
	existing := readExistingMoves(s.Block.Module, old.deployments, s.inner...)
	if refusal := checkDeployed(s, p, existing, opts); refusal != nil {
		return none, refusal
	}

	ch, refusal := editCode(s, p, opts)
	if refusal != nil {
		return none, refusal
	}
	outcomes, refusal := tryEdits(s, p, ch)
	if refusal != nil {
		return none, refusal
	}
	// A guard lists the keys that the trial gave, and is then tried too.
	if ch.guards = addGuards(s, p, ch, outcomes); len(ch.guards) > 0 {
		if _, refusal := tryEdits(s, p, ch); refusal != nil {
			return none, refusal
		}
	}
	plan, refusal := planMoves(outcomes, p, ch, existing, opts)
	if refusal != nil {
		return none, refusal
	}
	if refusal := orderMoves(s.view, ch.fix, plan, p.deployments); refusal != nil {
		return none, refusal
	}
	what, refusal := describe(s, p, ch, plan, opts)
	if refusal != nil {
		return none, refusal
	}
	fix := plan.addTo(*ch.fix, s.Block)
	fix.Reason, fix.Rekeyed = *what, ch.allAddresses()
	if refusal := opts.Checker(s.Block.Module).Check(&fix, intent(s, p, ch, opts)); refusal != nil {
		return none, refusal
	}
	if c.evidence == guessed {
		fix.Class = edit.Unsafe
	}
	fix.Upgrade = upgradeOf(s, p, opts)
	updateTests(&fix, s, p, ch, opts)
	if !opts.NoState {
		fix.Deployments = p.covered(true)
	}
	return fix, nil
}

// checkDeployed refuses unless the old keys agree with the states and with the last commit.
func checkDeployed(s subject, p *pairing, existing existingMoves, opts Options) *reason.Reason {
	if opts.NoMoves {
		return nil
	}
	held := findHeldKeys(s, p, existing)
	if !opts.NoState {
		p.addKeysFromState(held)
	}
	if refusal := checkState(p, held, existing, opts); refusal != nil {
		return refusal
	}
	return checkCommitted(s, p, existing, opts)
}

// change is the edits of the code, and the blocks that get new keys by them.
type change struct {
	fix     *edit.Fix
	members []member
	inner   []innerBlock
	inputs  []*config.Attr // the arguments of calls that get the new keys

	protected bool     // a plan that gets no moves must stop
	scripted  bool     // some moves are left to scripts
	guards    []string // the resources that see to that for module calls
}

func (ch change) addresses() (addresses []string) {
	for _, m := range ch.members {
		addresses = append(addresses, m.block.Address())
	}
	return addresses
}

// allAddresses also has those in called modules.
func (ch change) allAddresses() []string {
	addresses := ch.addresses()
	for _, b := range ch.inner {
		addresses = append(addresses, b.address().String())
	}
	return addresses
}

func editCode(s subject, p *pairing, opts Options) (ch change, refusal *reason.Reason) {
	ch.fix, ch.protected, ch.scripted = &edit.Fix{Class: edit.Rekey}, s.isScripted || needsProtection(s, p, opts), s.isScripted
	if s.Counted != nil {
		ch.members, refusal = s.members, editCounted(ch.fix, s.Counted, p)
	} else {
		p.trigger = s.Content.without(s.Rest, p.candidate.Key)
		needsTrigger := s.Replaces && !opts.Update && !p.candidate.Tracks && !p.trigger.isEmpty()
		var reached reach
		reached, refusal = editKeyed(ch.fix, s, p, needsTrigger)
		ch.members, ch.inner, ch.inputs = reached.members, reached.inner, reached.inputs
		refusal = cmp.Or(refusal, checkInner(p, ch, needsTrigger))
	}
	if refusal != nil {
		return ch, refusal
	}
	for _, m := range ch.members {
		if m.block.Overridden {
			return ch, reason.New(reason.OverriddenBlock, "an override file changes %s", m.block.Address()).
				With("the code that it overrides would keep the old keys").
				Then("merge the override into the block, then run tf-fixkeys again")
		}
		ch.fix.Claim(m.block.Span())
	}
	refusal = renameImports(s, ch, p)
	if refusal == nil && ch.fix.Class != edit.None {
		refusal = editLifecycles(ch)
	}
	if refusal == nil && ch.protected {
		refusal = protectInner(s, ch, opts)
	}
	if refusal == nil && ch.scripted {
		refusal = protectInsideCalls(s.view, ch, opts)
	}
	if refusal == nil && ch.fix.Class == edit.None {
		return ch, &ch.fix.Reason // an edit fell in a JSON file
	}
	return ch, refusal
}

// editAndAskForMoves is the way forward where the code cannot be rewritten, but the moves can be worked out.
const editAndAskForMoves = "change the keys by hand, then run tf-fixkeys --rekey --since HEAD to write the moved blocks"
