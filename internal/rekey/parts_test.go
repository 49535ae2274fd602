package rekey

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ patterns, key, want string }{
		{"web-* ssh-*", "web-1a2b", "web-*"},
		{"web-* web-api-*", "web-api-1a2b", "web-api-*"},
		{"web-*", "web-api-1a2b", ""},
		{"web-*", "web-", ""},
		{"web-*", "w", ""},
		{"web-*", "web-c697b794-239f-2044-4686-6b89fec7f565", "web-*"},
		{"*:web", "q+/Z=:web", "*:web"},
		{"a*.*z", "a1.2z", "a*.*z"},
		{"a*.*z", "a1x2z", ""},
		{"web* web*", "web1", "web* web*"},
	} {
		var pairs []pair
		for pattern := range strings.FieldsSeq(c.patterns) {
			pairs = append(pairs, pair{moves.Pair{New: addrs.StringKey(pattern)}, strings.ReplaceAll(pattern, "*", "\x00")})
		}
		var found []string
		for _, p := range indexPatterns(pairs).matching(addrs.StringKey(c.key)) {
			found = append(found, p.New.Text())
		}
		if got := strings.Join(found, " "); got != c.want {
			t.Errorf("%s among %s: got %q, want %q", c.key, c.patterns, got, c.want)
		}
	}
}

func TestAdmits(t *testing.T) {
	for constraint, want := range map[string]struct{ older, newer bool }{
		">= 1.4":          {newer: true},
		"~> 1.5.0":        {newer: true},
		"> 1.3.9":         {older: true, newer: true},
		"~> 1.0":          {older: true, newer: true},
		"<= 1.4":          {older: true, newer: true},
		"!= 1.4.0":        {older: true, newer: true},
		"~> 1.3.0":        {older: true},
		"1.2.9":           {older: true},
		"< 1.4":           {older: true},
		">= 0.13, < 1.0":  {older: true},
		"not a condition": {},
		"":                {},
	} {
		if older, newer := admits(constraint, version.Must(version.NewVersion("1.4.0"))); older != want.older || newer != want.newer {
			t.Errorf("%q: got older %t and newer %t, want %+v", constraint, older, newer, want)
		}
	}
}

func TestSubstitute(t *testing.T) {
	for text, want := range map[string]string{
		`"d-${d.name}-${d.d}"`:    `"d-${X.name}-${X.d}"`,
		`[for d in d.list : d]`:   `[for d in X.list : d]`,
		`{ d = door, (d) = d.d }`: `{ d = door, (X) = X.d }`,
	} {
		if got := substitute(text, "d", "X"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// TestRename writes each environment as OLD>NEW pairs, with ? for an old key that is unknown.
func TestRename(t *testing.T) {
	for _, c := range []struct{ environments, asValue, asAddress string }{
		{"0>a 1>b | 0>a", "a", "a"},
		{"0>a | 0>b", "", ""},
		{"0>a | 1>b", "a", "a"},
		{"0>a | 1>a", "", "a"}, // the lookup found nothing in the second, and would now
		{"0>a | ?>b", "", "a"},
		{"1>b", "0", "0"},
		{"1>0", "", ""},
	} {
		p := &pairing{}
		for environment := range strings.SplitSeq(c.environments, "|") {
			p.sites = append(p.sites, pairedFrom(t, environment))
		}
		for isAddress, want := range map[bool]string{false: c.asValue, true: c.asAddress} {
			if got, ok := p.rename(addrs.StringKey("0"), isAddress); ok != (want != "") || ok && got.Text() != want {
				t.Errorf("%s, as an address %t: got %s and %t, want %q", c.environments, isAddress, got, ok, want)
			}
		}
	}
}

func pairedFrom(t *testing.T, pairs string) *pairedSite {
	t.Helper()
	var at site
	var values []cty.Value
	for word := range strings.FieldsSeq(pairs) {
		old, renamed, _ := strings.Cut(word, ">")
		key := addrs.StringKey(old)
		if old == "?" {
			key = addrs.NoKey
		}
		at.old, values = append(at.old, key), append(values, cty.StringVal(renamed))
	}
	paired, refusal := pairSite(at, Candidate{}, values, make([]string, len(values)))
	if refusal != nil {
		t.Fatal(refusal)
	}
	return paired
}

func TestArgumentsWithoutAppliedValuesDoNotAgree(t *testing.T) {
	view, m := configtest.Load(t, "-- main.tf --\n"+`resource "r" "door" { count = 0 }`)
	at := deploy.Site{Instance: eval.Standalone(view, m, eval.Inputs{})}
	if argumentsAgree(at, m.Block("r.door"), nil) {
		t.Error("the arguments were taken to agree with state")
	}
}

func TestIntentNeedsEveryOldKey(t *testing.T) {
	for forEach, want := range map[string]bool{
		`{ for n in ["a"] : md5(n) => n }`:         true,
		`{ for n in ["a"] : md5(var.unset) => n }`: false,
		`{ for n in var.unset : md5(n) => n }`:     false,
	} {
		view, m := configtest.Load(t, "-- main.tf --\nvariable \"unset\" {}\n"+`resource "r" "door" { for_each = `+forEach+" }")
		b := m.Block("r.door")
		loop, _ := b.Attr("for_each").Root().Loop()
		origin := Origin{Node: loop.Node, ValVar: "n", Coll: loop.Coll.Text(), Old: loop.Key.Text()}
		s := subject{Request: Request{Block: b, Origins: []Origin{origin}}, view: view}
		meant := intent(s, &pairing{candidate: Candidate{Key: "n"}}, change{}, Options{})
		if _, ok := meant.NewKeys(eval.Standalone(view, m, eval.Inputs{})); ok != want {
			t.Errorf("%s: got %t, want %t", forEach, ok, want)
		}
	}
}
