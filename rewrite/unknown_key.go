package rewrite

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.UnknownKey, staticKeysOrAdvice) }

// staticKeysOrAdvice makes sure that every refusal says how to change the code.
func staticKeysOrAdvice(in module, m patterns.UnknownKeys) edit.Fix {
	fix := staticKeys(in, m)
	if fix.Class == edit.None && fix.Reason.Code != reason.NoStaticKey {
		fix.Reason = *fix.Reason.With("to change the code yourself, %s", m.Advice)
	}
	return fix
}

// staticKeys offers the known part of the key, or the keys of the resource that it is read from:
//
//	toset([for d in aws_ebs_volume.this : d.id])
//	{ for key, d in aws_ebs_volume.this : key => d.id }
//
// Failing that, a list of apply-time strings becomes a map, also where it is a module's input.
// The old keys come from state.
func staticKeys(in module, m patterns.UnknownKeys) edit.Fix {
	advice, b := edit.Refuse(reason.New(reason.NoStaticKey, "nothing that is known before apply can stand in for the value").Then("%s", m.Advice)), m.Broken[0]
	if b.Attr("for_each") == nil {
		return advice
	}
	if key, analysis, ok := m.Origin(in.Analysis); ok {
		fix, hasKeys := rekeyUnknown(in, analysis, key, b)
		if fix.Class != edit.None || hasKeys {
			return fix
		}
		advice.Key = fix.Key // the advice says more than why a guess at an attribute failed
	}
	var fix edit.Fix
	var applies bool
	switch {
	case b.Module.IsInstalled(): // its loop cannot be edited, so only what the call passes can change
	case in.lacking[b].Class != "":
		return in.lacking[b]
	case len(m.Calls) > 0:
		if fix, applies = rekeyByInputs(in, m); slices.Contains([]reason.Code{reason.NeedsWorkspace, reason.NeedsState, reason.NeedsValues}, fix.Reason.Code) {
			in.lacking[b] = fix
		}
	default:
		fix, applies = rekeySet(in, m, b, func(list *config.Node) patterns.Table { return in.AsMap(list, nil) })
	}
	// The map may turn out to have no known keys either.
	if code := fix.Reason.Code; !applies || code == reason.ElementsUnknown || code == reason.KeyNotPlannable || code == reason.OldKeysInvalid {
		return advice
	}
	return fix
}

// rekeySet puts a map in place of a block's toset(). It does not apply to a list of which not even the
// length is known, as that of a deferred data source. A state would give it, so the re-key would not notice.
func rekeySet(in module, m patterns.UnknownKeys, b *config.Block, asMap func(*config.Node) patterns.Table) (fix edit.Fix, applies bool) {
	key, isGuess, ok := in.SetOrigin(b, asMap)
	if !ok || !curedBy(in.View, m, key.Origins[0].Node, key.Origins[0].Coll) {
		return fix, false
	}
	if fix, _ = rekeyUnknown(in, in.Analysis, key, b); isGuess {
		fix = asGuess(fix)
	}
	return fix, true
}

// curedBy reports whether the broken block can be planned with some text in place of what makes its keys.
func curedBy(view *config.View, m patterns.UnknownKeys, maker *config.Node, text string) bool {
	trial := edit.Fix{Class: edit.Rekey}
	trial.Replace(maker.Span(), text)
	return m.IsCuredIn(view.With(trial.Files()))
}

func asGuess(fix edit.Fix) edit.Fix {
	if fix.Class == edit.Rekey {
		fix.Class = edit.Unsafe
		fix.Reason = *fix.Reason.With("the keys are a guess, and it needs both --rekey and --unsafe").
			With("removing or exchanging elements may replace others, and an element that comes twice gets two instances")
	}
	return fix
}

// rekeyUnknown also reports whether there was any key to try.
func rekeyUnknown(in module, a *patterns.Analysis, key patterns.FragileKey, broken *config.Block) (fix edit.Fix, hasKeys bool) {
	r, _ := replacingRequest(a, key)
	if !r.IntoCalls {
		r.Block = broken
	}
	fix = rekey.Fix(in.View, r, in.options)
	hasKeys = len(r.Candidates) > 0 || r.MapKey.Key != "" || fix.Key != nil && len(fix.Key.Candidates) > 0
	return fix, hasKeys || in.options.Key(r.Block) != ""
}
