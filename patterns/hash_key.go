package patterns

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
)

var hashes = []string{"md5", "sha1", "sha256", "sha512", "base64sha256", "base64sha512", "uuidv5"}

// IsHash reports whether n calls a hash function, on text or on a file.
func IsHash(n *config.Node) bool {
	return slices.Contains(hashes, strings.TrimPrefix(n.Function(), "file"))
}

func mentionsHash(src []byte) bool {
	return slices.ContainsFunc(hashes, func(name string) bool { return bytes.Contains(src, []byte(name+"(")) })
}

// FindHashKeys matches hash-key:
//
//	for_each = { for p in var.policies : "${p.name}-${md5(p.text)}" => p }
func FindHashKeys(view *config.View, m *config.Module, solver *keys.Solver, origins []*KeyOrigin) []FragileKey {
	var matches []FragileKey
	for _, o := range slices.Concat(origins, passedDown(view, m, solver, origins)) {
		if match, hash := o.match(IsHash); hash != nil {
			address := o.Blocks[0].Address()
			match.Site = Site{
				Rule: HashKey, Severity: edit.Warning, At: o.Key.Span(), Address: address,
				Message: fmt.Sprintf("the instance keys of %s hold a hash, from %s()", address, hash.Function()),
				Notes:   []string{"an edit of what is hashed changes the address, so the plan destroys one object and creates another"},
			}
			matches = append(matches, match)
		}
	}
	return matches
}

// passedDown finds the keys that are made here only for a for_each in a child module.
func passedDown(view *config.View, m *config.Module, solver *keys.Solver, known []*KeyOrigin) []*KeyOrigin {
	if !slices.ContainsFunc(m.Files, func(f *config.File) bool { return mentionsHash(f.Src) }) || !hashesInLoop(m) {
		return nil
	}
	seen := map[*config.Node]bool{}
	for _, o := range known {
		seen[o.Key] = true
	}
	t := newOriginTrace(solver)
	var origins []*KeyOrigin
	for _, call := range m.Blocks {
		for _, a := range call.Attrs {
			if !call.IsCall() || a.Repeats() || call.CalleeDir() == "" {
				continue
			}
			for _, o := range t.trace(a.Root()) {
				if _, hash := o.parts(IsHash); hash == nil || seen[o.Key] {
					continue
				}
				if b := repeatedBy(view.Callee(call), a.Name); b != nil {
					seen[o.Key] = true
					origins = append(origins, &KeyOrigin{Key: o.Key, Blocks: []*config.Block{call}, Obstacle: fmt.Sprintf(
						"the keys go through the input %s to %s.%s, and a re-key stops at a module's inputs; "+
							"move the loop into that module, with the same keys as now, and run tf-fixkeys again", a.Name, call.Address(), b.Address())})
				}
			}
		}
	}
	return origins
}

// hashesInLoop spares the parser the modules whose only hashes are those of single files.
func hashesInLoop(m *config.Module) bool {
	for a := range m.AllAttrs() {
		if mentionsHash(a.Source()) && bytes.Contains(a.Source(), []byte("for ")) {
			return true
		}
	}
	return false
}

// repeatedBy finds a block that has an instance for each key of a variable.
func repeatedBy(m *config.Module, variable string) *config.Block {
	if m == nil {
		return nil
	}
	t := newOriginTrace(keys.New(m))
	for _, b := range m.Blocks {
		if forEach := b.Attr("for_each"); forEach != nil && forEach.Repeats() {
			if t.trace(forEach.Root()); t.inputs[variable] {
				return b
			}
		}
	}
	return nil
}
