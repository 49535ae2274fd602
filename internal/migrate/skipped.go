package migrate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/patterns"
)

// The rules see a module without its skipped files: see config.Skipped. What is here takes back each
// finding and each fix that such a file could make wrong.

// need is a skipped file, with what it may have that bears on a fix.
type need struct {
	file *config.Skipped
	may  string
}

func needOf(file *config.Skipped, format string, args ...any) *need {
	if file == nil {
		return nil
	}
	return &need{file, fmt.Sprintf(format, args...)}
}

func (n *need) refusal(relative func(string) string) *reason.Reason {
	problem := n.file.Problem
	place := reason.Place{Path: problem.Path, Name: relative(problem.Path), Line: problem.Line}
	why := reason.New(reason.UnreadableFile, "%s cannot be read, and may %s", place.Name, n.may).With("%s: %s", place, problem.Message)
	why.Place = place
	return why.Then("make that file readable, or make the change by hand")
}

// allowForSkipped takes the offers of an analysis that started in top, each with its site.
func (r *analyser) allowForSkipped(view *config.View, top *config.Module, offers []*offer, sites []patterns.Site) (kept []*offer) {
	for i, o := range offers {
		if mayBeOverridden(sites[i].At, top) {
			continue
		}
		kept = append(kept, o)
		isRekey := o.Fix.Rekeyed != nil || slices.ContainsFunc(patterns.Definitions(), func(rule patterns.Definition) bool {
			return rule.Name == sites[i].Rule && rule.Rekeys
		})
		if o.Fix.Class == edit.None && !isRekey {
			continue
		}
		// A re-key may have been refused for what the file holds, with a reason that would mislead.
		if found := findNeed(view, sites[i].At, o.Fix, isRekey); found != nil {
			o.Fix = edit.Refuse(found.refusal(r.relative))
		}
	}
	return kept
}

func hasSkipped(view *config.View) bool {
	return slices.ContainsFunc(view.Loaded(), func(dir string) bool { return len(view.Module(dir).Skipped()) > 0 })
}

// mayBeOverridden reports whether a skipped override file may change what a finding is about. The
// analysis that made the finding started in top.
func mayBeOverridden(at config.Span, top *config.Module) bool {
	m := at.Block.Module
	if m != top && slices.ContainsFunc(top.Skipped(), (*config.Skipped).IsOverride) {
		return true
	}
	isOverridden := func(address string) bool {
		file := m.SkippedDefining(address)
		return file != nil && file.IsOverride()
	}
	address, expressions := at.Block.Top().Address(), refs.Arguments(at.Block.Top())
	if a := at.Attr(); a != nil && a.IsLocal() {
		address, expressions = a.Address(), []*config.Node{a.Root()}
	}
	for n := range (refs.Tracer{}).Dependencies(expressions...) {
		if namesDeclaration(n) && isOverridden(n.Ref().Address) {
			return true
		}
	}
	return isOverridden(address)
}

func namesDeclaration(n *config.Node) bool {
	return slices.Contains([]config.RefKind{config.Variable, config.Local, config.Resource, config.Call}, n.Ref().Kind)
}

// declaration is a block or a local value.
type declaration struct {
	module  *config.Module
	address string
}

// findNeed finds a skipped file without which the fix for a finding is not known to be right, or is nil.
// For a refused fix, it goes by the finding alone.
func findNeed(view *config.View, at config.Span, fix edit.Fix, isRekey bool) *need {
	changed := []config.Span{at}
	for _, e := range fix.Edits {
		for _, dir := range view.Tree.Holders(e.Path) {
			m := view.Module(dir)
			if i := slices.IndexFunc(m.Skipped(), func(file *config.Skipped) bool { return file.Problem.Path == e.Path }); i >= 0 {
				return needOf(m.Skipped()[i], "be where the moved blocks go")
			}
			changed = append(changed, spansOf(m, e.Claim)...)
		}
	}
	restsOn := slices.Clone(changed)
	for _, claim := range fix.Claims {
		for _, dir := range view.Tree.Holders(claim.Path) {
			restsOn = append(restsOn, spansOf(view.Module(dir), claim)...)
		}
	}
	var declarations []declaration
	for _, s := range changed {
		declarations = append(declarations, declarationAt(s))
	}
	for _, address := range fix.Rekeyed {
		declarations = append(declarations, declaration{at.Block.Module, address})
	}
	found := cmp.Or(findDefinition(restsOn), findReader(view, declarations), findNamesake(view, fix), findTested(view, fix))
	if found == nil && isRekey {
		found = findDeployment(view, declarations)
	}
	return found
}

// spansOf places a range in the top-level block that holds it. Between blocks it gives nothing.
func spansOf(m *config.Module, at edit.Claim) (spans []config.Span) {
	for _, b := range m.Blocks {
		if whole := b.Span(); b.File.Path == at.Path && whole.Start < at.End && at.Start < whole.End {
			spans = append(spans, whole.Between(at.Start, at.End))
		}
	}
	return spans
}

func declarationAt(s config.Span) declaration {
	if a := s.Attr(); a != nil {
		return declaration{s.Block.Module, a.Address()}
	}
	return declaration{s.Block.Module, s.Block.Top().Address()}
}

