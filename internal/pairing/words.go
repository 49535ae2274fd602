package pairing

import (
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
)

var (
	word        = regexp.MustCompile(`[a-z0-9]+`)
	commonWords = []string{"this", "main", "default", "0"}
)

// wordsIn lists each word of a text once.
func wordsIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(word.FindAllString(strings.ToLower(text), -1))))
}

// ownWords lists those of an address's names and keys, after the start that it shares with another.
func ownWords(address, other addrs.Instance) []string {
	text := ""
	for _, step := range address.Steps() {
		if !slices.Contains(other.Steps(), step) {
			_, name, _ := strings.Cut(step.Name, ".")
			text += " " + name + step.Key.String()
		}
	}
	return without(wordsIn(text), commonWords)
}

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(w string) bool { return slices.Contains(others, w) })
}
