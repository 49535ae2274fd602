package rekey

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// HasKey reports whether the origins of a request make the user's key already, so that the same
// command can run twice. A key in terms of each.key would apply again and again. It is in place if
// the present key has its form, and either moved blocks show that it was applied, or to apply it
// would move nothing.
func HasKey(view *config.View, r Request, opts Options) bool {
	s, refusal := newSubject(view, r)
	if refusal != nil {
		return false
	}
	key := opts.Key(r.Block)
	if s.Origins[0].hasKey(key) {
		return true
	}
	if !s.Origins[0].hasFormOf(key) {
		return s.Origins[0].hasCountedKey(key) && mayHaveBeenCounted(s, opts)
	}
	if needsNoMoves(s, opts) {
		return true
	}
	old, _ := findOldKeys(s, opts)
	return wasMovedBy(key, s, old) || movesNothing(key, s, old)
}

// checkKeyIsNew keeps the user's key from being applied to its own result.
func checkKeyIsNew(key string, s subject) *reason.Reason {
	switch {
	case key == "" || s.Counted != nil:
	case s.Origins[0].hasKey(key):
		return reason.New(reason.KeyUnchanged, "`%s` is the key already", key)
	case s.Origins[0].hasFormOf(key):
		return reason.New(reason.KeyUnchanged, "`%s` seems to have been applied already: the key is `%s`", key, s.Origins[0].Old).
			With("to apply it a second time, write it without each.key")
	}
	return nil
}

// hasKey reports whether a key is the origin's own in other words.
func (o Origin) hasKey(key string) bool {
	if usesName(key, "count") {
		return o.hasCountedKey(key)
	}
	return normalForm(respell(key, o.spellings(asOperand(o.Old)))) == normalForm(o.Old)
}

// hasCountedKey reports whether a count over the origin's collection would have been given the
// origin's key. There each.value meant the element, whatever the value is now.
func (o Origin) hasCountedKey(key string) bool {
	element, collection := o.ValVar, o.Node
	if loop, isLoop := o.Node.Loop(); isLoop {
		collection = loop.Coll
	} else if o.Unwritten {
		element = o.Old // the count was over the keys
	}
	spellings := map[string]string{"each.value": element, "count.index": o.KeyVar}
	if collection.Function() == "range" && len(collection.Kids) == 1 && o.KeyVar == "" {
		spellings["count.index"] = element
		return normalForm(respell(key, spellings)) == normalForm(o.Old)
	}
	source := unspaced(collection.Text() + "," + refs.Inline(collection).Text() + ",")
	for pick, list := range countedPicks(key) {
		isInSource, _ := regexp.MatchString(regexp.QuoteMeta(list)+`[^\w-]`, source)
		if isInSource || list == "keys("+unspaced(collection.Text())+")" {
			spellings[pick] = element
		}
	}
	return normalForm(respell(key, spellings)) == normalForm(o.Old)
}

var countedPick = regexp.MustCompile(`^(?:(.+)\[count\.index\]|element\((.+),count\.index\))$`)

// countedPicks maps each LIST[count.index] in a key to its LIST, both without spaces.
func countedPicks(key string) map[string]string {
	picks := map[string]string{}
	_ = hclsyntax.VisitAll(parse(key), func(n hclsyntax.Node) hcl.Diagnostics {
		for _, at := range spelledRanges(n) {
			if match := countedPick.FindStringSubmatch(unspaced(key[at.Start.Byte:at.End.Byte])); match != nil {
				picks[match[0]] = match[1] + match[2]
			}
		}
		return nil
	})
	return picks
}

// hasFormOf reports whether the origin's key is the user's with something in place of each.key, as
// "x/${p.file}" is for "x/${each.key}".
func (o Origin) hasFormOf(key string) bool {
	if !usesEachKey(key) {
		return false
	}
	const hole = "__old_key"
	pattern := regexp.QuoteMeta(normalForm(respell(key, o.spellings(hole))))
	pattern = strings.NewReplacer(`\$\{`+hole+`\}`, ".+", hole, ".+").Replace(pattern)
	matched, _ := regexp.MatchString("(?s)^"+pattern+"$", normalForm(o.Old))
	return matched
}

// normalForm is an expression without what a formatter or a re-key may add or drop: spacing,
// comments, parentheses around the whole and the quotes of "${x}".
func normalForm(text string) string {
	inner := func(e hclsyntax.Expression) string { return normalForm(text[e.Range().Start.Byte:e.Range().End.Byte]) }
	switch e := parse(text).(type) {
	case *hclsyntax.ParenthesesExpr:
		return inner(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return inner(e.Wrapped)
	}
	var form strings.Builder
	tokens, _ := hclsyntax.LexExpression([]byte(text), "", hcl.InitialPos)
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			form.Write(token.Bytes)
		}
	}
	return form.String()
}

func needsNoMoves(s subject, opts Options) bool {
	return opts.NoState || !slices.ContainsFunc(s.members, func(m member) bool { return m.block.HasState() })
}

func mayHaveBeenCounted(s subject, opts Options) bool {
	if needsNoMoves(s, opts) {
		return true
	}
	for _, former := range formerKeys(s, opts.Environments.Deployments(s.view, s.Block.Module)) {
		if slices.ContainsFunc(former, func(key addrs.Key) bool { return key != addrs.StringKey(key.Text()) }) {
			return true
		}
	}
	return false
}

// formerKeys lists for each key of the blocks those that a moved block takes to it, in their module or above.
func formerKeys(s subject, deployments deploy.Deployments) map[addrs.Key][]addrs.Key {
	former := map[addrs.Key][]addrs.Key{}
	for _, path := range deployments.Paths {
		for _, move := range path.Top.Moves() {
			leadsHere := func(m member) bool { return move.To.WithoutKeys() == path.Address().Block(m.block.Address()) }
			if move.From.Key != addrs.NoKey && slices.ContainsFunc(s.members, leadsHere) {
				former[move.To.Key] = append(former[move.To.Key], move.From.Key)
			}
		}
	}
	return former
}

// wasMovedBy reports whether a moved block does to an instance what the user's key asks for.
func wasMovedBy(key string, s subject, old oldKeys) bool {
	former := formerKeys(s, old.deployments)
	for _, at := range old.sites {
		for _, present := range at.old {
			for _, from := range former[present] {
				c := Candidate{Key: respell(key, s.Origins[0].spellings(config.Quote(from.Text())))}
				if newKeysByOld(s, c, at.Instance, at.old)[present] == present {
					return true
				}
			}
		}
	}
	return false
}

// movesNothing holds for lower(each.key) over keys in lower case, and where there is no instance.
func movesNothing(key string, s subject, old oldKeys) bool {
	c := Candidate{Key: inLoopTerms(key, s, old)}
	for _, at := range old.sites {
		for present, next := range newKeysByOld(s, c, at.Instance, at.old) {
			if next != present {
				return false
			}
		}
	}
	return len(old.sites) > 0
}
