package missing

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/moves"
)

// replaceDead takes on the new blocks in which the user has tried to write the same move: those that
// lead nowhere, those that are the wrong way round, and those with a slip in one of the two addresses.
func (s *statement) replaceDead() {
	r := s.root
	for _, d := range r.existing.dead {
		from, to := d.From.Under(d.In).Instance(d.From.Key), d.To.Under(d.In).Instance(d.To.Key)
		if (mayOverlap(from, s.From) || mayOverlap(from, s.To) && mayOverlap(to, s.From)) && !d.block.File.JSON() {
			s.replaces, d.isReplaced = append(s.replaces, d), true
		}
	}
	if r.before == nil {
		return
	}
	_, chain := r.existing.Start(s.Move)
	for i, b := range r.existing.moved {
		if !b.isNew || b.block.File.JSON() {
			continue
		}
		why := ""
		switch isOwn := b.In == addrs.Root && s.depth == 0; {
		case len(chain) == 1 && b.Statement == chain[0]:
			why = s.whyNoSource(b, isOwn)
		case isOwn && b.To == s.From && b.To.Key != addrs.NoKey:
			why, s.From = "no environment has "+b.To.String(), b.From
		}
		if why != "" {
			s.replaces = append(s.replaces, &deadBlock{movedBlock: b, why: why})
			r.existing.moved = slices.Delete(r.existing.moved, i, i+1)
			r.existing.Follower = moves.NewFollower(r.existing.statements())
			return
		}
	}
}

// whyNoSource says why a block with the statement's destination moves nothing, or is "".
func (s *statement) whyNoSource(b movedBlock, isOwn bool) string {
	before := s.root.before
	if why := whyNoInstance(before, before.Module(b.block.Module.Dir), b.From, len(keysIn(b.Move)) == 0); why != "" {
		return "before the change, " + strings.NewReplacer(" is ", " was ", " has ", " had ").Replace(why)
	}
	if isOwn && s.isGeneral && b.From.Key != addrs.NoKey && !s.root.hasDeclared(b.From) {
		return "before the change, there was no " + b.From.String()
	}
	return ""
}
