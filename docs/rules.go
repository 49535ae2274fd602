// Package docs embeds the rule pages, so that the command explains a rule in the manual's words.
package docs

import (
	"embed"
	"strings"
)

//go:embed rules/*.md
var pages embed.FS

// Rule returns a rule's page, in Markdown.
func Rule(name string) (page string, ok bool) {
	text, err := pages.ReadFile("rules/" + name + ".md")
	// Git may have checked the pages out with CRLF.
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err == nil
}

// Summary returns the first sentence under the title of a rule's page, or "" for an unknown rule.
func Summary(name string) string {
	page, _ := Rule(name)
	_, body, _ := strings.Cut(page, "\n\n")
	paragraph, _, _ := strings.Cut(body, "\n\n")
	return strings.TrimSpace(strings.SplitAfter(strings.ReplaceAll(paragraph, "\n", " "), ". ")[0])
}
