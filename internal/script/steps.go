package script

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
)

// Step moves one object, or one instance of a call.
type Step struct {
	edit.ScriptedMove
	// Spellings has the move for each address that the object may have, as some moved blocks may be pending.
	Spellings []addrs.Move
}

// Steps orders the scripted moves of one environment, given the moved blocks of the code that goes with
// them. What lies in a call moves before the call does, so one look at the state serves every step.
//
// A moved block that names a scripted call by its old key would match nothing after the script. So its
// move becomes a step too.
func Steps(scripted []edit.ScriptedMove, blocks []moves.Statement) (steps []Step) {
	f := moves.NewFollower(blocks)
	for _, move := range scripted {
		if move.From.IsCall() {
			f.Add(moves.Statement{Move: move.Move})
		}
	}
	listed := map[addrs.Move]bool{}
	add := func(move edit.ScriptedMove) {
		if listed[move.Move] {
			return
		}
		step := Step{move, f.Spellings(move.Move)}
		for _, spelling := range step.Spellings {
			listed[spelling] = true
		}
		steps = append(steps, step)
	}
	for _, move := range scripted {
		add(move)
	}
	for _, step := range slices.Clone(steps) {
		for _, spelling := range step.Spellings {
			if spelling.From.IsCall() {
				for _, move := range f.Inside(spelling.From) {
					add(edit.ScriptedMove{Move: move, MayBeAbsent: true})
				}
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(b.depth(), a.depth()) })
	return steps
}

// depth puts an instance below the whole of its block.
func (s Step) depth() int {
	depth := 2 * max(len(s.From.Steps()), len(s.To.Steps()))
	if s.From.Key == addrs.NoKey && s.To.Key == addrs.NoKey {
		depth--
	}
	return depth
}
