package edit

import (
	"bytes"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
)

// Class is what applying a fix risks.
type Class string

// The classes.
const (
	Safe   Class = "safe"   // the same instances and values in a normal plan, for every input
	Rekey  Class = "rekey"  // changes instance addresses, with moves
	Unsafe Class = "unsafe" // has the cost or the guess that the reason names
	None   Class = "none"   // no fix
)

// Fix is a set of edits that applies whole or not at all.
type Fix struct {
	Class  Class
	Reason reason.Reason // what it does and costs; for None, what stands in the way and what to do
	Edits  []Edit
	Claims []Claim

	Migrations  []Migration
	Rekeyed     []string      // the blocks that it gives new keys
	MovedBlocks []MovedBlocks // of missing-move, to be shown as code
	Triggers    []string      // the resources that it adds

	ByHand  []Task       // what it leaves to do in test files
	Renamed []addrs.Move // the instances that get another key anywhere, as their own module writes them

	Deployments []Deployment // of a re-key whose moves depend on the environment, made or refused
	Settings    string       // blocks for .tf-fixkeys.hcl that the user can fill in, to lift a refusal

	Upgrade *Upgrade // of a re-key that writes no moves, because the module is published

	Key *KeyChoice // of a re-key that is made, or that another key may make possible
}

// MovedBlocks is some that a file needs.
type MovedBlocks struct {
	Path  string
	Moves []addrs.Move
}

// KeyChoice is what the user needs to choose the key of a re-key.
type KeyChoice struct {
	Path, Address string   // of the block
	Variables     string   // the names that a key may use
	Candidates    []string // keys that would work, the best first
}

// Needs lists the classes that a run must take to apply the fix. A guessed key or move is unsafe, and a re-key too.
func (f *Fix) Needs() []Class {
	if f.Class == Unsafe && (f.Reason.Code == reason.NewKeys || f.Reason.Code == reason.AddMoves) {
		return []Class{Rekey, Unsafe}
	}
	return []Class{f.Class}
}

// IsAmong reports whether a run that takes some classes applies the fix.
func (f *Fix) IsAmong(taken []Class) bool {
	return !slices.ContainsFunc(f.Needs(), func(class Class) bool { return !slices.Contains(taken, class) })
}

// Deployment is a line in the account of a module's deployments.
type Deployment struct {
	Name   string
	Status Status
	Why    string // it is not covered
}

// Status is what a re-key has for one deployment.
type Status string

// The statuses.
const (
	Covered    Status = "covered" // its old keys are worked out from its values
	Confirmed  Status = "confirmed by state"
	NotCovered Status = "not covered"
)

// Edit replaces a range of a file, or adds blocks at its end.
type Edit struct {
	Claim
	Text   string
	Append bool
	Base   []byte // the content that the offsets refer to; nil for a new file

	// The top-level block around the range: the unit that is realigned and parsed again.
	blockStart, blockEnd int
	piece                extent // the config.Span.Piece around the range, if there is one
	isFinal              bool   // its text is spliced in as it is, with nothing around it parsed or tidied
}

// InPiece reports whether the edit changes just one entry of a long expression.
func (e Edit) InPiece() bool { return e.piece != extent{} }

// Claim is a range that a fix rests on. Fixes with overlapping claims never apply together.
type Claim struct {
	Path       string
	Start, End int
}

// Migration is what a re-key does in one environment.
type Migration struct {
	Root        string // absolute directory
	Environment string
	Moves       []addrs.Move
	Triggers    int // instances that the plan will create
	// Scripted has those of Moves that no moved block makes, since another environment needs another.
	Scripted []ScriptedMove
	Target   ScriptTarget // if any is scripted
	Script   string       // the absolute path of the script, once the run has taken the fix
}

// Upgrade is what a re-key of a published module means for its users.
type Upgrade struct {
	Key        string   // the new one
	Element    string   // the name by which it reads an element, or ""
	Variables  []string // the names of those that the keys read
	Positional bool     // the old keys were positions
	WasCounted bool     // the blocks had count
}

// NewFix starts a fix.
func NewFix(class Class, what *reason.Reason) Fix { return Fix{Class: class, Reason: *what} }

