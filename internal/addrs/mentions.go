package addrs

import (
	"bytes"
	"regexp"
	"strings"
)

// Mention is a block's name in text that is not Terraform, such as a script.
type Mention struct {
	Offset int
	Module Module // the call in front of it, without its key, or Root
	Key    string // what follows in brackets, without quotes and backslashes, or ""
}

// maxContext is how much of the text on either side of a name is read.
const maxContext = 300

var (
	callBefore = regexp.MustCompile(`\bmodule\.([\w-]+)(?:\\*\[[^\]\n]*\])?\.$`)
	keyAfter   = regexp.MustCompile(`^["']?\\*\[([^\]\n]*)\]`)
	longerName = regexp.MustCompile(`(?:[\w-]|\b(?:data|ephemeral|action)\.)$`)
	nameGoesOn = regexp.MustCompile(`^[\w-]`)
)

// Mentions finds a name such as aws_vpc.this, however a shell or JSON makes its key be quoted:
// aws_vpc.this["a"], "aws_vpc.this[\"a\"]" and aws_vpc.this\[\"a\"\] all have the key a.
func Mentions(text []byte, name string) (found []Mention) {
	for done := 0; ; {
		i := bytes.Index(text[done:], []byte(name))
		if i < 0 {
			return found
		}
		m := Mention{Offset: done + i}
		done = m.Offset + len(name)
		before, after := text[max(0, m.Offset-maxContext):m.Offset], text[done:min(len(text), done+maxContext)]
		if call := callBefore.FindSubmatch(before); call != nil {
			m.Module = Root.Block("module." + string(call[1])).Instance(NoKey).Child()
		} else if longerName.Match(before) {
			continue
		}
		if key := keyAfter.FindSubmatch(after); key != nil {
			m.Key = strings.Trim(strings.ReplaceAll(string(key[1]), `\`, ""), `"' `)
		}
		if !nameGoesOn.Match(after) {
			found = append(found, m)
		}
	}
}
