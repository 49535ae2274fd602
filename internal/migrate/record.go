package migrate

import (
	"bytes"
	"cmp"
	"slices"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// record follows one finding through the rounds. Pending trees share it, so it is changed only through change.
type record struct {
	finding  edit.Finding // placed in the files as they were before the run, with the latest fix
	offer    *offer       // nil once the finding is gone
	fix      digest
	earliest []edit.Edit    // the first form of the fix, which is likeliest to fit the original files
	refusal  *reason.Reason // why the fix was given up
	repeat   int            // how many rounds have already made such a fix here

	taken      bool     // its own fix was made
	made       edit.Fix // that fix, or the ignore comment that took its place
	raised     bool     // it came up only after some fixes
	passed     bool     // the user said no
	suppressed bool     // by a comment that this run added
	restsOn    []string // the files whose changes made it go
}

// findingID is what tells findings apart.
type findingID struct {
	rule, path, address, variant string
	line, column                 int
}

func idOf(f edit.Finding) findingID {
	return findingID{f.Rule, f.Path, f.Address, f.Variant, f.Line, f.Column}
}

func inOrder(a, b *edit.Finding) int {
	if order := cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Variant, b.Variant),
		cmp.Compare(a.EndLine, b.EndLine), cmp.Compare(a.EndColumn, b.EndColumn))
}

// change gives the pending tree its own copy of a record.
func (d *pendingTree) change(i int) *record {
	rec := *d.records[i]
	d.records[i] = &rec
	return &rec
}

// track matches the current findings with the records, and returns the open ones that are gone.
func (d *pendingTree) track(offers []*offer) (gone []int) {
	unchanged := map[*offer]int{}
	for i, rec := range d.records {
		unchanged[rec.offer] = i
	}
	matched := make([]bool, len(d.records))
	var arrivals []*arrival
	positions := newPositionMap(d.files)
	for _, o := range offers {
		if i, ok := unchanged[o]; ok {
			matched[i] = true
		} else {
			arrivals = append(arrivals, &arrival{offer: o, finding: positions.finding(o.Finding), record: -1})
		}
	}
	d.match(arrivals, matched)
	for _, a := range arrivals {
		if a.record < 0 {
			a.record = len(d.records)
			d.records = append(d.records, &record{finding: a.finding, raised: len(d.files) > 0})
		}
		d.change(a.record).renew(a)
	}
	for i, ok := range matched {
		if !ok && d.records[i].offer != nil {
			gone = append(gone, i)
		}
	}
	return gone
}

// arrival is a finding of a new analysis.
type arrival struct {
	offer   *offer
	finding edit.Finding
	record  int
}

// match pairs by position. A finding in text that a fix has copied is placed on all that the fix
// replaced, and pairs with a record anywhere in that.
func (d *pendingTree) match(arrivals []*arrival, matched []bool) {
	exact, near := map[findingID][]int{}, map[findingID][]int{}
	for i, rec := range d.records {
		if f := rec.finding; !matched[i] && !rec.taken && !rec.suppressed {
			inFile := findingID{rule: f.Rule, path: f.Path}
			exact[idOf(f)], near[inFile] = append(exact[idOf(f)], i), append(near[inFile], i)
		}
	}
	for _, a := range arrivals {
		if waiting := exact[idOf(a.finding)]; len(waiting) > 0 {
			a.record, matched[waiting[0]], exact[idOf(a.finding)] = waiting[0], true, waiting[1:]
		}
	}
	for key, records := range near {
		near[key] = slices.DeleteFunc(records, func(i int) bool { return matched[i] })
		slices.SortStableFunc(near[key], func(a, b int) int { return d.records[a].finding.Start - d.records[b].finding.Start })
	}
	for _, a := range arrivals {
		records := near[findingID{rule: a.finding.Rule, path: a.finding.Path}]
		at, _ := slices.BinarySearchFunc(records, a.finding.Start, func(i, start int) int { return d.records[i].finding.Start - start })
		for ; a.record < 0 && at < len(records) && d.records[records[at]].finding.Start < a.finding.End; at++ {
			if !matched[records[at]] {
				a.record, matched[records[at]] = records[at], true
			}
		}
	}
}

func (rec *record) renew(a *arrival) {
	if rec.earliest == nil || rec.finding.Fix.Class != a.finding.Fix.Class {
		rec.earliest = a.finding.Fix.Edits
	}
	at := rec.finding.Location
	rec.finding, rec.offer, rec.restsOn = a.finding, a.offer, nil
	rec.finding.Location = at
	if rec.refusal != nil {
		rec.finding.Fix = edit.Refuse(rec.refusal)
	}
	rec.fix = digestOfFix(rec.finding.Fix)
}

// findings is what the run reports, given the changed files that it kept.
func (d *pendingTree) findings(kept map[string]bool, written bool) []edit.Finding {
	var findings []edit.Finding
	for _, rec := range d.records {
		settled := rec.offer == nil && !slices.ContainsFunc(rec.restsOn, func(path string) bool { return !kept[path] })
		if settled && rec.suppressed {
			continue
		}
		f := rec.finding
		f.Selected, f.Applied = settled, settled && written
		if f.Fix.Class != edit.None {
			f.Fix.Edits = rec.earliest
		}
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b edit.Finding) int { return inOrder(&a, &b) })
	return findings
}

// previews gives what a finding's fix alone does, and whether that is to the files as they were.
func (d *pendingTree) previews() func(edit.Finding) (changes []edit.Change, original bool) {
	var previewer edit.Previewer
	return func(f edit.Finding) ([]edit.Change, bool) {
		changes, _ := previewer.Patch(f.Fix.Edits) // a fix that cannot be made shows no change
		return changes, !slices.ContainsFunc(f.Fix.Edits, func(e edit.Edit) bool {
			return d.files[e.Path] != nil && !bytes.Equal(d.files[e.Path].old, e.Base)
		})
	}
}