// findDefinition follows the expressions around some spans through locals and through each for_each
// and count, to a name that only a skipped file can define.
func findDefinition(spans []config.Span) (found *need) {
	var start []*config.Attr
	for _, s := range spans {
		start = append(start, s.Attr(), s.Block.Top().Attr("for_each"), s.Block.Top().Attr("count"))
	}
	seen := map[*config.Attr]bool{nil: true}
	for pending := start; len(pending) > 0; pending = pending[1:] {
		a := pending[0]
		if seen[a] {
			continue
		}
		seen[a] = true
		for n := range a.Root().All() {
			if !namesDeclaration(n) {
				continue
			}
			address := n.Ref().Address
			if file := n.Module().SkippedDefining(address); file != nil {
				return needOf(file, "define %s", address)
			}
			pending = append(pending, n.Module().Under(nil).LocalAt(address), n.Target().Attr("for_each"), n.Target().Attr("count"))
		}
	}
	return nil
}

// findReader looks for a skipped file that may read a changed declaration, or anything that depends on
// one. Such a reader may need an edit, may close a cycle, or may be a data source that a change defers.
func findReader(view *config.View, changed []declaration) *need {
	seen := map[declaration]bool{}
	for pending := slices.Clone(changed); len(pending) > 0; pending = pending[1:] {
		d := pending[0]
		if seen[d] {
			continue
		}
		seen[d] = true
		b := d.module.Block(d.address)
		isOutput := b != nil && b.Type == "output"
		if b != nil {
			if found := findInCall(view, b, mayUseInputs, map[string]bool{}); found != nil {
				return found
			}
		}
		for _, file := range d.module.Skipped() {
			if file.MayName(d.address) && (!isOutput || file.IsOverride()) {
				return needOf(file, "use %s", d.address)
			}
		}
		for _, n := range d.module.References(d.address) {
			pending = append(pending, declaration{d.module, n.Attr.Address()})
		}
		if !isOutput {
			continue
		}
		if found := findCaller(view, d.module); found != nil {
			return found
		}
		calls, _ := view.Callers(d.module)
		for _, call := range calls {
			pending = append(pending, declaration{call.Module, call.Address()})
		}
	}
	return nil
}

// mayUseInputs takes in a data source, which depends_on can defer.
func mayUseInputs(file *config.Skipped) bool {
	return file.MayHold("var") || file.MayHaveBlock("data") || file.MayHaveBlock("module")
}

// mayHaveInstances is for a call that gets new keys, so that all in it has a new address.
func mayHaveInstances(file *config.Skipped) bool {
	return slices.ContainsFunc([]string{"resource", "data", "module", "moved", "removed", "variable", "output"}, file.MayHaveBlock)
}

// findInCall looks below a module call for a skipped file that matters. Any other block has none.
func findInCall(view *config.View, call *config.Block, matters func(*config.Skipped) bool, seen map[string]bool) *need {
	dir := call.ResolvedDir()
	if dir == "" || seen[dir] {
		return nil
	}
	seen[dir] = true
	callee := view.Module(dir)
	for _, file := range callee.Skipped() {
		if matters(file) {
			return needOf(file, "hold part of %s", call.Address())
		}
	}
	for _, inner := range callee.OfType("module") {
		if found := findInCall(view, inner, matters, seen); found != nil {
			return found
		}
	}
	return nil
}

func findCaller(view *config.View, m *config.Module) *need {
	for _, dir := range view.Tree.MayCall(m.Dir) {
		if file := view.Module(dir).SkippedWith("module"); file != nil {
			return needOf(file, "call this module")
		}
	}
	return nil
}

// findNamesake looks for a skipped file that may declare what the fix adds.
func findNamesake(view *config.View, fix edit.Fix) *need {
	added := map[string][]byte{}
	blocks, _ := fix.Blocks() // the fix has been checked
	for _, b := range blocks {
		added[b.Path] = append(append(added[b.Path], b.Text...), '\n')
	}
	for _, e := range fix.Edits {
		if e.Append {
			added[e.Path] = append(added[e.Path], e.Text...)
		}
	}
	for _, path := range fix.Paths() {
		for _, dir := range view.Tree.Holders(path) {
			m := view.Module(dir)
			for a := range m.Excerpt(map[string][]byte{path: added[path]}).AllAttrs() {
				if file := m.SkippedDefining(a.Address()); file != nil && (a.IsLocal() || a.Block.Top().IsResource()) {
					return needOf(file, "already define %s", a.Address())
				}
			}
		}
	}
	return nil
}

// findTested looks for a block that a test file may mean in place of a re-keyed one: one of the same
// address, in another module that the test runs.
func findTested(view *config.View, fix edit.Fix) *need {
	if !slices.ContainsFunc(fix.Paths(), func(path string) bool { return config.IsTestFile(filepath.Base(path)) }) {
		return nil
	}
	for _, dir := range view.Loaded() {
		for _, address := range fix.Rekeyed {
			if file := view.Module(dir).SkippedDefining(address); file != nil {
				return needOf(file, "define the %s that a test names", address)
			}
		}
	}
	return nil
}

// findDeployment looks, in the modules of a re-key and in all above them, for a skipped file that may
// tell where they are deployed, or where their instances have been or will be.
func findDeployment(view *config.View, changed []declaration) *need {
	var dirs []string
	for _, d := range changed {
		dirs = append(dirs, d.module.Dir)
		if b := d.module.Block(d.address); b != nil {
			if found := findInCall(view, b, mayHaveInstances, map[string]bool{}); found != nil {
				return found
			}
		}
	}
	for _, dir := range config.Reachable(dirs, view.Tree.MayCall) {
		m := view.Module(dir)
		found := findCaller(view, m)
		for _, blockType := range []string{"moved", "removed", "import", "terraform", "provider", "variable"} {
			found = cmp.Or(found, needOf(m.SkippedWith(blockType), "hold %s blocks", blockType))
		}
		if found != nil {
			return found
		}
	}
	return nil
}
