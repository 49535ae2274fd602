package rekey

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

// Request is what a rule asks for. It has either Origins or Counted.
type Request struct {
	Block   *config.Block // the first block with these keys, which names the change
	Origins []Origin      // loops that make the same keys in the same words
	Counted *Counted

	// IntoCalls says that Block is a module call, and that the keys are those of blocks in it.
	IntoCalls bool

	// Collection is what the origin's loop is over.
	Collection *config.Node

	// Candidates are tried in order, then MapKey, then the elements' names, then those marked Last.
	Candidates []Candidate
	MapKey     Candidate // the key of the map that the loop is over, if it is over one
	// KeyWith writes the old key with identities in place of its fragile parts. Without it, they are the whole key.
	KeyWith func([]Identity) string
	Rest    []string // the expressions that KeyWith keeps of the old key
	Tainted []string // the element, or the fields of it, that are as fragile as the old key
	Hashed  []string // all that the fragile parts hash, if they do nothing else
	Content *Content // nil unless the old key holds a position or an impure function

	Replaces       bool // the old key changed with the object's content, and so replaced it
	Positional     bool // the old key was a position
	NeverPlanned   bool // the old key holds uuid() or the like, so nothing can depend on its value
	StringElements bool // the loop's elements are provably strings
}

// subject is a request with the blocks that it reaches. It is the same for every candidate.
type subject struct {
	Request
	view    *config.View
	members []member // the blocks that may get the new keys
	inner   []innerBlock
	foreign []*config.Node // the maps whose keys are merged with them on the way

	isPublished bool // its users write their own moves
	isScripted  bool // the environments need different moves
}

// member is a block that has the keys as instance keys.
type member struct {
	block *config.Block
	mixed bool // it has other keys too

	replacedBy string // the instance of its new trigger, if it gets one
}

func newSubject(view *config.View, r Request) (subject, *reason.Reason) {
	if r.Counted != nil {
		s := subject{Request: r, view: view}
		for _, b := range r.Counted.Blocks {
			s.members = append(s.members, member{block: b})
		}
		return s, nil
	}
	for _, o := range r.Origins {
		if whole, _ := o.whole(); r.IntoCalls && !whole.IsClosed() && whole.Attr.Block.IsRepeated() {
			return subject{}, reason.New(reason.KeysCrossModules, "the keys are different for each instance of %s", r.Block.Address()).Then(editAndAskForMoves)
		}
		if whole, mixed := o.whole(); mixed || !whole.IsClosed() {
			return subject{}, reason.New(reason.KeysMergedInLoop, "the keys at %s are merged with others inside a loop", reason.At(o.Node)).
				Then("move this loop to a local of its own, then run tf-fixkeys again")
		}
	}
	users := findKeyUsers(r.Origins, followOptions{orderKept: true, view: r.viewForCalls(view)})
	if r.IntoCalls && users.inner == nil {
		return subject{}, users.whyNotEntered(r.Block)
	}
	for _, n := range users.foreign {
		if !n.IsClosed() {
			return subject{}, reason.New(reason.KeysMergedInLoop, "%s adds other keys inside a loop", reason.At(n)).
				With("tf-fixkeys cannot check there that they differ from the new keys").
				Then("move that expression to a local, then run tf-fixkeys again")
		}
	}
	return subject{Request: r, view: view, members: users.members, inner: users.inner, foreign: users.foreign}, nil
}

// viewForCalls is nil unless the keys may enter calls.
func (r Request) viewForCalls(view *config.View) *config.View {
	if r.IntoCalls {
		return view
	}
	return nil
}

// element is the name by which a candidate refers to one element.
func (r Request) element() string {
	if r.Counted != nil {
		return r.Counted.Element
	}
	return r.Origins[0].ValVar
}

func (r Request) collection() string {
	if r.Counted != nil {
		return r.Counted.listText()
	}
	return r.Origins[0].Coll
}

func (r Request) collectionNode() *config.Node {
	if r.Counted != nil {
		return r.Counted.List
	}
	return r.Collection
}

// variables is all the names that a candidate may use, for a message.
func (r Request) variables() string {
	if r.Counted == nil && r.Origins[0].Unwritten {
		return "each.key and each.value"
	}
	if r.Counted != nil && r.Counted.IsNumber {
		return "count.index"
	}
	if r.Counted == nil && r.Origins[0].KeyVar != "" {
		return r.Origins[0].KeyVar + " and " + r.element()
	}
	return r.element()
}

// list evaluates body for each element. Each value has the marks of the list that held it.
func (r Request) list(in *eval.Instance, c Candidate, body string) ([]cty.Value, *eval.Failure) {
	text := "{ it = (" + body + ") }" // flatten() leaves an object whole
	if r.Counted != nil {
		text = r.Counted.each(text)
	} else {
		text = r.Origins[0].each(c, text)
	}
	v, failure := knownValue(in, parse(text))
	if failure != nil {
		return nil, failure
	}
	v, marks := v.Unmark()
	var values []cty.Value
	for _, element := range v.AsValueSlice() {
		values = append(values, element.GetAttr("it").WithMarks(marks))
	}
	return values, nil
}

// knownValue evaluates a collection whose elements may be unknown, so long as it is not.
func knownValue(in *eval.Instance, expr hclsyntax.Expression) (cty.Value, *eval.Failure) {
	v, err := in.Value(expr)
	if err == nil && !v.IsKnown() {
		return v, eval.Why(v)
	}
	return v, asFailure(err)
}

// Reached lists the blocks that a re-key of some origins gives new keys.
func Reached(origins []Origin) (blocks []*config.Block) {
	for _, m := range findKeyUsers(origins, followOptions{orderKept: true}).members {
		blocks = append(blocks, m.block)
	}
	return blocks
}

// MakesAllKeys reports whether a re-key of some origins gives each instance of a block a new key.
func MakesAllKeys(origins []Origin, b *config.Block) bool {
	s, refusal := newSubject(nil, Request{Origins: origins})
	return refusal == nil && slices.Contains(s.members, member{block: b})
}

// SortReachedFirst moves to the front the blocks that a re-key of some origins gives new keys. A
// block keeps its old ones if they come through an object that is also read as a whole.
func SortReachedFirst(blocks []*config.Block, origins []Origin) {
	if len(blocks) < 2 {
		return
	}
	rank := map[*config.Block]int{}
	for _, b := range Reached(origins) {
		rank[b] = -1
	}
	slices.SortStableFunc(blocks, func(a, b *config.Block) int { return rank[a] - rank[b] })
}
