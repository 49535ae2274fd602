package edit

import (
	"cmp"
	"slices"
)

// Files gives the content of each file with the edits spliced in, and nothing tidied.
func (f *Fix) Files() map[string][]byte {
	files := map[string][]byte{}
	for _, path := range f.Paths() {
		edits := f.editsOf(path)
		files[path], _ = splice(edits[0].Base, 0, len(edits[0].Base), edits)
	}
	return files
}

func (f *Fix) editsOf(path string) []Edit {
	edits := slices.DeleteFunc(slices.Clone(f.Edits), func(e Edit) bool { return e.Path != path })
	sortEdits(edits)
	return edits
}

// Compose makes one fix of two. The second is for the Files of the first, and gives all but the edits
// and the claims. The first must only replace text.
func Compose(first, second Fix) Fix {
	whole := second
	whole.Edits, whole.Claims = nil, slices.Clone(first.Claims)
	for _, claim := range second.Claims {
		earlier := first.editsOf(claim.Path)
		whole.Claims = append(whole.Claims, Claim{claim.Path, offsetBefore(earlier, claim.Start), offsetBefore(earlier, claim.End)})
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(append(first.Paths(), second.Paths()...)))) {
		whole.Edits = append(whole.Edits, composeFile(first.editsOf(path), second.editsOf(path))...)
	}
	return whole
}

// offsetBefore is where an offset was before some sorted edits. One inside an edit's text is at its start.
func offsetBefore(edits []Edit, offset int) int {
	for _, e := range edits {
		if offset < e.Start+len(e.Text) {
			return min(offset, e.Start)
		}
		offset -= len(e.Text) - (e.End - e.Start)
	}
	return offset
}

// placed is an edit of either fix, with its range in the file as the first leaves it.
type placed struct {
	Edit
	extent  extent
	isFirst bool
}

func composeFile(first, second []Edit) (edits []Edit) {
	if len(first) == 0 {
		return second
	}
	var all []placed
	shift := 0
	for _, e := range first {
		all = append(all, placed{e, extent{e.Start + shift, e.Start + shift + len(e.Text)}, true})
		shift += len(e.Text) - (e.End - e.Start)
	}
	for _, e := range second {
		all = append(all, placed{e, extent{e.Start, e.End}, false})
	}
	slices.SortStableFunc(all, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.extent.start, b.extent.start), cmp.Compare(a.extent.end, b.extent.end))
	})
	for len(all) > 0 {
		n, whole := 1, all[0].extent
		for ; n < len(all) && all[n].extent.start < whole.end; n++ {
			whole.end = max(whole.end, all[n].extent.end)
		}
		edits, all = append(edits, joinEdits(first, all[:n], whole)), all[n:]
	}
	return edits
}

// joinEdits makes one edit of the original file from some that overlap.
func joinEdits(first []Edit, overlapping []placed, whole extent) Edit {
	var later []Edit
	for _, e := range overlapping {
		if !e.isFirst {
			later = append(later, e.Edit)
		}
	}
	if later == nil {
		return overlapping[0].Edit
	}
	e := later[0]
	e.piece = extent{} // its offsets are those of another text
	if !e.Append {
		text, _ := splice(e.Base, whole.start, whole.end, later)
		e.Text = string(text)
	}
	e.Base, e.Start, e.End = first[0].Base, offsetBefore(first, whole.start), offsetBefore(first, whole.end)
	e.blockStart, e.blockEnd = offsetBefore(first, e.blockStart), offsetBefore(first, e.blockEnd)
	return e
}
