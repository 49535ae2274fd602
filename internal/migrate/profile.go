package migrate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/env"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

// profile is one settings file with the flags laid over it.
type profile = rewrite.Options

func (r *run) loadProfiles() error {
	byFile := map[string]*profile{}
	files, err := r.settingsFiles()
	if err != nil {
		return err
	}
	var described settings.File
	for _, file := range files {
		described.Environments = append(described.Environments, file.Environments...)
	}
	finder := env.NewFinder(r.tree, r.Environment, &described)
	for _, t := range r.scope.targets {
		if byFile[t.settings.Path] == nil {
			byFile[t.settings.Path] = r.newProfile(t.settings, finder)
		}
		t.profile = byFile[t.settings.Path]
	}
	if root := r.Environment.Root; root != "" {
		// A mistake in the flags must not pass for a reason to refuse one fix.
		_, err := r.finder(root).Of(root)
		return err
	}
	return nil
}

func (r *run) newProfile(file *settings.File, finder *env.Finder) *profile {
	chosen, skipped := r.Rules, r.SkipRules
	if len(chosen) == 0 {
		chosen, skipped = file.Rules, slices.Concat(skipped, file.SkipRules)
	}
	rules := map[patterns.Rule]bool{}
	for _, name := range patterns.Names() {
		rules[patterns.Rule(name)] = (len(chosen) == 0 || slices.Contains(chosen, name)) && !slices.Contains(skipped, name)
	}
	return &profile{Rules: rules, Rekey: rekey.Options{
		Environments: finder,
		Update:       cmp.Or(r.OnChange, file.OnChange) == "update",
		NoState:      r.NoState,
		Key:          func(b *config.Block) string { return r.chosenKey(file, b) },
		Writable:     r.scope.holds,
	}}
}

func (r *run) finder(dir string) *env.Finder { return r.scope.nearest(dir).profile.Rekey.Environments }

// chosenKey prefers the last flag, then a setting for this module, then one for any module.
func (r *run) chosenKey(file *settings.File, b *config.Block) (expr string) {
	dir, address := b.Module.Dir, b.Address()
	rel, _ := filepath.Rel(file.Dir, dir)
	rel = filepath.ToSlash(rel)
	for _, key := range file.Keys {
		if key.Module == "" && expr == "" || key.Module == rel || doublestar.MatchUnvalidated(key.Module, rel) {
			if r.names(key.Address, dir, address) {
				expr = key.Expr
			}
		}
	}
	for i, key := range r.Keys {
		if r.names(key.Address, dir, address) {
			r.usedKeys.Store(i, true)
			expr = key.Expr
		}
	}
	return expr
}

// names reports whether an address, perhaps copied from a plan with its module calls, is a block's.
func (r *run) names(given, dir, address string) bool {
	parsed, ok := addrs.ParseBlock(given)
	if !ok || parsed.Name != address {
		return false
	}
	path, calls := parsed.Module.Calls(), r.graph.callsOf(dir)
	return len(path) == 0 || len(calls) == 0 || slices.ContainsFunc(calls, func(c call) bool { return "module."+c.name == path[len(path)-1].Name })
}

var rekeyRules = []patterns.Rule{patterns.HashKey, patterns.PositionKey, patterns.CountIndex, patterns.UnknownKey}

// checkKeys reports whether every --key found its block.
func (r *run) checkKeys(d *draft) bool {
	ok := true
	for i, key := range r.Keys {
		_, used := r.usedKeys.Load(i)
		if used || slices.ContainsFunc(d.records, func(rec *record) bool {
			f := rec.finding
			return slices.Contains(rekeyRules, patterns.Rule(f.Rule)) && r.names(key.Address, f.Module, f.Address)
		}) || r.declared(key.Address) {
			continue
		}
		ok = false
		r.fail(config.Problem{Message: fmt.Sprintf("--key names %s, but no block that can be re-keyed has that address, "+
			"so nothing was changed: use the address that the finding gives", key.Address)})
	}
	return ok
}

// declared finds a block that has its new keys already, so that the same command can run twice.
func (r *run) declared(given string) bool {
	return slices.ContainsFunc(r.jobs, func(dir string) bool {
		return slices.ContainsFunc(r.graph.snapshot.View(config.OpenTofu).Module(dir).Blocks, func(b *config.Block) bool {
			return b.Attr("for_each") != nil && r.names(given, dir, b.Address())
		})
	})
}
