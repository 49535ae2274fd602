// Package secrets recognises secrets that nobody marked sensitive, by their names and their text.
package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shortWord counts only as the last word of a name: bypass and webhook.event are no secrets.
const shortWord = `((^|[\W_])(?i:pass|(pw|pwd|psk|dsn|cred|passcode|webhook|webhook_?ur[li]|connection_?string)s?)|[a-z](Pass|Pwd))`

var (
	words     = regexp.MustCompile(`(?i)passw|passphrase|secret|sensitive|token|credential|private|api_?key|access_?key`)
	lastWords = regexp.MustCompile(`(?i)(passw(or)?d|passphrase|secret|token|credential|(api|access|private|secret|licen[cs]e|shared)_?key)s?` +
		`(_list|_values?|_string|_data|_wo)?\W*$`)
	shortWords     = regexp.MustCompile(shortWord + `($|[^\w.\[])`)
	lastShortWords = regexp.MustCompile(shortWord + `\W*$`)

	credentials = regexp.MustCompile(`(?i)://[^/@\s]*:[^/@\s]+@|(password|pwd|secret|token|accountkey|sig)=`)
	secretURL   = regexp.MustCompile(`(?i)https?://(\S*\?\S+=|\S*hooks?\b[^/\s]*/\S+/\S)`)
	urlPath     = regexp.MustCompile(`(?i)https?://[^/\s]+(/\S+)`)
	knownTokens = regexp.MustCompile(`\b(gh[pousr]_|github_pat_|glpat-|xox[abpr]-|[sr]k_(live|test)_)[\w-]{10}|PRIVATE KEY-----`)
	publicKey   = regexp.MustCompile(`^(ssh|ecdsa|sk)-\S+ AAAA|^-----BEGIN `)
	longWord    = regexp.MustCompile(`[A-Za-z0-9]{10,}`)
	threeDigits = regexp.MustCompile(`\d.*\d.*\d`)
	longHex     = regexp.MustCompile(`^[0-9a-fA-F]{20,}$`)
)

// InName reports whether an expression reads an attribute that is named like a secret.
func InName(expr string) bool {
	return (words.MatchString(expr) || shortWords.MatchString(expr)) && !strings.HasSuffix(expr, "name") && !strings.HasSuffix(expr, "_id")
}

// EndsName goes by the last word of a variable or a collection, since private_subnets holds no secret.
func EndsName(name string) bool {
	answer, isKnown := endsName.Load(name)
	if !isKnown {
		answer = lastWords.MatchString(name) || lastShortWords.MatchString(name)
		endsName.Store(name, answer)
	}
	return answer.(bool)
}

// endsName has the answers so far, since each instance of a module asks about all its variables.
var endsName sync.Map

// InText finds a password in a connection string, a well-known kind of token, and a URL that may
// grant access: one with a password, a query or a random path, or that of a webhook.
func InText(text string) bool {
	if path := urlPath.FindStringSubmatch(text); path != nil && looksRandom(path[1]) {
		return true
	}
	return credentials.MatchString(text) || secretURL.MatchString(text) || knownTokens.MatchString(text)
}

// IsKeyMaterial tells an API key or an SSH key from the key of a tag.
func IsKeyMaterial(text string) bool { return publicKey.MatchString(text) || looksRandom(text) }

func looksRandom(text string) bool {
	return slices.ContainsFunc(longWord.FindAllString(text, -1), func(word string) bool {
		isMixedCase := word != strings.ToLower(word) && word != strings.ToUpper(word)
		return isMixedCase && threeDigits.MatchString(word) || longHex.MatchString(word)
	})
}

var names = regexp.MustCompile(`(^|_)(name|id|arn|zone|region|location)s?$`)

// HoldsNames recognises the attributes of a resource that are taken to be no secret, such as names or subnet_ids.
func HoldsNames(attribute string) bool { return names.MatchString(attribute) }