// Refuse is the absence of a fix.
func Refuse(why *reason.Reason) Fix { return NewFix(None, why) }

// Replace puts text in place of a span, with the file's line ends. It turns the fix into a
// refusal if the file is JSON.
func (f *Fix) Replace(s config.Span, text string) {
	if s.File.JSON() {
		*f = Refuse(reason.New(reason.JSONFile, "the fix would have to edit %s, and JSON files are never edited", s.File.Name).
			Then("change whatever generates it, or convert it to native syntax"))
	}
	if f.Class == None {
		return
	}
	top := s.Block
	for top.Parent != nil && top.Parent.File == s.File {
		top = top.Parent
	}
	f.Claim(s)
	e := Edit{
		Claim: Claim{s.File.Path, s.Start, s.End}, Text: WithLineEnds(s.File.Src, text), Base: s.File.Src,
		blockStart: top.Lead().Start, blockEnd: top.Span().End,
	}
	if piece := s.Piece(); piece != nil {
		e.piece = extent{piece.Span().Start, piece.Span().End}
	}
	f.Edits = append(f.Edits, e)
}

// Before inserts text in front of a span. Insertions at one place keep their order.
func (f *Fix) Before(s config.Span, text string) { f.Replace(s.Between(s.Start, s.Start), text) }

// After inserts text behind a span.
func (f *Fix) After(s config.Span, text string) { f.Replace(s.Between(s.End, s.End), text) }

// Append adds whole blocks at the end of a file. Base is nil if the file is new.
func (f *Fix) Append(path string, base []byte, text string) {
	if f.Class != None {
		f.Edits = append(f.Edits, Edit{Claim: Claim{path, len(base), len(base)}, Text: WithLineEnds(base, text), Base: base, Append: true})
	}
}

// Claim marks source that the fix read, and that no other fix may change in the same pass.
func (f *Fix) Claim(s config.Span) {
	if f.Class != None {
		f.Claims = append(f.Claims, Claim{s.File.Path, s.Start, s.End})
	}
}

// ClaimAround claims the attribute that holds an expression, or in a long one just its piece. So the
// re-keys of many blocks that one output lists can be made in one pass.
func (f *Fix) ClaimAround(n *config.Node) {
	if piece := n.Span().Piece(); piece != nil {
		f.Claim(piece.Span())
	} else {
		f.Claim(n.Attr.Span())
	}
}

// Render is the text of a span with the edits made so far that lie in it.
func (f *Fix) Render(s config.Span) string {
	var inside []Edit
	for _, e := range f.Edits {
		if !e.Append && e.Path == s.File.Path && s.Start <= e.Start && e.End <= s.End {
			inside = append(inside, e)
		}
	}
	sortEdits(inside)
	text, _ := splice(s.File.Src, s.Start, s.End, inside)
	return string(text)
}

// Paths lists the files that the fix edits.
func (f *Fix) Paths() []string {
	var paths []string
	for _, e := range f.Edits {
		paths = append(paths, e.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Insert puts whole lines at an offset, and realigns nothing.
func Insert(path string, base []byte, at int, text string) Edit {
	return Edit{Claim: Claim{path, at, at}, Text: text, Base: base, blockStart: at, blockEnd: at}
}

// Delete takes out whole blocks, and realigns nothing.
func Delete(path string, base []byte, start, end int) Edit {
	return Edit{Claim: Claim{path, start, end}, Base: base, blockStart: start, blockEnd: end}
}

// WithLineEnds gives text the line ends of a file. It leaves text alone in a file of mixed ones, where it may
// hold a copied heredoc.
func WithLineEnds(src []byte, text string) string {
	if !strings.Contains(text, "\n") || !usesCRLF(src) {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

func usesCRLF(src []byte) bool {
	first := bytes.IndexByte(src, '\n')
	return first > 0 && src[first-1] == '\r' && bytes.Count(src, []byte("\r\n")) == bytes.Count(src, []byte("\n"))
}

// AnyEnvironment is the Environment of moves that depend on no input.
const AnyEnvironment = "all"
