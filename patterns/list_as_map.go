package patterns

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// Table is a map whose values are the elements of a list of strings, under keys that are known at plan time.
type Table struct {
	Text string // "" if there is no such map
	// IsGuess is set if the next edit may cost more than it did with the elements as keys: two keys may
	// come to hold one element, or they are positions in a list that the user orders.
	IsGuess bool
}

// AsMap writes the table for a list. An element that is known is its own key, so its instance needs no move.
//
//	["basic", aws_iam_policy.audit.arn]     { basic = "basic", audit = aws_iam_policy.audit.arn }
//	[for s in aws_subnet.this : s.id]       { for key, s in aws_subnet.this : key => s.id }
//	module.vpc.subnet_ids                   { for i, id in module.vpc.subnet_ids : i => id }
//
// isPassed tells the apply-time values that a caller passes, and may be nil.
func (a *Analysis) AsMap(list *config.Node, isPassed func(*config.Node) bool) Table {
	w := &mapWriter{Analysis: a, isPassed: isPassed, names: map[string]bool{}}
	text := w.write(list, false)
	if list.Span().HasComment() && countCommentMarks(text) < countCommentMarks(list.Text()) {
		return Table{} // a comment would be lost
	}
	return Table{text, w.isGuess}
}

func countCommentMarks(text string) int {
	return strings.Count(text, "#") + strings.Count(text, "//") + strings.Count(text, "/*")
}

// HasApplyTime reports whether AsMap would give some element of a list another key than itself.
func (a *Analysis) HasApplyTime(list *config.Node, isPassed func(*config.Node) bool) bool {
	return (&mapWriter{Analysis: a, isPassed: isPassed}).isApplyTime(list)
}

// ByPosition is AsMap for a list of whose elements nothing is known.
func (a *Analysis) ByPosition(list *config.Node) Table {
	return Table{(&mapWriter{Analysis: a}).byPosition(list, false), true}
}

type mapWriter struct {
	*Analysis
	isPassed func(*config.Node) bool

	names   map[string]bool // each names one element or one list, since merge() would silently drop a key that came twice
	isGuess bool
}

func (w *mapWriter) isApplyTime(n *config.Node) bool {
	return w.Flow.ApplyTime(n) || w.isPassed != nil && w.isPassed(n)
}

// write puts a name in front of computed keys if the map is to be merged: two lists both have a 0.
func (w *mapWriter) write(list *config.Node, isMerged bool) string {
	list = list.Inner()
	choice, isConditional := list.Conditional()
	switch name, written := list.Function(), refs.Inline(list); {
	case list.Text() == "null":
		return "null"
	case (name == "toset" || refs.KeepsSet.Has(name)) && len(list.Kids) == 1 && !list.Expands():
		return w.write(list.Kids[0], isMerged)
	case isConditional:
		return joinMaps(choice.Test.Text()+" ? ", " : ", "", w.write(choice.True, isMerged), w.write(choice.False, isMerged))
	case list.IsTuple():
		return w.writeTuple(list)
	case !w.isApplyTime(list):
		return keyedByItself(list, list.Text())
	case w.joinedLists(list) != nil:
		var maps []string
		for _, part := range w.joinedLists(list) {
			maps = append(maps, w.write(part, true))
		}
		return joinMaps("merge(", ", ", ")", maps...)
	case written != list && !isOpaque(written) && !written.Span().HasComment():
		return w.write(written, isMerged)
	}
	if text := w.writeLoop(list, isMerged); text != "" {
		return text
	}
	w.isGuess = w.isGuess || !isOpaque(refs.Inline(list))
	return w.byPosition(list, isMerged)
}

// joinedLists gives a and b for concat(a, b), and for flatten([a, b]).
func (w *mapWriter) joinedLists(n *config.Node) []*config.Node {
	if (n.Function() == "concat" || n.Function() == "setunion") && !n.Expands() {
		return n.Kids
	}
	mayBeString := func(part *config.Node) bool { return !isList(w.Solver, part) }
	if lists := n.Unwrap("flatten"); lists != nil && lists.IsTuple() && !slices.ContainsFunc(lists.Kids, mayBeString) {
		return lists.Kids
	}
	return nil
}

