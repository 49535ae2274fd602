package rewrite

import (
	"testing"

	"tf-fixkeys/patterns"
)

func TestEveryRuleHasARewriter(t *testing.T) {
	for _, rule := range patterns.Definitions() {
		if rewriters[rule.Name] == nil && rule.Name != patterns.MissingMove {
			t.Errorf("register a rewriter for %s", rule.Name)
		}
	}
}
