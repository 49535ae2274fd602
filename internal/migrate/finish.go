package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/protect"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/report"
)

// finish takes the protection out of each selected module whose moves no state in reach still needs,
// and removes the scripts of those modules.
func finish(ctx context.Context, p *project) (report.Run, error) {
	var groups []group
	taken := map[string]bool{} // a file may be linked into several modules
	scripts, awaiting := checkScripts(p)
	unprotected := map[string]bool{}
	for _, dir := range protectedModules(p) {
		if awaiting[dir] || slices.ContainsFunc(p.tree.Names(dir), commit.IsRecord) {
			continue // a script has not run, or the change is not verified, which has been reported
		}
		g, problem := unprotect(p, dir)
		if problem != nil {
			p.problems.add(*problem)
		}
		unprotected[dir] = problem == nil
		g = slices.DeleteFunc(g, func(c commit.Change) bool { return taken[c.Path] })
		for _, c := range g {
			taken[c.Path] = true
		}
		if len(g) > 0 {
			groups = append(groups, g)
		}
	}
	groups = append(groups, removeScripts(p, scripts, unprotected)...)
	if err := ctx.Err(); err != nil {
		return report.Run{}, err
	}
	if p.Write {
		groups = write(ctx, groups, p.problems)
	}
	result := report.Run{Finish: true, Wrote: p.Write && len(groups) > 0, Modules: len(p.modules())}
	for _, c := range slices.Concat(groups...) {
		result.Changes = append(result.Changes, edit.Change{Path: c.Path, Old: c.Old, New: c.New})
	}
	slices.SortFunc(result.Changes, func(a, b edit.Change) int { return cmp.Compare(a.Path, b.Path) })
	result.UnseenScripts = unseenScripts(scripts, result.Changes)
	result.Errors = p.problems.all(p.tree, p.selection)
	return result, nil
}

func protectedModules(p *project) (dirs []string) {
	for _, dir := range p.tree.Dirs() {
		if dir.Protected && p.holds(dir.Path) {
			dirs = append(dirs, dir.Path)
		}
	}
	return dirs
}

// unfinished lists the modules that hold protection once a run's changes are as it leaves them.
func unfinished(p *project, groups []group) []string {
	dirs := protectedModules(p)
	for _, c := range slices.Concat(groups...) {
		if p.Write && bytes.Contains(c.New, []byte(config.ProtectionMark)) {
			dirs = append(dirs, c.Dirs...)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// unprotect gives the changes to the selected files of one module, as either engine reads it.
func unprotect(p *project, dir string) (group, *config.Problem) {
	changes := map[string]commit.Change{}
	for _, dialect := range config.Dialects {
		view := p.snapshot.View(dialect)
		m := view.Module(dir)
		if problem := m.ValidateLoaded(); problem != nil {
			return nil, problem
		}
		for _, file := range m.Skipped() {
			if !file.IsExcluded && file.MayHold("tf-fixkeys") { // as the protection's comment does
				return nil, &file.Problem
			}
		}
		edits, _ := protect.Remove(m)
		byFile := editsByFile(edits)
		for _, file := range m.Files {
			_, done := changes[file.Path]
			if done || !bytes.Contains(file.Src, []byte(config.ProtectionMark)) || !p.shows(dir, file.Path) {
				continue
			}
			change, problem := unprotectFile(p, view, file, byFile[file.Path])
			if problem != nil {
				return nil, problem
			}
			changes[file.Path] = change
		}
	}
	return slices.SortedFunc(maps.Values(changes), func(a, b commit.Change) int { return cmp.Compare(a.Path, b.Path) }), nil
}

func unprotectFile(p *project, view *config.View, file *config.File, edits []edit.Edit) (commit.Change, *config.Problem) {
	change := commit.Change{Path: file.Path, Old: file.Src, New: file.Src, Dirs: p.tree.Holders(file.Path)}
	refuse := func(src []byte, why string) (commit.Change, *config.Problem) {
		line, _, _ := config.NewLines(src).Position(max(0, bytes.Index(src, []byte(config.ProtectionMark))))
		return change, &config.Problem{Path: file.Path, Line: line, Message: "the protection stays, because " + why}
	}
	if why := p.barred(file.Path); why != nil {
		return refuse(file.Src, p.relative(file.Path)+" "+why.String())
	}
	for _, holder := range change.Dirs {
		if err := checkApplied(p, view, view.Module(holder), file.Path); err != nil {
			return refuse(file.Src, err.Error())
		}
	}
	changed, err := edit.Apply(edits)
	if err != nil {
		return refuse(file.Src, "it could not be taken out ("+errors.Unwrap(err).Error()+"): remove it by hand")
	}
	if len(changed) > 0 {
		change.New = changed[0].New
	}
	if rest := bytes.Index(change.New, []byte(config.ProtectionMark)); rest >= 0 {
		_, _, text := config.NewLines(change.New).Position(rest)
		at := max(0, bytes.Index(file.Src, []byte(text)))
		line, _, _ := config.NewLines(file.Src).Position(at)
		return change, &config.Problem{Path: file.Path, Line: line, Message: "the protection stays, because this part of it has been edited: " +
			"remove it by hand, and run --finish again for the rest"}
	}
	return change, nil
}

// checkApplied fails unless each state in reach is past the moves of the blocks that a file protects.
func checkApplied(p *project, view *config.View, m *config.Module, path string) error {
	deployments, refusal := p.finder.WithState(view, m)
	if refusal != nil {
		return errors.New("not every state can be checked: " + refusal.Summary)
	}
	_, protected := protect.Remove(m)
	protected = slices.DeleteFunc(protected, func(b *config.Block) bool { return b.IsResource() && b.File.Path != path })
	return cmp.Or(rekey.CheckApplied(view, protected, deployments), rekey.CheckCallsApplied(view, protected, deployments, p.finder))
}
