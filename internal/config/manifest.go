package config

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// manifest is what init has installed for one root, from .terraform/modules/modules.json.
type manifest []manifestEntry

// manifestEntry is a module call, local or remote, whose module lies under .terraform/modules.
type manifestEntry struct {
	key     string // the names of the calls from the root, joined by dots
	caller  string // the directory of the module that makes the call, or ""
	source  remoteSource
	isLocal bool
	version string // of a module from a registry
	dir     string
}

// manifest reads a root's manifest once. One that is missing or corrupt is empty.
func (t *Tree) manifest(root string) manifest {
	return t.manifests.get(root, func() manifest { return t.readManifest(root) })
}

func (t *Tree) readManifest(root string) (entries manifest) {
	var file struct {
		Modules []struct{ Key, Source, Version, Dir string }
	}
	modulesDir := filepath.Join(root, dataDir, "modules")
	src, err := t.Revision.ReadFile(filepath.Join(modulesDir, "modules.json"))
	if err != nil || json.Unmarshal(src, &file) != nil {
		return nil
	}
	dirs := map[string]string{}
	for _, m := range file.Modules {
		dirs[m.Key] = t.Revision.Resolve(Absolute(root, filepath.FromSlash(m.Dir)))
	}
	dirs[""] = root
	for _, m := range file.Modules {
		dir := t.Revision.Resolve(Absolute(root, filepath.FromSlash(m.Dir)))
		if dir == modulesDir || !Under(dir, modulesDir) || !t.holdsConfig(dir) {
			continue
		}
		callerKey := m.Key[:max(0, strings.LastIndexByte(m.Key, '.'))]
		entries = append(entries, manifestEntry{
			key: m.Key, caller: dirs[callerKey], dir: dir,
			source: parseRemoteSource(m.Source), isLocal: isLocalSource(m.Source), version: m.Version,
		})
	}
	slices.SortStableFunc(entries, func(a, b manifestEntry) int { return strings.Compare(a.key, b.key) })
	return entries
}

func (t *Tree) holdsConfig(dir string) bool {
	entries, err := t.Revision.ReadDir(dir)
	return err == nil && len(t.listDir(dir, entries, nil).Names) > 0
}

// matching lists the entries that satisfy a call. These are the call's own, or, for a call that is
// new or renamed since init, those of other calls.
func (m manifest) matching(call remoteCall) []manifestEntry {
	var own, others []manifestEntry
	for _, e := range m {
		switch {
		case !e.satisfies(call):
		case e.caller == call.caller && e.key[strings.LastIndexByte(e.key, '.')+1:] == call.name:
			own = append(own, e)
		default:
			others = append(others, e)
		}
	}
	if len(own) > 0 {
		return own
	}
	return others
}

func (e manifestEntry) satisfies(call remoteCall) bool {
	if e.isLocal || !call.source.isRecordedAs(e.source) {
		return false
	}
	if call.constraint == "" {
		return true
	}
	constraint, err := version.NewConstraint(call.constraint)
	if err != nil {
		return false
	}
	installed, err := version.NewVersion(e.version)
	return err == nil && constraint.Check(installed)
}

// below lists an entry and those of the calls under it.
func (m manifest) below(top manifestEntry) []manifestEntry {
	return slices.DeleteFunc(slices.Clone(m), func(e manifestEntry) bool {
		return e.key != top.key && !strings.HasPrefix(e.key, top.key+".")
	})
}
