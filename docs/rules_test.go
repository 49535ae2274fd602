package docs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/docs"
	"tf-fixkeys/patterns"
)

func TestEveryRuleHasAPage(t *testing.T) {
	for _, name := range patterns.Names() {
		page, ok := docs.Rule(name)
		if !ok || !strings.HasPrefix(page, "# "+name+"\n") {
			t.Errorf("%s has no page with its name as the title", name)
		}
		for _, section := range []string{"What it finds", "Why it fails", "Example", "Fix safety"} {
			if !strings.Contains(page, "\n## "+section+"\n") {
				t.Errorf("%s has no section %q", name, section)
			}
		}
		if s := docs.Summary(name); !strings.HasSuffix(s, ".") || strings.Contains(s, ". ") || len(s) > 80 {
			t.Errorf("the summary of %s is not one short sentence: %q", name, s)
		}
		for _, fenced := range strings.Split(page, "```hcl\n")[1:] {
			example, _, _ := strings.Cut(fenced, "```")
			if _, diags := hclsyntax.ParseConfig([]byte(example), name, hcl.InitialPos); diags.HasErrors() {
				t.Errorf("an example does not parse: %v", diags)
			}
		}
	}
	if pages, err := os.ReadDir("rules"); err != nil || len(pages) != len(patterns.Names()) {
		t.Errorf("%d pages for %d rules (%v)", len(pages), len(patterns.Names()), err)
	}
}

func TestUnknownRule(t *testing.T) {
	for _, name := range []string{"", "hash", "../rules/hash-key"} {
		if _, ok := docs.Rule(name); ok || docs.Summary(name) != "" {
			t.Errorf("%q has a page", name)
		}
	}
}
