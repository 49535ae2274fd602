package pairing

import (
	"cmp"
	"strings"

	"tf-fixkeys/internal/plan"
)

// protocols has the names that providers record for the numbers of IP protocols.
var protocols = map[string]string{"-1": "all", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}

// asReadBack is one text for the spellings that a provider takes to be the same, so that a state with
// the protocol "tcp" agrees with a configuration that says 6.
func asReadBack(f plan.Fact) string {
	if !strings.HasSuffix(f.Slot, "protocol") || f.Reads != nil || f.Text != f.Literal {
		return f.Text
	}
	name := strings.ToLower(f.Text)
	return cmp.Or(protocols[name], name)
}
