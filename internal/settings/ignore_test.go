package settings

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func TestCovers(t *testing.T) {
	// @ is the directive. Each YES must be covered, and no NO.
	for name, src := range map[string]string{
		"attribute":      "a = NO\n# @ why\nb = f(\n  YES,\n  YES)\nc = NO\n",
		"block":          "// @\n\n# more\nYES \"b\" {\n  a = YES\n\n  b { c = YES }\n}\nNO {}\n",
		"object item":    "a = {\n  # @\n  b = [\n    YES,\n  ]\n  c = NO\n}\n",
		"list item":      "a = [\n  # @\n  YES\n  ? YES\n  : YES,\n  NO,\n]\n",
		"for clause":     "a = [\n  for k in NO :\n  # @\n  f(\n  YES)\n  if NO\n]\n",
		"trailing":       "a = NO\nb = YES # @\nc = NO\n",
		"block comment":  "/* @ */ a = YES\nb = NO\n/*\n * @\n */\nc = YES",
		"last in block":  "a {\n  # @\n}\nb = NO\n# @",
		"heredoc":        "# @\na = <<E\nx\n${YES}\nE\nb = NO\n",
		"not comments":   "a = \"# @ ${NO}\"\nb = <<E\n# @\n${NO}\nE\nc = NO\n",
		"prose":          "# see @\na = NO\n# tf-fixkeys:ignored hash-key\nb = NO\n",
		"other rule":     "# tf-fixkeys:ignore count-index hash-key\na = NO\n# tf-fixkeys:ignore\nb = NO\n",
		"several rules":  "# tf-fixkeys:ignore count-index, hash-key, as agreed\na = YES\n",
		"file":           "a = YES\n# tf-fixkeys:ignore-file generated code\nb = YES\n",
		"file, one rule": "\ufeff# tf-fixkeys:ignore-file hash-key\na = YES\n",
		"file, another":  "# tf-fixkeys:ignore-file count-index why\na = NO\n",
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			src := strings.NewReplacer("@", marker+" hash-key", "\n", lineEnd).Replace(src)
			ignored := Ignores([]byte(src))
			for _, at := range regexp.MustCompile("YES|NO").FindAllStringIndex(src, -1) {
				if got := ignored.Covers("hash-key", at[0]); got != (src[at[0]] == 'Y') {
					t.Errorf("%s: Covers is %v after %q", name, got, src[:at[0]])
				}
			}
		}
	}
}

func TestCheck(t *testing.T) {
	src := "# tf-fixkeys:ignore hash-key,hash-kye why\na = 1 # tf-fixkeys:ignore\n# tf-fixkeys:ignore-file\n"
	var got []string
	for _, err := range Ignores([]byte(src)).Check("m.tf", known) {
		got = append(got, err.Error())
	}
	want := []string{
		`m.tf:1: there is no rule "hash-kye": the rules are hash-key, count-index`,
		"m.tf:2: this comment names no rule, so it ignores nothing: write tf-fixkeys:ignore RULE reason",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestIgnoreComment(t *testing.T) {
	// @ is the inserted comment, and X the finding.
	for _, want := range []string{
		"@\na = X",
		"\ufeff@\r\na = X\r\n",
		"r {\n\ta = 1 # one\n\t@\n\tb = {\n\t\tc = X\n\t}\n}\n",
		"r {\r\n  @\r\n  a = <<-E\r\n  text\r\n  ${\r\nX}\r\n  E\r\n}\r\n",
		"r {\n  a = <<E\nE\n  @\n  b { c = [\n X] }\n}\n",
		"a { b = 1 }\n@\nX \"l\" {\n}\n",
		"a = 1\n@\n/* two\nlines */ b = [for k in\n X : k]\n",
	} {
		src := regexp.MustCompile(`[ \t]*@\r?\n`).ReplaceAllString(want, "")
		at, text := FindCommentPlaces([]byte(src)).IgnoreComment(strings.Index(src, "X"), "hash-key")
		got := src[:at] + text + src[at:]
		if got != strings.Replace(want, "@", "# "+marker+" hash-key", 1) {
			t.Errorf("got %q, want %q", got, want)
		}
		if _, diags := hclsyntax.ParseConfig([]byte(got), "", hcl.InitialPos); diags.HasErrors() {
			t.Errorf("%q: %v", got, diags)
		}
		if !Ignores([]byte(got)).Covers("hash-key", strings.Index(got, "X")) {
			t.Errorf("%q does not cover its finding", got)
		}
	}
}
