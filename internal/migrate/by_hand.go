package migrate

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// byHand lists what the kept changes leave for the user to do, by file and line.
func (d *pendingTree) byHand(kept map[string]bool) []edit.Task {
	var tasks []edit.Task
	var rekeys []edit.Finding
	for _, rec := range d.records {
		switch {
		case rec.taken && !slices.ContainsFunc(rec.restsOn, func(path string) bool { return !kept[path] }):
			tasks = append(tasks, rec.made.ByHand...)
			if len(rec.made.Renamed) > 0 {
				rekeys = append(rekeys, edit.Finding{Module: rec.finding.Module, Fix: rec.made})
			}
		case rec.offer != nil && rec.raised && d.isKept(rec.offer.from, kept):
			tasks = append(tasks, edit.Task{Path: rec.offer.Path, Line: rec.offer.Line, Message: rec.offer.Rule + " remains after the fixes: " + rec.offer.Message})
		}
	}
	tasks = slices.Concat(tasks, d.scriptsToRun(kept), d.generatedLocals(kept), findOldAddresses(d.analyser.project, rekeys))
	slices.SortFunc(tasks, func(a, b edit.Task) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(tasks)
}

// isKept reports whether an analysis saw the files as the run leaves them.
func (d *pendingTree) isKept(a *analysis, kept map[string]bool) bool {
	for path, f := range d.files {
		if !kept[path] && slices.ContainsFunc(f.holders, func(dir string) bool { return slices.Contains(a.loaded, dir) }) {
			return false
		}
	}
	return true
}

var keyTable = regexp.MustCompile(`(?m)^[ \t]*([\w-]+_(?:old|new)_keys(?:_?\d+)?)[ \t]*=`)

// generatedLocals lists the maps between old and new keys that the run has added.
func (d *pendingTree) generatedLocals(kept map[string]bool) (tasks []edit.Task) {
	for path := range kept {
		f := d.files[path]
		if !config.IsConfigFile(filepath.Base(path)) || !bytes.Contains(f.new, []byte("_old_keys")) && !bytes.Contains(f.new, []byte("_new_keys")) {
			continue
		}
		had, lines := map[string]bool{}, config.NewLines(f.new)
		for _, match := range keyTable.FindAllSubmatch(f.old, -1) {
			had[string(match[1])] = true
		}
		for _, match := range keyTable.FindAllSubmatchIndex(f.new, -1) {
			if name := string(f.new[match[2]:match[3]]); !had[name] {
				line, _, _ := lines.Position(match[2])
				tasks = append(tasks, edit.Task{Path: path, Line: line, Message: "local." + name + " keeps the old keys in use: remove it once its readers can take the new ones"})
			}
		}
	}
	return tasks
}
