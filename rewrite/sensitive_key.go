package rewrite

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/secrets"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.SensitiveKey, unmark) }

// unmark takes the mark off a condition, or else off the keys. Every value keeps its own:
//
//	if nonsensitive(sensitive(user.password != ""))
//	for_each = { for key in nonsensitive(keys(var.passwords)) : key => var.passwords[key] }
//
// It is never safe, since the source cannot show that a name is no secret.
func unmark(in module, m patterns.SensitiveKeys) edit.Fix {
	if refusal := cmp.Or(checkKeysAreNoSecret(in, m), checkKeysAreKnown(in, m)); refusal != nil {
		return edit.Refuse(refusal)
	}
	if conditions := conditionsOf(m); conditions != nil && !m.Value.HasUnmarkedSecret() {
		// A condition in a local may mark other things too, which must stay sensitive.
		if fix := checked(m, unmarkConditions(m, conditions), in.options.Checker(m.Block.Module)); fix.Class != edit.None {
			return fix
		}
	}
	if refusal := checkMapOrSet(in, m); refusal != nil {
		return edit.Refuse(refusal)
	}
	return unmarkKeys(m)
}

func checkKeysAreNoSecret(in module, m patterns.SensitiveKeys) *reason.Reason {
	if source := secretForAnyCaller(in, m.ForEach); source != "" {
		return secretInKeys(source)
	}
	if slices.ContainsFunc(in.KnownValues(m.ForEach), hasSecretKey) {
		return secretInKeys(m.Value.Marks[0].Source)
	}
	return nil
}

func secretInKeys(source string) *reason.Reason {
	return reason.New(reason.SecretInKeys, "the keys would show the content of %s in every plan", source).
		Then("key the instances by names, and keep the secrets in the values; if these are no secrets, use nonsensitive()")
}

// hasSecretKey looks for a token or the like among the keys of a map, or the elements of a list or a set.
func hasSecretKey(collection cty.Value) bool {
	collection, _ = collection.UnmarkDeep()
	if !collection.CanIterateElements() {
		return false
	}
	for key, element := range collection.Elements() {
		if key.Type() != cty.String {
			key = element
		}
		if key.Type() == cty.String && key.IsKnown() && !key.IsNull() && (secrets.InText(key.AsString()) || secrets.IsKeyMaterial(key.AsString())) {
			return true
		}
	}
	return false
}

// checkKeysAreKnown refuses where the plan would fail all the same, for keys that are not known until apply.
func checkKeysAreKnown(in module, m patterns.SensitiveKeys) *reason.Reason {
	for _, failure := range in.Flow.Failures() {
		if failure.Try == nil && slices.ContainsFunc(failure.Broken, func(b flow.Broken) bool { return b.Block == m.Block }) {
			return reason.New(reason.NoStaticKey, "the keys are also not known until apply").
				Then("decide the instances by something that the configuration sets, and not by %s", failure.Sources[0].Name)
		}
	}
	return nil
}

// conditionsOf is nil unless every mark comes through a condition in the block's own module.
func conditionsOf(m patterns.SensitiveKeys) (conditions []*config.Node) {
	for _, mark := range m.Value.Marks {
		if mark.Condition == nil || mark.Condition.Module() != m.Block.Module {
			return nil
		}
		conditions = appendNew(conditions, mark.Condition)
	}
	return conditions
}

func unmarkConditions(m patterns.SensitiveKeys, conditions []*config.Node) edit.Fix {
	fix := edit.NewFix(edit.Unsafe, reason.New(reason.UnmarkCondition, "make only the result of the condition not sensitive").
		With("a plan then shows that result, which tells something about %s", m.Value.Marks[0].Source))
	for _, condition := range conditions {
		if condition.Inner() != condition && condition.Text()[0] == '(' {
			wrap(&fix, condition, "nonsensitive(sensitive", ")")
		} else {
			wrap(&fix, condition, "nonsensitive(sensitive(", "))")
		}
	}
	return fix
}

// checkMapOrSet needs the type, as keys() fails on a set. Where every plan fails, the known values will do.
func checkMapOrSet(in module, m patterns.SensitiveKeys) *reason.Reason {
	kind := m.Alone().Kind
	if kind == infer.Map || kind == infer.Set {
		return nil
	}
	if m.IsInconsistent || m.Value.Kind != infer.Unknown && m.Value.Kind != infer.Map && m.Value.Kind != infer.Set {
		return reason.New(reason.MapOrSet, "for_each is also neither a map nor a set").Then("fix its invalid-for-each finding first")
	}
	known := in.KnownValues(m.ForEach)
	areMaps := !slices.ContainsFunc(known, func(v cty.Value) bool { return infer.KindOf(v.Type()) != infer.Map })
	if areMaps && (m.Alone().IsNoSet() || isAlwaysMarked(m) && len(known) > 0) {
		return nil
	}
	return reason.New(reason.MapOrSet, "for_each may be a map or a set, and each needs another fix").Then("declare the type of the variable")
}

func isAlwaysMarked(m patterns.SensitiveKeys) bool {
	return slices.ContainsFunc(m.Alone().Marks, func(mark infer.Mark) bool { return mark.IsAlways })
}

// unmarkKeys reads each value from the collection again, so it is sensitive exactly when it was.
func unmarkKeys(m patterns.SensitiveKeys) edit.Fix {
	fix := edit.NewFix(edit.Unsafe, reason.New(reason.UnmarkKeys, "make only the keys not sensitive").
		With("they then show in every plan, so check that they are no secret"))
	if !m.IsOwn() {
		fix.Reason = *fix.Reason.With("that holds for every caller of the module")
	}
	if m.Alone().Kind == infer.Unknown {
		fix.Reason = *fix.Reason.With("the value is taken to be a map, which no type declares")
	}
	open, end := "nonsensitive(", ")"
	if !isAlwaysMarked(m) { // older engines reject nonsensitive() of what is not sensitive
		open, end = "nonsensitive(sensitive(", "))"
	}
	if m.Alone().Kind == infer.Set {
		wrap(&fix, m.Expr, open, end)
		return fix
	}
	source := m.Expr.Text()
	if m.Expr.Ref().Kind == config.NoRef {
		name := hclgen.LocalName(m.Block.Module, hclgen.Label(m.Block)+"_instances")
		fix.Before(m.Block.Lead(), fmt.Sprintf("locals {\n  %s = %s\n}\n\n", name, source))
		source = "local." + name
	}
	fix.Replace(m.Expr.Span(), fmt.Sprintf("{ for key in %skeys(%s)%s : key => %s[key] }", open, source, end, source))
	return fix
}
