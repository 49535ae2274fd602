package patterns

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/secrets"
)

// DuplicateKey finds a key that comes twice on the way to a for_each.
const DuplicateKey Rule = "duplicate-key"

var duplicateKey = Definition{Name: DuplicateKey, Needs: config.ForEach | config.ModuleCalls, Find: matcher(findDuplicates)}

// Duplicate is a key that two elements give in a loop, or that is written twice in an object:
//
//	{ for server in local.servers : server.zone => server }
//	{ web = 80, web = 443 }
type Duplicate struct {
	Site
	IsWritten bool
}

func findDuplicates(a *Analysis) (matches []Duplicate) {
	written := newWrittenKeys(a)
	for _, f := range a.forEaches() {
		for _, m := range slices.Concat(a.repeatedByLoops(f), written.twice(f)) {
			if !slices.ContainsFunc(matches, func(other Duplicate) bool { return other.At == m.At }) {
				matches = append(matches, m)
			}
		}
	}
	return matches
}

// repeatedByLoops evaluates a for_each only if a loop on the way to it could give a key twice.
func (a *Analysis) repeatedByLoops(f ForEach) (matches []Duplicate) {
	if !slices.ContainsFunc(f.Value.Sources, func(s infer.Source) bool { return s.Loop != nil }) {
		return nil
	}
	for _, in := range a.searched(f) {
		if d := in.Rejection(f.Block).Duplicate; d != nil {
			matches = append(matches, a.repeated(f, d, in))
		}
	}
	return matches
}

func (a *Analysis) repeated(f ForEach, d *eval.Duplicate, in evaluated) Duplicate {
	loop, _ := d.Loop.Loop()
	site := Site{Rule: DuplicateKey, At: loop.Key.Span(), Address: loop.Attr.Address()}
	if loop.Module().IsInstalled() {
		site = f.site(DuplicateKey)
	}
	isSecret := d.IsSecret || readsSecretField(loop.Key) || looksSecret(d.Key)
	key := "the key " + config.Quote(d.Key)
	if isSecret {
		key = "the same key"
	}
	site.Severity, site.HidesLine = edit.Error, holdsSecretText(site.At) || isSecret && hasText(loop.Coll)
	site.Message = fmt.Sprintf("two elements give %s, so %s cannot be planned", key, f.Path())
	site.Notes = []string{`the plan fails with "Duplicate object key"`}
	if in.where != "" && in.Supplied() {
		site.Notes[0] = "with " + in.where + ", " + site.Notes[0]
	}
	if d.Key == "" && !in.Supplied() && readsVariable(loop.Node) {
		site.Severity = edit.Note
		site.Notes[0] += ", unless the variables get other values than their empty defaults"
	}
	if isSecret {
		site.Notes = append(site.Notes, "the key is not shown, since it may be a secret")
	}
	if !f.IsOwn() && !loop.Module().IsInstalled() && loop.Module() != a.Module {
		site.Trace = append(site.Trace, step(f.Calls[0].Attr("source").Root(), "with the values that "+f.Calls[0].Address()+" is given"))
	}
	var names []string
	written := in.writtenOut(loop.Coll)
	for _, element := range d.Elements {
		index, ok := addrs.ToStringKey(element)
		name := index.Text()
		if element.Type() == cty.String {
			name, ok = config.Quote(name), ok && !isSecret
		}
		if !ok {
			break
		}
		names = append(names, name)
		if written == nil {
			continue
		}
		if places := refs.Parts(written, index.Text()); len(places) == 1 {
			site.Trace = append(site.Trace, step(places[0], "element "+name))
		}
	}
	if len(names) == 2 {
		site.Notes = append(site.Notes, fmt.Sprintf("they are elements %s and %s of %s", names[0], names[1], collectionName(loop.Coll)))
	}
	return Duplicate{Site: site}
}

// writtenOut finds the list or the object that a collection is written as: in a local, or for a
// variable of the root in a tfvars file. It is nil for any other.
func (in evaluated) writtenOut(collection *config.Node) *config.Node {
	n := refs.Inline(collection)
	if ref := n.Ref(); ref.Kind == config.Variable && len(ref.Rest) == 0 && in.Address == addrs.Root && n.Module() == in.Module {
		if value := in.Module.ValuesIn(in.vars[ref.Name].File).Attr(ref.Name); value != nil && !value.Block.File.JSON() {
			n = value.Root()
		}
	}
	if n.IsTuple() || n.IsObject() {
		return n
	}
	return nil
}

// readsSecretField finds the password in "${user.password}-${user.name}".
func readsSecretField(key *config.Node) bool {
	return slices.ContainsFunc(slices.Collect(key.All()), func(n *config.Node) bool { return secrets.IsSecretField(n.Text()) })
}

func readsVariable(n *config.Node) bool {
	for dependency := range (refs.Tracer{}).Dependencies(n) {
		if dependency.Ref().Kind == config.Variable {
			return true
		}
	}
	return false
}

func looksSecret(key string) bool { return secrets.InText(key) || secrets.IsKeyMaterial(key) }

// hasText reports whether a string is written anywhere in an expression.
func hasText(n *config.Node) bool {
	for part := range n.All() {
		if part.IsTemplate() {
			return true
		}
	}
	return false
}

func collectionName(n *config.Node) string {
	if hasText(n) {
		return "the loop's collection"
	}
	return excerpt(n)
}
