// Package secrets recognises secrets that nobody marked sensitive, by their names and their text.
package secrets

import (
	"regexp"
	"strings"
)

var (
	words       = regexp.MustCompile(`(?i)passw|passphrase|secret|sensitive|token|credential|private|api_?key|access_?key`)
	lastWords   = regexp.MustCompile(`(?i)(passw(or)?d|passphrase|secret|token|credential|(api|access|private|secret)_?key)s?(_list|_values)?\W*$`)
	credentials = regexp.MustCompile(`(?i)://[^/@\s]*:[^/@\s]+@|(password|pwd|secret|token|accountkey|sig)=`)
)

// InName reports whether an expression reads an attribute that is named like a secret.
func InName(expr string) bool {
	return words.MatchString(expr) && !strings.HasSuffix(expr, "name") && !strings.HasSuffix(expr, "_id")
}

// EndsName goes by the last word of a variable or a collection, since private_subnets holds no secret.
func EndsName(name string) bool { return lastWords.MatchString(name) }

// InText finds a password in a URL or a connection string.
func InText(text string) bool { return credentials.MatchString(text) }

var names = regexp.MustCompile(`(^|_)(name|id|arn|zone|region|location)s?$`)

// HoldsNames recognises the attributes of a resource that are taken to be no secret, such as names or subnet_ids.
func HoldsNames(attribute string) bool { return names.MatchString(attribute) }
