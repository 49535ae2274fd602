package rewrite

import (
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.MissingInstanceKey, addInstanceKey) }

// addInstanceKey supplies the key that a reference lacks:
//
//	aws_iam_group.this.id
//	aws_iam_group.this[each.key].id
//
// The code could never be planned, so there is nothing deployed for the fix to change.
func addInstanceKey(_ module, m patterns.MissingKey) edit.Fix {
	if m.NamesAKey {
		key := "[" + config.Quote(m.Attribute) + "]"
		fix := edit.NewFix(edit.Unsafe, reason.New(reason.AddInstanceKey,
			"write %s%s, guessing that %s means the key and not an attribute", m.Ref.Address, key, m.Attribute))
		fix.Replace(m.Ref.Span.Between(m.Ref.Span.End, m.Ref.Rest[0].SourceRange().End.Byte), key)
		return fix
	}
	if m.DependsOn {
		return edit.Refuse(reason.New(reason.InstanceUnclear, "depends_on cannot name an attribute or a computed key").Then("write just %s", m.Ref.Address))
	}
	if m.Unclear {
		return edit.Refuse(reason.New(reason.InstanceUnclear, "it is not clear that %s is the key that is meant", m.Key).
			With("a loop or a nested block here reuses that name, or also goes over the keys of %s", m.Ref.Address).
			Then("write %s[KEY].%s with the key that is meant", m.Ref.Address, m.Attribute))
	}
	if m.Key == "" {
		return edit.Refuse(reason.New(reason.InstanceUnclear, "nothing here says which instance of %s is meant", m.Ref.Address).
			Then("write %[1]s[\"KEY\"].%[2]s for one instance, or [for r in %[1]s : r.%[2]s] for all", m.Ref.Address, m.Attribute))
	}
	fix := edit.NewFix(edit.Safe, reason.New(reason.AddInstanceKey, "add [%s], since this block has the same keys as %s", m.Key, m.Ref.Address))
	fix.Claim(m.At)
	fix.After(m.Ref.Span, "["+m.Key+"]")
	return fix
}
