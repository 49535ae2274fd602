// Package protect is the text that stops the plan of a deployment which a re-key gave no moves. It
// spells that text for rekey, and finds it again for --finish. The text is the only record, so it
// holds all that is needed to put a file back.
package protect

import (
	"fmt"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
)

const (
	note = "until " + config.ProtectionMark
	// wasOneLine and wasFalse follow the note where the edit did more than add lines.
	wasOneLine = " (block was one line)"
	wasFalse   = " (was false)"

	guardNote    = "# Stops a plan that the moves do not cover.\n# Keep until " + config.ProtectionMark + ".\n"
	guardMessage = "No moved block covers %s ${each.key}."
)

// Line is the argument for a lifecycle block. In one that holds anything else, or that the user
// wrote, a blank line must come before it: a block with this line alone is removed with it.
func Line(opensOneLineBlock bool) string {
	if opensOneLineBlock {
		return "prevent_destroy = true # " + note + wasOneLine
	}
	return "prevent_destroy = true # " + note
}

// InPlaceOfFalse is the value for a prevent_destroy that the user has set to false.
func InPlaceOfFalse(value config.Span) string {
	if isBlank(value.File.Src[value.End:lineEnd(value.File.Src, value.End)]) {
		return "true # " + note + wasFalse
	}
	return "true /* " + note + wasFalse + " */"
}

// Guard stands in for the lifecycle block that a module call cannot have. Pairs is an expression that
// lists "OLD => NEW" for each instance of the call. The guard has an instance, which fails the plan,
// for each pair that is not among those covered, and so has none where the moves hold.
func Guard(name string, call *config.Block, pairs string, covered []string) string {
	quoted := make([]string, len(covered))
	for i, pair := range covered {
		quoted[i] = config.Quote(pair)
	}
	const width = 90
	list := "[" + strings.Join(quoted, ", ") + "]"
	if len(list) > width {
		list = "[\n" + strings.Join(quoted, ",\n") + ",\n]"
	}
	uncovered := fmt.Sprintf("setsubtract(%s, %s)", pairs, list)
	if len(uncovered) > width || strings.Contains(uncovered, "\n") {
		uncovered = fmt.Sprintf("setsubtract(\n%s,\n%s,\n)", pairs, list)
	}
	return hclgen.Block(fmt.Sprintf(`%sresource "terraform_data" %q {
for_each = %s

lifecycle {
precondition {
condition = each.key == ""
error_message = "%s"
}
}
}

`, guardNote, name, uncovered, fmt.Sprintf(guardMessage, call.Address())))
}
