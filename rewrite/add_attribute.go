package rewrite

import (
	"fmt"
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/patterns"
)

// addAttribute passes the attribute that the variable's name suggests:
//
//	vpc_id = aws_vpc.this[each.key]
//	vpc_id = aws_vpc.this[each.key].id
func addAttribute(m patterns.InstanceArgument) edit.Fix {
	for _, attribute := range []string{"id", "name", "arn", "self_link", "email", "url"} {
		if strings.HasSuffix("_"+strings.ReplaceAll(m.Variable, "-", "_"), "_"+attribute) {
			fix := edit.NewFix(edit.Unsafe, fmt.Sprintf("pass .%s, a guess from the name %s", attribute, m.Variable))
			fix.Claim(m.At)
			fix.After(m.At, "."+attribute)
			return fix
		}
	}
	return edit.Refuse(fmt.Sprintf("the name %s suggests no attribute; add the one that the module expects, such as .id or .name", m.Variable))
}
