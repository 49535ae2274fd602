package rekey

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/secrets"
)

// isSecretElement goes by the name of a bare value, of its collection, and of the arguments that it feeds.
func (f finder) isSecretElement(l level) bool {
	return secrets.InName(l.value) || secrets.EndsName(l.collection.Text()) || f.feedsSecret(l.value)
}

// isSecretAttribute spares the names in a list of secrets, and a key that stands beside a value.
func (f finder) isSecretAttribute(l level, name string, columns map[string][]cty.Value) bool {
	_, hasValue := columns["value"]
	switch word := singular(name); {
	case secrets.InName(name):
		return true
	case endsIn(word, []string{"key"}) && slices.ContainsFunc(texts(columns[name]), secrets.IsKeyMaterial):
		return true
	case word == "key" && hasValue, word != "key" && slices.Contains(nameWords, word), secrets.HoldsNames(word):
		return false
	}
	return secrets.EndsName(l.collection.Text()) || f.feedsSecret(l.expr(name))
}

// feedsSecret reports whether the element, or an attribute of it, is the text of an argument such as password.
func (f finder) feedsSecret(expr string) bool {
	attribute := ""
	if expr != f.element() {
		attribute = expr[strings.LastIndex(expr, ".")+1:]
	}
	return slices.ContainsFunc(argumentsFed(f.readsOf(attribute)), secrets.EndsName)
}

// showsSecret reports whether a key reads a secret of the element that the old key hid.
func (f finder) showsSecret(key string) (shows bool) {
	own := level{collection: f.collectionNode(), value: f.element()}
	columns, _ := f.columns(own)
	_ = hclsyntax.VisitAll(parse(key), func(n hclsyntax.Node) hcl.Diagnostics {
		e, ok := n.(*hclsyntax.ScopeTraversalExpr)
		if !ok || e.Traversal.RootName() != own.value || f.isInRest(textAt(key, e)) {
			return nil
		}
		if last, ok := e.Traversal[len(e.Traversal)-1].(hcl.TraverseAttr); ok {
			shows = shows || f.isSecretAttribute(own, last.Name, columns)
		} else {
			shows = shows || f.isSecretElement(own)
		}
		return nil
	})
	return shows
}
