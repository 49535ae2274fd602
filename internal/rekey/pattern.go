package rekey

import (
	"regexp"
	"strings"

	"tf-fixkeys/internal/addrs"
)

// patternIndex finds the elements that a key in state may belong to. It files each pattern under
// its fixed ends, so that a key is tried against few.
type patternIndex struct {
	byEnds  map[[2]string][]pair
	lengths map[[2]int]bool
}

func indexPatterns(pairs []pair) patternIndex {
	index := patternIndex{map[[2]string][]pair{}, map[[2]int]bool{}}
	for _, p := range pairs {
		if p.pattern != "" {
			fixed := strings.Split(p.pattern, "\x00")
			ends := [2]string{fixed[0], fixed[len(fixed)-1]}
			index.byEnds[ends], index.lengths[[2]int{len(ends[0]), len(ends[1])}] = append(index.byEnds[ends], p), true
		}
	}
	return index
}

func (index patternIndex) matching(key addrs.Key) (found []pair) {
	text := key.Text()
	for n := range index.lengths {
		if max(n[0], n[1]) > len(text) {
			continue
		}
		for _, p := range index.byEnds[[2]string{text[:n[0]], text[len(text)-n[1]:]}] {
			if p.matches(text) {
				found = append(found, p)
			}
		}
	}
	return found
}

// digest is what may stand for a wildcard. It holds no separator, so that the key of a removed
// "web-api" is not taken for that of "web".
const digest = `(?:[0-9A-Za-z+/=]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`

func (p pair) matches(key string) bool {
	if p.Old != addrs.NoKey && len(key) != len(p.Old.Text()) {
		return false
	}
	fixed := strings.Split(p.pattern, "\x00")
	for i, part := range fixed {
		fixed[i] = regexp.QuoteMeta(part)
	}
	matched, _ := regexp.MatchString("^"+strings.Join(fixed, digest)+"$", key)
	return matched
}
