package report

import (
	"regexp"
	"slices"
	"strings"
)

var word = regexp.MustCompile(`(?s)[\pL\pM\pN_-]+|[ \t]+|.`)

// changedWords marks, in the lines before and after a change, each byte of a word that differs.
func changedWords(removed, added []string) (oldMarks, newMarks []bool) {
	before := word.FindAllString(strings.Join(removed, ""), -1)
	after := word.FindAllString(strings.Join(added, ""), -1)
	oldChanged, newChanged := make([]bool, len(before)), make([]bool, len(after))
	for _, r := range differences(before, after) {
		for i := r.oldStart; i < r.oldEnd; i++ {
			oldChanged[i] = true
		}
		for i := r.newStart; i < r.newEnd; i++ {
			newChanged[i] = true
		}
	}
	return markBytes(before, oldChanged), markBytes(after, newChanged)
}

// markBytes also marks a lone dot or space between two changed words, which is shared by chance,
// and leaves realigned space alone.
func markBytes(words []string, changed []bool) []bool {
	var marks []bool
	for i, w := range words {
		between := len(w) == 1 && i > 0 && i+1 < len(words) && changed[i-1] && changed[i+1]
		mark := between || changed[i] && strings.TrimSpace(w) != ""
		marks = append(marks, slices.Repeat([]bool{mark}, len(w))...)
	}
	return marks
}
