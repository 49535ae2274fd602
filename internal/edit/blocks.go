package edit

import "slices"

// EditedBlock is a top-level block that a fix changes.
type EditedBlock struct {
	Path       string
	Start, End int    // of the block as it was, with the comments above it
	Text       []byte // what stands there afterwards, which may be several blocks
}

// Blocks gives the blocks that the fix changes, in the order of each file. They are as Apply writes
// them but for their layout, which is slow. It leaves out what the fix appends.
func (f *Fix) Blocks() (blocks []EditedBlock, err error) {
	for _, path := range f.Paths() {
		edits := slices.DeleteFunc(slices.Clone(f.Edits), func(e Edit) bool { return e.Append || e.Path != path })
		sortEdits(edits)
		for len(edits) > 0 {
			first, n := edits[0], inOneBlock(edits)
			block, err := tidyBlock(first.Base, edits[:n])
			if err != nil {
				return nil, err
			}
			blocks, edits = append(blocks, EditedBlock{path, first.blockStart, first.blockEnd, block.src}), edits[n:]
		}
	}
	return blocks, nil
}

// inOneBlock counts the sorted edits that lie in the block of the first.
func inOneBlock(edits []Edit) (n int) {
	for n < len(edits) && edits[n].blockStart == edits[0].blockStart {
		n++
	}
	return n
}
