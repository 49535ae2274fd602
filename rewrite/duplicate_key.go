package rewrite

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.DuplicateKey, refuseDuplicate) }

// refuseDuplicate never fixes: one of the two may be a mistake, or the key may be.
func refuseDuplicate(_ module, m patterns.Duplicate) edit.Fix {
	if m.IsWritten {
		return edit.Refuse(reason.New(reason.WhichDuplicate, "only you know whether both entries are meant").
			Then("give the first entry another key, or delete it"))
	}
	return edit.Refuse(reason.New(reason.WhichDuplicate, "only you know what tells the two elements apart").
		Then("correct or remove one of them, or add to the key what differs; a new key needs moved blocks for the instances that exist"))
}
