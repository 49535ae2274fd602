package rewrite

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.KeyMismatch, refuseMismatch) }

// refuseMismatch never fixes: skipping a key that the resource lacks may be right, or may hide a wrong filter.
func refuseMismatch(_ module, m patterns.Mismatch) edit.Fix {
	return edit.Refuse(reason.New(reason.GuardWouldHideMistake, "a guard would hide a mistake").
		Then("choose: add the same condition here (%s), or give the missing keys a value with try()", m.Filter))
}
