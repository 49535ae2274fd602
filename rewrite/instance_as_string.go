package rewrite

import (
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.InstanceAsString, addAttribute) }

// addAttribute passes the attribute that the variable's name suggests:
//
//	vpc_id = aws_vpc.this[each.key]
//	vpc_id = aws_vpc.this[each.key].id
func addAttribute(_ module, m patterns.InstanceArgument) edit.Fix {
	for _, attribute := range []string{"id", "name", "arn", "self_link", "email", "url"} {
		if strings.HasSuffix("_"+strings.ReplaceAll(m.Variable, "-", "_"), "_"+attribute) {
			fix := edit.NewFix(edit.Unsafe, reason.New(reason.AddAttribute, "add .%s, which is a guess from the variable's name, %s", attribute, m.Variable))
			fix.Claim(m.At)
			fix.After(m.At, "."+attribute)
			return fix
		}
	}
	return edit.Refuse(reason.New(reason.AttributeUnclear, "the variable's name, %s, does not say which attribute is meant", m.Variable).
		Then("add the attribute that the module expects, such as .id or .name"))
}
