package rewrite

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.KeyMismatch, refuseMismatch) }

// refuseMismatch never fixes: skipping a key that the resource lacks may be right, or may hide a wrong filter.
func refuseMismatch(_ module, m patterns.Mismatch) edit.Fix {
	if m.IsOpposite {
		return edit.Refuse(reason.New(reason.GuardWouldHideMistake, "only you know which of the two conditions is wrong").
			Then("turn one of them around, or read the block that does exist in this case"))
	}
	return edit.Refuse(reason.New(reason.GuardWouldHideMistake, "only you know what a key without an instance should give").
		Then("add the same condition here (%s), or give the missing keys a value with try()", m.Filter))
}
