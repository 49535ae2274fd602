package patterns

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
)

// RequestedKey finds the blocks that the --key flag names, whatever their keys are.
const RequestedKey Rule = "requested-key"

var requestedKey = Definition{Name: RequestedKey, Needs: config.ForEach | config.Count, Rekeys: true, Find: matcher(findKeyRequests)}

// KeyRequest is a block for which the user has given a key.
type KeyRequest struct {
	Site
	Block   *config.Block
	Key     string
	Refusal *reason.Reason

	Counted *CountedList // for a block with count
	// Targets is the loops to give the key. There are several if their maps are merged.
	Targets []*KeyOrigin
	// Loops is all those through which the keys come, the nearest first.
	Loops []*KeyOrigin

	// Positions is what count-index or position-key would find in the block, or nil.
	Positions Match

	Positional, Hashed bool // the present keys hold a position, or a hash
	Moved              bool // moved blocks lead to the block's instances
	NamesNoLoop        bool // the key uses a variable that none of the loops has
}

func findKeyRequests(a *Analysis) (matches []KeyRequest) {
	if a.RequestedKey == nil {
		return nil
	}
	for _, b := range a.Module.Blocks {
		if key := a.RequestedKey(b); key != "" && a.Module.Block(b.Address()) == b {
			matches = append(matches, readRequest(a, b, key))
		}
	}
	// One re-key serves the blocks that share their keys. A second would apply the key to its own result.
	for i := len(matches) - 1; i >= 0; i-- {
		if slices.ContainsFunc(matches, func(other KeyRequest) bool { return other.serves(matches[i]) }) {
			matches = slices.Delete(matches, i, i+1)
		}
	}
	return matches
}

func readRequest(a *Analysis, b *config.Block, key string) KeyRequest {
	m := KeyRequest{Block: b, Key: key, Moved: len(formerKeys(a.View, b)) > 0}
	at := b.Attr("for_each")
	if at == nil {
		at = b.Attr("count")
		m.Counted, m.Refusal = requestedCount(a, b, key)
		if m.Refusal == nil && mayShift(m.Counted, key) {
			m.Positions = *m.Counted
		}
	} else {
		m.readForEach(a)
	}
	m.Site = Site{
		Rule: RequestedKey, Severity: edit.Note, At: at.NameSpan(), Address: b.Address(),
		Message: fmt.Sprintf("--key asks for new instance keys for %s", b.Address()),
	}
	for _, other := range m.reached() {
		if otherKey := a.RequestedKey(other); otherKey != "" && otherKey != key {
			m.Refusal = reason.New(reason.KeysDisputed, "%s shares these keys, and another --key gives it `%s`", other.Address(), otherKey).
				Then("give only one of them a --key, or give each a for_each of its own first")
		}
	}
	return m
}

// reached lists the blocks that would get the key.
func (m KeyRequest) reached() (blocks []*config.Block) {
	if m.Counted != nil {
		return m.Counted.Blocks
	}
	for _, o := range m.Targets {
		blocks = append(blocks, rekey.Reached(o.Origins)...)
	}
	return blocks
}

func (m KeyRequest) serves(other KeyRequest) bool {
	return m.Block != other.Block && m.Key == other.Key && slices.Contains(m.reached(), other.Block)
}

// KeyTakers lists the blocks whose --key the fix of another rule's match takes.
func KeyTakers(a *Analysis, match Match) []*config.Block {
	switch m := match.(type) {
	case CountedList:
		return m.Blocks
	case FragileKey:
		if m.Refusal == nil {
			return append(rekey.Reached(m.Origins), m.Blocks[0])
		}
	case UnknownKeys:
		if key, _, ok := m.Origin(a); ok {
			return append(rekey.Reached(key.Origins), m.Broken[0])
		}
	}
	return nil
}
