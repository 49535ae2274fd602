package patterns

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

var hashes = []string{"md5", "sha1", "sha256", "sha512", "base64sha256", "base64sha512", "uuidv5"}

// IsHash reports whether n calls a hash function, on text or on a file.
func IsHash(n *config.Node) bool {
	return slices.Contains(hashes, strings.TrimPrefix(n.Function(), "file"))
}

// FindHashKeys matches hash-key:
//
//	for_each = { for p in var.policies : "${p.name}-${md5(p.text)}" => p }
func FindHashKeys(origins []*KeyOrigin) []FragileKey {
	var matches []FragileKey
	for _, o := range origins {
		if parts, hash := o.parts(IsHash); hash != nil {
			address := o.Blocks[0].Address()
			matches = append(matches, FragileKey{Site{
				Rule: HashKey, Severity: edit.Warning, At: o.Key.Span(), Address: address,
				Message: fmt.Sprintf("the instance keys of %s hold a hash, from %s()", address, hash.Function()),
				Notes:   []string{"an edit of what is hashed changes the address, so the plan destroys one object and creates another"},
			}, o, parts})
		}
	}
	return matches
}
