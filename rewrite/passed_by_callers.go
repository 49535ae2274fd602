package rewrite

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/patterns"
)

// maxCallPaths bounds the ways into one module, whose number can double at each level.
const maxCallPaths = 200

// callPaths lists the chains of calls that end in the module, each with its outermost call first.
func callPaths(in module) [][]*config.Block {
	paths := [][]*config.Block{nil}
	for i := 0; i < len(paths) && len(paths) < maxCallPaths; i++ {
		top := in.Module
		if len(paths[i]) > 0 {
			top = paths[i][0].Module
		}
		calls, _ := in.View.Callers(top)
		for _, call := range calls {
			if !slices.Contains(paths[i], call) {
				paths = append(paths, append([]*config.Block{call}, paths[i]...))
			}
		}
	}
	return paths[1:]
}

// secretForAnyCaller names a sensitive value whose content would show in the keys, or is "".
// A fix in a module holds for all its callers, and any of them may pass a secret.
func secretForAnyCaller(in module, f patterns.ForEach) string {
	if source := f.Value.SecretInKeys(); source != "" {
		return source
	}
	for _, path := range callPaths(in) {
		frame := in.Infer.Top(path[0].Module)
		for _, call := range slices.Concat(path, f.Calls) {
			if frame != nil {
				frame = frame.Child(call)
			}
		}
		if frame == nil {
			continue
		}
		if source := frame.Value(f.Expr).SecretInKeys(); source != "" {
			return source
		}
	}
	return ""
}

// isPassedApplyTime reports whether a caller, at any level above, passes elements for a list that are not known until apply.
func isPassedApplyTime(view *config.View, list *config.Node, seen map[*config.Attr]bool) bool {
	calls, _ := view.Callers(list.Module())
	for n := range (refs.Tracer{}).Dependencies(list) {
		if n.Ref().Kind != config.Variable {
			continue
		}
		for _, call := range calls {
			argument := call.Attr(n.Ref().Name)
			if argument == nil || seen[argument] {
				continue
			}
			seen[argument] = true
			if flow.New(view, call.Module).ElementsApplyTime(argument.Root()) || isPassedApplyTime(view, argument.Root(), seen) {
				return true
			}
		}
	}
	return false
}
