package golden

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/migrate"
)

// TestPrefiltersChangeNoFinding runs each case with and without the byte scans that spare the
// parser. It also sets the tokens of each case apart in other ways, which must change no finding.
func TestPrefiltersChangeNoFinding(t *testing.T) {
	for _, c := range loadCases(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			want := findingsIn(t, c.files.write(t.TempDir()), true)
			for _, gap := range []string{"", " ", "\n", " /* c */ "} {
				if d := cmp.Diff(want, findingsIn(t, spaced(c.files, gap).write(t.TempDir()), false)); d != "" {
					t.Errorf("with %q between tokens (-without prefilters +with):\n%s", gap, d)
				}
			}
		})
	}
}

// TestPrefiltersChangeNoFindingSince does the same for the cases that are compared with a commit.
func TestPrefiltersChangeNoFindingSince(t *testing.T) {
	for _, c := range loadCases(t) {
		if !slices.Contains(c.Args, "--since") {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			want := findingsWith(t, migrate.Options{Dir: c.checkout(t, "").dir, Since: "HEAD", NoPrefilters: true})
			if len(want) == 0 && c.want["reasons"] != "" {
				t.Fatal("the case has findings, but this run has none to compare")
			}
			for _, gap := range []string{"", " ", "\n", " /* c */ "} {
				respaced := *c
				respaced.files, respaced.overlay = spaced(c.files, gap), spaced(c.overlay, gap)
				got := findingsWith(t, migrate.Options{Dir: respaced.checkout(t, "").dir, Since: "HEAD"})
				if d := cmp.Diff(want, got); d != "" {
					t.Errorf("with %q between tokens (-without prefilters +with):\n%s", gap, d)
				}
			}
		})
	}
}

// TestPrefiltersChangeNoFindingInTree is for a large tree: go test ./golden -run InTree -tree DIR.
func TestPrefiltersChangeNoFindingInTree(t *testing.T) {
	dir := must(filepath.Abs(*benchTree))
	if d := cmp.Diff(findingsIn(t, dir, true), findingsIn(t, dir, false)); d != "" {
		t.Errorf("(-without prefilters +with):\n%s", d)
	}
}

func findingsIn(t *testing.T, dir string, noPrefilters bool) map[string]int {
	t.Helper()
	return findingsWith(t, migrate.Options{Dir: dir, NoPrefilters: noPrefilters})
}

func findingsWith(t *testing.T, opts migrate.Options) map[string]int {
	t.Helper()
	dir := must(filepath.EvalSymlinks(opts.Dir))
	opts.Dir, opts.Paths, opts.Jobs, opts.Say = dir, []string{"."}, 2, func(string) {}
	run, err := migrate.Run(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	findings := map[string]int{}
	for _, f := range run.Findings {
		findings[fmt.Sprint(f.Rule, " at ", f.Address, " in ", must(filepath.Rel(dir, f.Path)))]++
	}
	return findings
}

// spaced puts a gap between the tokens of each expression. A newline goes only where it means nothing.
func spaced(files tree, gap string) tree {
	result := tree{}
	for name, text := range files {
		result[name] = text
		if (strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu")) && !strings.HasPrefix(text, linkTo) {
			result[name] = spacedSource(text, gap)
		}
	}
	return result
}

func spacedSource(text, gap string) string {
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos)
	var out strings.Builder
	var open []hclsyntax.Token // the brackets and quotes around the token, with a for in place of its brace
	done := 0
	for i, token := range tokens[:len(tokens)-1] {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			open = append(open, token)
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc:
			open = open[:max(0, len(open)-1)]
		}
		if len(open) == 0 || token.Type != hclsyntax.TokenIdent && token.Type != hclsyntax.TokenDot {
			continue
		}
		inner := &open[len(open)-1]
		if string(token.Bytes) == "for" && inner.Type == hclsyntax.TokenOBrace {
			*inner = token
		}
		inTemplate := inner.Type == hclsyntax.TokenOQuote || inner.Type == hclsyntax.TokenOHeredoc
		if !inTemplate && (gap != "\n" || inner.Type != hclsyntax.TokenOBrace) {
			out.WriteString(text[done:token.Range.End.Byte] + gap)
			if done = token.Range.End.Byte; gap != "" {
				done = tokens[i+1].Range.Start.Byte // the gap takes the place of any spaces
			}
		}
	}
	return out.String() + text[done:]
}
