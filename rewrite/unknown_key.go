package rewrite

import (
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.UnknownKey, staticKeys) }

// staticKeys offers the known part of the key, or the keys of the resource that it is read from:
//
//	toset([for d in aws_ebs_volume.this : d.id])
//	{ for key, d in aws_ebs_volume.this : key => d.id }
//
// Failing that, a list of apply-time strings becomes a map, also where it is a module's input.
// The old keys come from state.
func staticKeys(in module, m patterns.UnknownKeys) edit.Fix {
	advice, b := edit.Refuse(reason.New(reason.NoStaticKey, "%s", m.Advice)), m.Broken[0]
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
	switch {
	case b.Module.IsInstalled(): // its loop cannot be edited, so only what the call passes can change
	case len(m.Calls) > 0 && m.ListInput(in.Analysis) != nil:
		if fix, applies := listInputAsMap(in, m); applies {
			return unlessUnknown(fix, advice)
		}
	case len(m.Calls) == 0:
		if key, ok := in.TableOrigin(b); ok {
			return unlessUnknown(rekeyTable(in, key, b), advice)
		}
	}
	return advice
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

func rekeyTable(in module, key patterns.FragileKey, broken *config.Block) edit.Fix {
	fix, _ := rekeyUnknown(in, in.Analysis, key, broken)
	return fix
}

// unlessUnknown gives the advice if the map has turned out to have no known keys either.
func unlessUnknown(fix, advice edit.Fix) edit.Fix {
	if code := fix.Reason.Code; code == reason.ElementsUnknown || code == reason.KeyNotPlannable || code == reason.OldKeysInvalid {
		return advice
	}
	return fix
}