// isOpaque recognises a list that has nothing but its positions to go by: a module's output, or a splat of a counted block.
func isOpaque(list *config.Node) bool {
	counted, _ := refs.CountedInstances(list)
	return counted != nil || list.Ref().Kind == config.Call || list.Ref().Kind == config.Resource
}

func joinMaps(open, separator, end string, maps ...string) string {
	if slices.Contains(maps, "") {
		return ""
	}
	return open + strings.Join(maps, separator) + end
}

// keyedByItself takes the text of a list whose elements are known, to stand in place of another.
func keyedByItself(list *config.Node, text string) string {
	name := hclgen.ElementName(list)
	if list.IsTuple() && !list.Attr.Repeats() {
		name = hclgen.Singular(list.Attr.Name)
	}
	return fmt.Sprintf("{ for %s in toset(%s) : %[1]s => %[1]s }", hclgen.Fresh(list.Names(), name, "item"), text)
}

// writeLoop takes the keys of what a loop, a splat or values() is over. It is "" if that has only positions.
func (w *mapWriter) writeLoop(list *config.Node, isMerged bool) string {
	source, steps := list.Unwrap("values"), ""
	if splat, ok := list.Splat(); ok && refs.SplatSteps(splat) != "" {
		source, steps = splat.Source.Unwrap("values"), refs.SplatSteps(splat)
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
	var index *config.Node
	for n := range loop.Value.All() {
		if key := n.IndexKey(); key != nil && n.Target() != nil && n.Target().Attr("for_each") != nil && index == nil {
			index = key
		}
	}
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
	value, at := loop.Value.Span(), index.Span()
	text := value.Between(value.Start, at.Start).Text() + key + value.Between(at.End, value.End).Text()
	return fmt.Sprintf("{ for %s in toset(%s) : %s => %s }", key, names, w.labelled(loop.Value, key, isMerged), text)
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
	case !isMap:
		return ""
	default:
		showsKey := slices.ContainsFunc(loop.Uses(config.LoopKey), func(use *config.Node) bool { return use.Within(loop.Value) })
		w.isGuess = w.isGuess || !showsKey && !isOpaque(refs.Inline(source)) // two keys of a map may have one value
	}
	if key == "" {
		key = hclgen.Fresh(loop.Names(), "key", "k")
		variables = key + ", " + variables
	}
	return fmt.Sprintf("{ for %s in %s : %s => %s%s }", variables, collection, w.labelled(source, key, isMerged), loop.Value.Text(), filterOf(loop))
}

func filterOf(loop config.Loop) string {
	if loop.Cond == nil {
		return ""
	}
	return " if " + loop.Cond.Text()
}

func (w *mapWriter) byPosition(list *config.Node, isMerged bool) string {
	taken := list.Names()
	position, element := hclgen.Fresh(taken, "i", "index"), hclgen.Fresh(taken, nameOfElements(list), "item")
	return fmt.Sprintf("{ for %s, %s in %s : %s => %[2]s }", position, element, list.Text(), w.labelled(list, position, isMerged))
}

// nameOfElements is id for aws_subnet.this[*].id, as for var.subnet_ids.
func nameOfElements(list *config.Node) string {
	if splat, ok := list.Splat(); ok && refs.SplatSteps(splat) != "" {
		steps := strings.Split(refs.SplatSteps(splat), ".")
		return steps[len(steps)-1]
	}
	return hclgen.ElementName(list)
}

func instanceName(collection *config.Node, taken map[string]bool) string {
	if b := collection.Target(); b != nil {
		return hclgen.Instance(b, taken)
	}
	return hclgen.Fresh(taken, "item")
}

// labelled is a key, or for a map that is merged "NAME-${key}".
func (w *mapWriter) labelled(source *config.Node, key string, isMerged bool) string {
	if !isMerged {
		return key
	}
	quoted := config.Quote(w.newName(source) + "-")
	return quoted[:len(quoted)-1] + "${" + key + `}"`
}
