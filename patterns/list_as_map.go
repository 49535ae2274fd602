package patterns

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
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
	if refs.FindInText(list, isImpure) != nil {
		return Table{} // it has no lasting elements to name
	}
	w := &mapWriter{Analysis: a, isPassed: isPassed, names: map[string]string{}}
	text := w.write(list, false)
	if w.mayClash() {
		w = &mapWriter{Analysis: a, isPassed: isPassed, names: map[string]string{}, byAddress: true}
		text = w.write(list, false)
	}
	if list.Span().HasComment() && countCommentMarks(text) < countCommentMarks(list.Text()) {
		return Table{} // a comment would be lost
	}
	return Table{text, w.isGuess || w.variables > 1}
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

	// names has what each made-up name stands for. No two things get one, since merge() silently drops a key that comes twice.
	names     map[string]string
	literals  []string // the known elements, which are their own keys
	hasInputs bool     // some known elements are not literals
	byAddress bool     // a name is a whole address, which no such element is

	variables int // the apply-time elements that a caller chooses, and so may exchange
	isGuess   bool
}

// mayClash reports whether a known element may be the same text as a made-up name.
func (w *mapWriter) mayClash() bool {
	return len(w.names) > 0 && w.hasInputs || slices.ContainsFunc(w.literals, func(text string) bool { return w.names[text] != "" })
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
		w.hasInputs = true
		return keyedByItself(list, list.Text())
	case w.joinedLists(list) != nil:
		var maps []string
		unknown := slices.DeleteFunc(slices.Clone(w.joinedLists(list)), func(part *config.Node) bool { return !w.isApplyTime(part) })
		for _, part := range w.joinedLists(list) {
			// The keys of one map input stay as they are, so that its known elements are still their own.
			maps = append(maps, w.write(part, isMerged || len(unknown) > 1 || !isVariable(part.Unwrap("values"))))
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
	mayBeString := func(part *config.Node) bool { return !isList(w.Solver, part) && !isOpaque(part) }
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

func isVariable(n *config.Node) bool { return n != nil && n.Ref().Kind == config.Variable }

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
	return withLabel(w.newName(source, source.Text()), key)
}

func withLabel(label, key string) string {
	quoted := config.Quote(label + "-")
	return quoted[:len(quoted)-1] + "${" + key + `}"`
}
