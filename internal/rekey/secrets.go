package rekey

import (
	"regexp"
	"strings"
)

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
