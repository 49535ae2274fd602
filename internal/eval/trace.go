package eval

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// Trace remembers how each symbol of a Sample was reached. That lets two versions of a configuration
// be compared although their instances have other addresses. It is for one goroutine.
type Trace struct {
	// HasMadeUp is set once a size or a number has been made up.
	HasMadeUp bool
	// Switches has the bools and the optional attributes that have been.
	Switches map[string]bool

	guesses   *Guesses
	origins   map[string]origin // by digest
	described map[string]Description
}

// origin is an instance, or a step from another symbol.
type origin struct {
	member *member
	parent symbol
	step   string
}

// NewTrace starts the trace of one Sample.
func NewTrace(guesses *Guesses) *Trace {
	return &Trace{Switches: map[string]bool{}, guesses: guesses, origins: map[string]origin{}, described: map[string]Description{}}
}

// Description is text with each symbol spelt out. "arn:${aws_s3_bucket.logs.id}" is the Pattern
// "arn:" + Read + ".id", with one address in Reads.
type Description struct {
	Pattern string
	Literal string // the text without its symbols
	Symbols string // the Pattern without that text
	Reads   []addrs.Instance
}

// Read stands in a Pattern for an instance of a resource, or of a module that cannot be read.
const Read = ofText + "@"

// Unknown is for a caller's own text for a value that has not even a symbol. It passes HoldsSymbol.
const Unknown = ofText + "?"

// anySymbol also finds a symbol that upper() has changed, or that is quoted in the name of a call.
var anySymbol = regexp.MustCompile(`(?i)(?:[\x{E000}\x{E001}]|\\ue00[01])([0-9a-f]{16})`)

// Describe spells out the symbols in some text. A Pattern that had any still passes HoldsSymbol.
func (t *Trace) Describe(text string) (d Description) {
	if !HoldsSymbol(text) && !strings.Contains(text, `\ue00`) {
		return Description{Pattern: text, Literal: text}
	}
	d.Literal = anySymbol.ReplaceAllString(text, "")
	d.Pattern = anySymbol.ReplaceAllStringFunc(text, func(found string) string {
		part := t.describeSymbol(strings.ToLower(found[len(found)-2*digestLength:]))
		d.Reads, d.Symbols = append(d.Reads, part.Reads...), d.Symbols+part.Pattern
		return part.Pattern
	})
	return d
}

// maxPattern and maxReads keep a description short where each symbol is made of several others.
const (
	maxPattern = 200
	maxReads   = 50
)

func (t *Trace) describeSymbol(digest string) Description {
	if d, known := t.described[digest]; known {
		return d
	}
	d := Description{Pattern: ofText + digest}
	t.described[digest] = d // for a data source that reads itself
	switch from, known := t.origins[digest]; {
	case !known:
	case from.member != nil && from.member.block.Type == "data":
		d = t.describeData(from.member)
	case from.member != nil:
		d = Description{Pattern: Read, Reads: []addrs.Instance{from.member.address()}}
	default:
		parent, step := t.Describe(string(from.parent)), t.Describe(from.step)
		d = Description{Pattern: ofText + strings.TrimPrefix(parent.Pattern, ofText) + "." + step.Pattern, Reads: slices.Concat(parent.Reads, step.Reads)}
	}
	if len(d.Pattern) > maxPattern {
		d.Pattern = ofText + "#" + hex.EncodeToString(digestOf(d.Pattern))
	}
	d.Reads = d.Reads[:min(len(d.Reads), maxReads)]
	t.described[digest] = d
	return d
}

// describeData goes by what a data source asks for, since its address makes no difference to the answer.
func (t *Trace) describeData(m *member) Description {
	var arguments []string
	for _, a := range m.scope().arguments("", m.block, func(*config.Attr) bool { return true }) {
		v, _ := a.Value.UnmarkDeep()
		arguments = append(arguments, fmt.Sprintf("%s=%#v", a.Name, v))
	}
	slices.Sort(arguments)
	return t.Describe(ofText + "data." + m.block.Labels[0] + "(" + strings.Join(arguments, ",") + ")")
}

// trace is nil unless there is a Sample that has one.
func (ev *evaluator) trace() *Trace {
	if ev.Sample == nil {
		return nil
	}
	return ev.Sample.Trace
}

// step is the symbol for an attribute or an element of another.
func (s *Sample) step(from symbol, name string) symbol {
	to := from.step(name)
	if s.Trace != nil {
		s.Trace.origins[to.digest()] = origin{parent: from, step: name}
	}
	return to
}

func (m *member) symbol() symbol {
	s := m.in.ev.Sample.root().step(m.address().String())
	if t := m.in.ev.trace(); t != nil {
		t.origins[s.digest()] = origin{member: m}
	}
	return s
}

// madeUpElement gives var.m["ada"] a symbol of its own, where the keys of var.m are made up and lack it.
func (ev *evaluator) madeUpElement(collection, key cty.Value) (cty.Value, bool) {
	name, isText := knownString(key)
	if ev.trace() == nil || !isText || !hasParts(collection) || !isMapping(collection.Type()) || bare(collection).LengthInt() > maxMadeUpKeys {
		return cty.NilVal, false
	}
	p := partsOf(collection)
	for i, own := range p.names {
		if from, isMadeUp := ev.trace().origins[strings.TrimPrefix(own, ofText)]; isMadeUp && strings.HasPrefix(from.step, "key ") && !slices.Contains(p.names, name) {
			return ev.Sample.typed(ev.Sample.step(from.parent, name), p.values[i].Type(), 1), true
		}
	}
	return cty.NilVal, false
}

// maxMadeUpKeys spares a large map that is written out the search for a made-up key.
const maxMadeUpKeys = 8
