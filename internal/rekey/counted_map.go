package rekey

import "tf-fixkeys/internal/config"

// countedMap is MAP if the list is keys(MAP), those are the new keys, and MAP is a variable or a local.
func (e *countedEdit) countedMap() *config.Node {
	m := e.List.Unwrap("keys")
	if e.ByMapKeys {
		m = e.List.Unwrap("values")
	}
	if m == nil || !e.isSet || m.Ref().Kind != config.Variable && m.Ref().Kind != config.Local {
		return nil
	}
	return m
}

// isMapValue reports whether a pick from a list is values(MAP)[count.index].
func (e *countedEdit) isMapValue(whole, list *config.Node) bool {
	m := e.countedMap()
	if m == nil || whole == nil || whole.Span().HasComment() {
		return false
	}
	of := list.Unwrap("values")
	return of != nil && of.Text() == m.Text()
}

// readMapValues rewrites those picks, and returns the block's for_each. That is the map itself, unless
// each.value is needed for something else, or a conditional could convert the values.
func (e *countedEdit) readMapValues(value *eachValue, forEach string) string {
	m := e.countedMap().Text()
	read := m + "[each.key]"
	if len(e.Conds) == 0 && len(value.fields) == 0 {
		forEach, read = m, "each.value"
	}
	for _, span := range value.ofMap {
		e.fix.Replace(span, read)
	}
	return forEach
}
