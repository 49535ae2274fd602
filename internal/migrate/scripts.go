package migrate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/script"
	"tf-fixkeys/internal/state"
)

// environmentID names an environment among those of all roots.
type environmentID struct{ root, name string }

// plannedScript gathers what the fixes of a run leave to one environment's script.
type plannedScript struct {
	script.Script
	moves   []edit.ScriptedMove
	restsOn []string // the files of those fixes
}

// addScripts adds a script for each environment that needs one, in one group with the fixes that it serves.
func (d *pendingTree) addScripts() {
	for _, s := range d.planScripts() {
		s.Steps = script.Steps(s.moves, movedBlocksAround(d.snapshot.View(config.OpenTofu), s.Root, s.moves))
		s.Lineage = lineageOf(s.StatePath)
		s.File, s.Earlier = d.freeScriptName(s.Script), latestScript(s.Script)
		path := filepath.Join(s.Home, s.File)
		d.files[path] = &file{new: s.Render(), holders: []string{s.Root}, isScript: true}
		d.links = append(d.links, append(s.restsOn, path))
		d.scripts = append(d.scripts, s.Script)
		d.tellFindings(s.Script, path)
	}
}

func (d *pendingTree) planScripts() (planned []*plannedScript) {
	byEnvironment := map[environmentID]*plannedScript{}
	for _, rec := range d.records {
		for _, m := range rec.made.Migrations {
			if len(m.Scripted) == 0 {
				continue
			}
			id := environmentID{m.Root, m.Environment}
			if byEnvironment[id] == nil {
				byEnvironment[id] = &plannedScript{Script: script.Script{ScriptTarget: m.Target, Root: m.Root, Environment: m.Environment}}
				planned = append(planned, byEnvironment[id])
			}
			s := byEnvironment[id]
			s.moves, s.restsOn = append(s.moves, m.Scripted...), append(s.restsOn, rec.made.Paths()...)
		}
	}
	slices.SortFunc(planned, func(a, b *plannedScript) int {
		return cmp.Or(cmp.Compare(a.Root, b.Root), cmp.Compare(a.Environment, b.Environment))
	})
	return planned
}

// movedBlocksAround lists the moved blocks of a root, and of each module on the way to some moves.
func movedBlocksAround(view *config.View, root string, scripted []edit.ScriptedMove) (statements []moves.Statement) {
	seen := map[addrs.Module]bool{}
	for _, move := range scripted {
		m := view.Module(root)
		for _, step := range move.To.Steps() {
			if at := step.Module.WithoutKeys(); !seen[at] {
				seen[at] = true
				for _, block := range m.Moves() {
					statements = append(statements, moves.Statement{In: at, Move: block})
				}
			}
			if m = calleeOf(view, m, step.Name); m == nil {
				break
			}
		}
	}
	return statements
}

// calleeOf is nil unless a module has a call of some name, and what that calls can be read.
func calleeOf(view *config.View, m *config.Module, name string) *config.Module {
	if call := m.Block(name); call != nil && call.IsCall() {
		return view.Callee(call)
	}
	return nil
}

// lineageOf is "" if there is no such file, or if it is the output of show -json.
func lineageOf(path string) string {
	s, err := state.ReadFile(path, path)
	if err != nil {
		return ""
	}
	return s.Lineage
}

// freeScriptName never takes the name of a file that exists, be it the user's or an earlier run's.
func (d *pendingTree) freeScriptName(s script.Script) string {
	for n := 1; ; n++ {
		path := filepath.Join(s.Home, script.FileName(s.Name, n))
		if _, err := os.Lstat(path); err != nil && d.files[path] == nil {
			return filepath.Base(path)
		}
	}
}

// latestScript is the last one that earlier runs wrote for the same environment, or "". It runs those before it.
func latestScript(s script.Script) (name string) {
	own := slices.DeleteFunc(scriptsIn(s.Home), func(other foundScript) bool { return other.Environment != s.Environment || other.root() != s.Root })
	for _, other := range own {
		if !slices.ContainsFunc(own, func(later foundScript) bool { return later.Earlier == other.File }) {
			name = other.File
		}
	}
	return name
}

// tellFindings gives each taken fix the path of a script, and the moves of its moved blocks that the script makes instead.
func (d *pendingTree) tellFindings(s script.Script, path string) {
	made := map[addrs.Move]bool{}
	for _, step := range s.Steps {
		for _, move := range step.Spellings {
			made[move] = true
		}
	}
	isOwn := func(m edit.Migration) bool { return m.Root == s.Root && m.Environment == s.Environment }
	for i, rec := range d.records {
		j := slices.IndexFunc(rec.finding.Fix.Migrations, isOwn)
		if !rec.taken || rec.suppressed || j < 0 {
			continue
		}
		migrations := slices.Clone(rec.finding.Fix.Migrations)
		m := &migrations[j]
		m.Script, m.Scripted = path, nil
		for _, move := range m.Moves {
			if made[move] {
				m.Scripted = append(m.Scripted, edit.ScriptedMove{Move: move})
			}
		}
		d.change(i).finding.Fix.Migrations = migrations
	}
}

func (d *pendingTree) scriptsToRun(kept map[string]bool) (tasks []edit.Task) {
	for _, s := range d.scripts {
		if path := filepath.Join(s.Home, s.File); kept[path] {
			tasks = append(tasks, edit.Task{Path: path, Line: 1, Message: fmt.Sprintf("run this script before the next plan of %s", s.Environment)})
		}
	}
	return tasks
}
