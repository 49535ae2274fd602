package migrate

import (
	"path/filepath"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/upgrade"
)

func upgradeNotesOf(module string) string { return filepath.Join(module, upgrade.File) }

// addUpgradeNotes adds a section to the notes of each published module, in one group with its re-keys.
func (d *pendingTree) addUpgradeNotes() {
	rekeys := map[string][]upgrade.Rekey{}
	for _, rec := range d.records {
		if fix, module := rec.made, rec.finding.Module; fix.Upgrade != nil {
			rekeys[module] = append(rekeys[module], upgrade.Rekey{Upgrade: *fix.Upgrade, Blocks: fix.Rekeyed, Triggers: fix.Triggers})
			d.links = append(d.links, append(fix.Paths(), upgradeNotesOf(module)))
		}
	}
	for module, own := range rekeys {
		notes, _ := config.ReadFile(upgradeNotesOf(module)) // if it is there and cannot be read, the write fails
		d.files[upgradeNotesOf(module)] = &file{old: notes, new: upgrade.Add(notes, own), holders: []string{module}}
	}
}
