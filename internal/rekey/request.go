package rekey

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// Request is what a rule asks for. It has either Origins or Counted.
type Request struct {
	Block   *config.Block // the first block with these keys, which names the change
	Origins []Origin      // loops that make the same keys in the same words
	Counted *Counted

	// Candidates are tried in order, then the elements' attributes, then those marked Last.
	Candidates []Candidate
	// ByIdentity builds a key round an expression that tells the loop's elements apart. A
	// candidate with no Key rules the expression out.
	ByIdentity func(identity string) Candidate

	Replaces   bool // the old key changed with the object's content, and so replaced it
	Positional bool // the old key was a position

	StringElements bool // the loop's elements are provably strings
}

// Candidate is a possible new key, in terms of the loop's variables.
type Candidate struct {
	Key    string
	KeyVar string // a key variable that the loop must gain
	Coll   string // what the loop must iterate instead, to have that variable

	Unique bool // for every input
	Tracks bool // it changes exactly when the old key did
	Shown  bool // the old key shows the same text
	Last   bool
	// Pattern is the old key with a NUL for each part that Key leaves out.
	Pattern string

	chosen bool // by the user
	secret bool // by its name
	isName bool // an attribute such as name or id
}

// refusal is a reason for the user, which names the way forward.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// unfit is a refusal of one candidate, after which the next is tried.
type unfit string

func (u unfit) Error() string { return string(u) }

var secretWords = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|private|api_?key|access_?key`)

// NamesSecret reports whether an expression reads something that is named like a secret. Such a
// value may not be marked sensitive, and still must not be chosen as a key.
func NamesSecret(expr string) bool {
	return secretWords.MatchString(expr) && !strings.HasSuffix(expr, "name") && !strings.HasSuffix(expr, "_id")
}

var secretLists = regexp.MustCompile(`(?i)(passw(or)?d|passphrase|secret|token|credential|(api|access|private|secret)_?key)s?(_list|_values)?\W*$`)

// holdsSecrets goes by the last word of a collection, since private_subnets holds none.
func holdsSecrets(collection string) bool { return secretLists.MatchString(collection) }

// credentials finds a password in a URL or a connection string.
var credentials = regexp.MustCompile(`(?i)://[^/@\s]*:[^/@\s]+@|(password|pwd|secret|token|accountkey|sig)=`)

// identityRank orders attribute names by how likely they are to identify an element.
func identityRank(name string) int {
	if rank := slices.Index([]string{"name", "key", "id"}, name); rank >= 0 {
		return rank
	}
	for i, suffix := range []string{"_name", "_key", "_id"} {
		if strings.HasSuffix(name, suffix) {
			return 3 + i
		}
	}
	if name == "description" || name == "comment" || name == "value" {
		return 7
	}
	return 6
}

func byIdentity(a, b string) int {
	return cmp.Or(cmp.Compare(identityRank(a), identityRank(b)), cmp.Compare(a, b))
}

// parse reads generated text, or the user's --key.
func parse(text string) (hclsyntax.Expression, error) {
	if err := config.CheckLimits([]byte(text)); err != nil {
		return nil, unfit(err.Error())
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, unfit("it is not a valid expression: " + diags[0].Summary)
	}
	return expr, nil
}

// freeNames lists where an expression uses a name that it does not bind itself.
func freeNames(text string) []hcl.TraverseRoot {
	expr, err := parse(text)
	if err != nil {
		return nil
	}
	var roots []hcl.TraverseRoot
	for _, t := range expr.Variables() {
		roots = append(roots, t[0].(hcl.TraverseRoot))
	}
	slices.SortFunc(roots, func(a, b hcl.TraverseRoot) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
	return slices.Compact(roots)
}

func usesName(text, name string) bool {
	return slices.ContainsFunc(freeNames(text), func(root hcl.TraverseRoot) bool { return root.Name == name })
}

// substitute puts other text in place of a variable.
func substitute(text, name, with string) string {
	for _, root := range slices.Backward(freeNames(text)) {
		if root.Name == name {
			text = text[:root.SrcRange.Start.Byte] + with + text[root.SrcRange.End.Byte:]
		}
	}
	return text
}
