package rekey

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// testUpdate makes test files name the instances by their new keys. What it cannot update surely
// becomes a task, and never refuses the re-key: a test that is out of date fails, and destroys nothing.
type testUpdate struct {
	subject
	pairing *pairing
	change  change
	opts    Options
	fix     *edit.Fix

	locals  []string     // the local values that may have other keys now
	edited  *config.View // the tree with the fix, once a test needs it
	updated []string

	mayEdit bool     // the current file
	tested  []string // the modules for which the current block of that file may count
}

// updateTests completes a fix with its edits of test files, and with what the user must see to.
func updateTests(fix *edit.Fix, s subject, p *pairing, ch change, opts Options) {
	if opts.MayBeTaken {
		fix.Renamed = renamedInstances(p, ch)
	}
	paths := p.deployments.TestFiles()
	if len(paths) == 0 {
		return
	}
	u := &testUpdate{subject: s, pairing: p, change: ch, opts: opts, fix: fix, locals: keyedLocals(s, fix)}
	for _, path := range paths {
		u.file(path)
	}
	if len(u.updated) > 0 {
		fix.Reason = *fix.Reason.With("the keys in %s are updated too", strings.Join(slices.Compact(u.updated), ", "))
	}
	var left []string
	for _, task := range u.fix.ByHand {
		left = append(left, s.Block.Module.Relative(task.Path))
	}
	if len(left) > 0 {
		fix.Reason = *fix.Reason.With("check %s by hand", strings.Join(slices.Compact(left), ", "))
	}
}

// renamedInstances lists the instances that get another key anywhere, as their own module writes them.
func renamedInstances(p *pairing, ch change) (renamed []addrs.Move) {
	for _, address := range ch.addresses() {
		block := addrs.Root.Block(address)
		for _, at := range p.sites {
			for _, each := range at.pairs {
				if each.Old != each.New && each.Old != addrs.NoKey {
					renamed = append(renamed, addrs.Move{From: block.Instance(each.Old), To: block.Instance(each.New)})
				}
			}
		}
	}
	return renamed
}

// keyedLocals lists the locals that the keys pass through or are read in. An assertion can read them too.
func keyedLocals(s subject, fix *edit.Fix) (addresses []string) {
	if s.Counted != nil {
		return nil
	}
	for _, b := range s.Block.Module.OfType("locals") {
		for _, a := range b.Attrs {
			span := a.Span()
			if slices.ContainsFunc(fix.Claims, func(c edit.Claim) bool { return c.Path == span.File.Path && span.Start <= c.Start && c.End <= span.End }) {
				addresses = append(addresses, a.Address())
			}
		}
	}
	return addresses
}

func (u *testUpdate) file(path string) {
	f, err := u.view.TestFile(path)
	if err != nil {
		u.fix.ByHand = append(u.fix.ByHand, edit.Task{Path: path, Line: 1, Message: fmt.Sprintf("this test cannot be read (%v): "+
			"check whether it names instances of %s", config.Cause(err), u.Block.Address())})
		return
	}
	isNamed := slices.ContainsFunc(slices.Concat(u.change.addresses(), u.locals), func(address string) bool { return bytes.Contains(f.Src, []byte(address)) })
	if !isNamed && !u.opts.MayBeTaken {
		return
	}
	blocks, ok := u.view.TestBlocks(f)
	if !ok {
		u.listMentions(f)
		return
	}
	u.mayEdit = !u.view.Tree.IsLinkedTest(path) && (u.opts.MayEdit == nil || u.opts.MayEdit(path))
	runs, tested := u.runsOf(path, blocks), u.testedBy(blocks...)
	for _, b := range blocks {
		served := runs // an override outside any run holds for all
		u.tested = tested
		if b.Type == "run" {
			u.tested = u.testedBy(b)
			served = slices.DeleteFunc(slices.Clone(runs), func(r *testRun) bool { return r.block != b })
		}
		for a := range b.AllAttrs() {
			u.attribute(a, served)
		}
	}
	if u.opts.MayBeTaken {
		u.checkRuns(runs)
	}
}

// listMentions stands in for reading a file that is in JSON, or does not parse.
func (u *testUpdate) listMentions(f *config.File) {
	why := "it does not parse"
	if strings.HasSuffix(f.Name, ".json") {
		why = "JSON files are never edited"
	}
	for _, address := range u.change.addresses() {
		for _, mention := range addrs.Mentions(f.Src, address) {
			u.leave(config.Span{File: f, Start: mention.Offset}, address+" has new keys, and "+why+": check this reference")
		}
	}
}

func (u *testUpdate) leave(at config.Span, message string) {
	u.fix.ByHand = append(u.fix.ByHand, edit.TaskAt(at, message))
}

// replace keeps the number of lines, so that those of the tasks stay right.
func (u *testUpdate) replace(at config.Span, address, text string) {
	switch {
	case text == at.Text():
	case !u.mayEdit:
		u.leave(at, address+" has new keys, and this run may not edit the file: write "+text)
	case strings.Contains(at.Text()+text, "\n"):
		u.leave(at, address+" has new keys: write "+text)
	default:
		u.fix.Replace(at, text)
		u.updated = append(u.updated, u.Block.Module.Relative(at.File.Path))
	}
}

// editedView is nil if the edits cannot be made, which the run then reports.
func (u *testUpdate) editedView() *config.View {
	if u.edited == nil {
		changes, err := edit.Apply(u.fix.Edits)
		if err != nil {
			return nil
		}
		files := map[string][]byte{}
		for _, c := range changes {
			files[c.Path] = c.New
		}
		u.edited = u.view.With(files)
	}
	return u.edited
}
