package missing

import (
	"cmp"
	"fmt"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// blockAt finds the block that one step of an address names, or nil.
func (r *root) blockAt(step addrs.Instance) *config.Block {
	m := r.module()
	for _, call := range step.Module.Calls() {
		if m.Block(call.Name) == nil {
			return nil
		}
		if m = r.after.Callee(m.Block(call.Name)); m == nil {
			return nil
		}
	}
	return m.Block(step.Name)
}

// reportShifts gives a finding for each block whose instances have taken each other's keys. Blocks
// that are re-keyed together have one.
func reportShifts(snapshot *config.Snapshot, roots []*root, opts Options) (findings []Finding) {
	isDone := map[Block]bool{}
	for _, r := range roots {
		for _, w := range r.worlds {
			for _, shift := range w.shifts {
				b := r.blockAt(shift.To)
				if b == nil || isDone[Block{b.Module.Dir, b.Address()}] {
					continue
				}
				fix := fixShift(snapshot, roots, r, b, opts)
				for _, address := range append(fix.Rekeyed, b.Address()) {
					isDone[Block{b.Module.Dir, address}] = true
				}
				if b.Module.IsInstalled() {
					b = r.module().Block(shift.To.Steps()[0].Name)
				}
				f := newFinding(placeOf(b, shift.To.Key), b.Address(), fix, "the object at %s is now at %s, as the keys have shifted", shift.From, shift.To)
				f.Notes = []string{"the next apply changes or replaces each object whose key now belongs to another element"}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// fixShift gives the block keys that are no positions, and then compares again: the moves lead from
// the earlier positions to those keys.
func fixShift(snapshot *config.Snapshot, unedited []*root, r *root, b *config.Block, opts Options) edit.Fix {
	const byHand = "put each element back at its old position, or move the instances with terraform state mv"
	fix, isOffered := opts.Rekey(r.after, b)
	if !isOffered || b.Module.IsInstalled() {
		return edit.Refuse(reason.New(reason.KeysShifted, "the old keys are still in use, so Terraform rejects a move from them").Then(byHand))
	}
	if refusal := opts.Finder.Deployments(r.after, b.Module).CheckGivenStates(); r.before == nil && refusal != nil {
		return edit.Refuse(refusal)
	}
	changes, err := edit.Apply(fix.Edits)
	if fix.Class == edit.None || err != nil {
		why := needsNames(b).With("%s", fix.Reason.Summary)
		why.Details = append(why.Details, fix.Reason.Details...)
		return edit.Refuse(why.Then("%s", cmp.Or(fix.Reason.Next, byHand)))
	}
	files := map[string][]byte{}
	for _, c := range changes {
		files[c.Path] = c.New
	}
	isRekeyed := func(r *root, address addrs.Instance) bool {
		return slices.ContainsFunc(address.Steps(), func(step addrs.Instance) bool {
			found := r.blockAt(step)
			return found != nil && found.Module.Dir == b.Module.Dir && slices.Contains(fix.Rekeyed, step.Name)
		})
	}
	all := compareRoots(snapshot.With(files), []string{b.Module.Dir}, opts, func(r *root) *root { return r })
	roots := slices.DeleteFunc(slices.Clone(all), (*root).isQuiet)
	place(roots, opts)
	for _, f := range report(roots, isRekeyed) {
		if f.Fix.Class == edit.None {
			return edit.Refuse(f.Fix.Reason.With("this comes up when %s is keyed by name, which the moves need", b.Address()))
		}
		addMoves(&fix, f.Fix)
	}
	// These moves and any others in the same roots must be worked out one after the other.
	for _, s := range statementsOf(slices.Concat(unedited, roots), everything) {
		destination := r.after.Module(s.home.Dir).Block(s.destination().Address())
		if destination != nil && slices.ContainsFunc(all, func(edited *root) bool { return edited.Dir == s.root.Dir }) {
			fix.Claim(destination.Header())
		}
	}
	// An argument may read another block by position, and so get what was another object's.
	moved := &cause{statements: statementsOf(roots, isRekeyed)}
	if changes := moved.changes(); changes != nil {
		fix.Class, fix.Reason = edit.Unsafe, *fix.Reason.With("check the plan, since arguments change too: %s", listed(changes))
	}
	for _, edited := range all {
		if lost := edited.findLost(unedited, b.Module.Dir, fix.Rekeyed); lost != "" {
			return edit.Refuse(needsNames(b).With("%s", lost).Then(byHand))
		}
	}
	if fix.Reason.Code = reason.AddMoves; fix.Deployments != nil {
		fix.Reason = *fix.Reason.With("no prevent_destroy is added, so an environment that is not listed would lose these objects")
	}
	return fix
}

// addMoves joins two fixes. The second was made for files with the edits of the first, which leave moved.tf alone.
func addMoves(fix *edit.Fix, added edit.Fix) {
	if added.Class == edit.Unsafe {
		fix.Class, fix.Reason = edit.Unsafe, *fix.Reason.With("%s", added.Reason.Details[0])
	}
	fix.Edits = append(fix.Edits, added.Edits...)
	fix.Migrations, fix.MovedBlocks = append(fix.Migrations, added.Migrations...), append(fix.MovedBlocks, added.MovedBlocks...)
}

// findLost says which object of some re-keyed blocks gets no move, or is "". Only one that the user's
// own edit removes needs none: its element has left a list that has shifted, or that is shorter now.
func (r *root) findLost(unedited []*root, dir string, rekeyed []string) string {
	if r.existing == nil && r.skipped != nil {
		return r.module().Relative(r.Dir) + " cannot be compared"
	}
	added := moves.NewFollower(nil)
	for _, s := range r.statements {
		added.Add(moves.Statement{Move: s.Move})
	}
	for _, w := range r.worlds {
		leaves, hasShifted := shiftsIn(unedited, r.Dir, w.name)
		spare := map[addrs.Block]map[addrs.Key]bool{}
		for _, o := range w.gone {
			settled := w.settled[o.Address]
			if end, _ := added.Follow(settled); w.isExtra || w.after.Declared.Has(end) {
				continue
			}
			for _, step := range settled.Steps() {
				end, _ := added.Follow(step)
				if b := r.blockAt(step); b == nil || b.Module.Dir != dir || !slices.Contains(rekeyed, step.Name) || w.after.Declared.Has(end) {
					continue
				}
				isStillThere := func(name string) bool { return w.after.Declared.Has(end.Instance(addrs.StringKey(name))) }
				if hasShifted[step.Block] && !leaves[step] && !slices.ContainsFunc(w.before.ElementAt(step).Names, isStillThere) {
					continue
				}
				if spare[step.Block] == nil {
					spare[step.Block] = map[addrs.Key]bool{}
				}
				spare[step.Block][step.Key] = true
				if leaves[step] || len(spare[step.Block]) > w.before.Declared.Count(step.Block)-w.after.Declared.Count(step.Block) {
					return fmt.Sprintf("%s would be destroyed in %s", shown(settled), w.name)
				}
			}
		}
	}
	return ""
}

// shiftsIn gives the instances that objects leave, and their blocks, in one environment of a root.
func shiftsIn(roots []*root, dir, environment string) (leaves map[addrs.Instance]bool, blocks map[addrs.Block]bool) {
	leaves, blocks = map[addrs.Instance]bool{}, map[addrs.Block]bool{}
	for _, r := range roots {
		for _, w := range r.worlds {
			for _, shift := range w.shifts {
				if r.Dir == dir && w.name == environment {
					leaves[shift.From], blocks[shift.From.Block] = true, true
				}
			}
		}
	}
	return leaves, blocks
}

// needsNames starts the refusal for shifted instances whose block cannot be given other keys.
func needsNames(b *config.Block) *reason.Reason {
	return reason.New(reason.KeysShifted, "moving these objects needs names as the keys of %s, and that fix is refused", b.Address())
}
