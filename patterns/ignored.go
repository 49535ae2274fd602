package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/settings"
)

// ignores holds each file's ignore comments. A matcher that joins blocks in one finding asks it, so
// that a block which the user has excused is not re-keyed along with another.
type ignores map[*config.File]settings.Ignored

func (all ignores) cover(at config.Span, rules ...Rule) bool {
	if _, read := all[at.File]; !read {
		all[at.File] = settings.Ignores(at.File.Src)
	}
	return slices.ContainsFunc(rules, func(rule Rule) bool { return all[at.File].Covers(string(rule), at.Start) })
}
