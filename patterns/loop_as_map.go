package patterns

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// writeLoop takes the keys of what a loop, a splat or values() is over. It is "" if that has only positions.
func (w *mapWriter) writeLoop(list *config.Node, isMerged bool) string {
	source, steps := list.Unwrap("values"), ""
	if splat, ok := list.Splat(); ok && refs.SplatSteps(splat) != "" {
		source, steps = splat.Source.Unwrap("values"), refs.SplatSteps(splat)
	}
	if source != nil && !isOpaque(refs.Inline(source)) && (isMerged || !isVariable(source)) {
		w.isGuess = true // two keys of a map may have one value
	}
	if source != nil && steps == "" && !isMerged {
		return source.Text()
	}
	if taken := list.Names(); source != nil {
		key, value := hclgen.Fresh(taken, "key", "k"), instanceName(source, taken)
		return fmt.Sprintf("{ for %s, %s in %s : %s => %[2]s%[5]s }", key, value, source.Text(), w.labelled(source, key, isMerged), steps)
	}
	loop, ok := list.Loop()
	if !ok || loop.Key != nil {
		return ""
	}
	if text := w.writeLookups(loop, isMerged); text != "" {
		return text
	}
	return w.writeByLoopKey(loop, isMerged)
}

// writeLookups keys [for m in var.members : aws_iam_user.this[m.name].arn] by the keys that it looks up,
// each once, as the set had each element once.
func (w *mapWriter) writeLookups(loop config.Loop, isMerged bool) string {
	index := instanceKeyIn(loop.Value)
	uses := slices.Concat(loop.Uses(config.LoopKey), loop.Uses(config.LoopValue))
	isElsewhere := func(use *config.Node) bool { return use.Within(loop.Value) && !use.Within(index) }
	if index == nil || w.isApplyTime(index) || slices.ContainsFunc(uses, isElsewhere) {
		return ""
	}
	if index.Text() == loop.For.KeyVar {
		return "" // the loop's own keys come once
	}
	key, names := loop.For.ValVar, loop.Coll.Text()
	if index.Text() != key || loop.Cond != nil || w.Solver.Kind(loop.Coll) == keys.Map {
		key = hclgen.Fresh(loop.Names(), "key", "k")
		names = fmt.Sprintf("[for %s in %s : %s%s]", loop.Variables().Text(), loop.Coll.Text(), index.Text(), filterOf(loop))
	}
	return fmt.Sprintf("{ for %s in toset(%s) : %s => %s }", key, names, w.labelled(loop.Value, key, isMerged), withInPlace(loop.Value, index, key))
}

// instanceKeyIn finds k in aws_iam_user.this[k].arn, or is nil.
func instanceKeyIn(value *config.Node) *config.Node {
	for n := range value.All() {
		if key := n.IndexKey(); key != nil && n.Target() != nil && n.Target().Attr("for_each") != nil {
			return key
		}
	}
	return nil
}

func withInPlace(whole, part *config.Node, text string) string {
	outer, inner := whole.Span(), part.Span()
	return outer.Between(outer.Start, inner.Start).Text() + text + outer.Between(inner.End, outer.End).Text()
}

// writeByLoopKey is for a loop over a map, or over known strings.
func (w *mapWriter) writeByLoopKey(loop config.Loop, isMerged bool) string {
	source, variables, key := loop.Coll, loop.Variables().Text(), loop.For.KeyVar
	if values := source.Unwrap("values"); values != nil && key == "" {
		source = values
	}
	collection := source.Text()
	switch isMap := w.Solver.Kind(source) == keys.Map; {
	case !isMap && key == "" && w.Solver.ElementKind(source) == keys.String && !w.isApplyTime(source):
		key, collection = loop.For.ValVar, "toset("+collection+")"
		w.isGuess = w.isGuess || !shows(loop, config.LoopValue)
	case !isMap:
		return ""
	default:
		w.isGuess = w.isGuess || !shows(loop, config.LoopKey) && !isOpaque(refs.Inline(source))
	}
	if key == "" {
		key = hclgen.Fresh(loop.Names(), "key", "k")
		variables = key + ", " + variables
	}
	return fmt.Sprintf("{ for %s in %s : %s => %s%s }", variables, collection, w.labelled(source, key, isMerged), loop.Value.Text(), filterOf(loop))
}

// shows reports whether the results of a loop differ as one of its variables does: it is in their text,
// or picks the instance that they are read from.
func shows(loop config.Loop, variable config.RefKind) bool {
	return slices.ContainsFunc(loop.Uses(variable), func(use *config.Node) bool {
		isInText := refs.FindInText(loop.Value, func(n *config.Node) bool { return n == use }) != nil
		return isInText || use.Within(loop.Value) && use.IndexOf() != nil && isOpaque(use.IndexOf())
	})
}

func filterOf(loop config.Loop) string {
	if loop.Cond == nil {
		return ""
	}
	return " if " + loop.Cond.Text()
}
