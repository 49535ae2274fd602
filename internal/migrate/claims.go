package migrate

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/edit"
)

// claims holds the ranges that a round has taken in each file: sorted, and with no two in conflict.
type claims map[string][]edit.Claim

func byRange(a, b edit.Claim) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
}

// conflict lets ranges touch. Two insertions at one place would have no order.
func conflict(a, b edit.Claim) bool {
	return a == b || a.Path == b.Path && a.Start < b.End && b.Start < a.End
}

// take adds all of a fix's claims, or none.
func (c claims) take(wanted []edit.Claim) bool {
	if slices.ContainsFunc(wanted, c.isTaken) {
		return false
	}
	var merged []edit.Claim
	for _, claim := range slices.SortedFunc(slices.Values(wanted), byRange) {
		if last := len(merged) - 1; last >= 0 && conflict(merged[last], claim) {
			merged[last].End = max(merged[last].End, claim.End)
		} else {
			merged = append(merged, claim)
		}
	}
	for _, claim := range merged {
		i, _ := slices.BinarySearchFunc(c[claim.Path], claim, byRange)
		c[claim.Path] = slices.Insert(c[claim.Path], i, claim)
	}
	return true
}

func (c claims) isTaken(claim edit.Claim) bool {
	taken := c[claim.Path]
	i, _ := slices.BinarySearchFunc(taken, claim, byRange)
	return i > 0 && conflict(taken[i-1], claim) || i < len(taken) && conflict(taken[i], claim)
}
