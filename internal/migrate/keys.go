package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
)

// chosenKey prefers a key typed in -i, then the last flag, then a setting for this module, then one for any module.
func chosenKey(p *project, file *settings.File, b *config.Block) (expr string) {
	dir, address := b.Module.Dir, b.Address()
	rel := config.Relative(file.Dir, dir)
	for _, key := range file.Keys {
		forModule := key.Module == "" && expr == "" || key.Module == rel || doublestar.MatchUnvalidated(key.Module, rel)
		if forModule && names(p.finder, key.Address, dir, address) {
			expr = key.Expr
		}
	}
	for i, key := range p.Keys {
		if names(p.finder, key.Address, dir, address) {
			p.usedKeys.Store(i, true)
			expr = key.Expr
		}
	}
	return cmp.Or(p.typed[blockID{b.File.Path, address}], expr)
}

// names reports whether an address, perhaps copied from a plan with its module calls, is a block's.
func names(finder *deploy.Finder, given, dir, address string) bool {
	block, ok := addrs.ParseBlock(given)
	return ok && block.Name == address && finder.MayBeAt(dir, block.Module)
}

// checkKeys reports whether every --key found its block.
func checkKeys(p *project, pending *pendingTree) bool {
	ok := true
	for i, key := range p.Keys {
		_, used := p.usedKeys.Load(i)
		hasFinding := slices.ContainsFunc(pending.records, func(rec *record) bool {
			return rekeys(rec.finding.Rule) && names(p.finder, key.Address, rec.finding.Module, rec.finding.Address)
		})
		// A block may have its new keys already, so that the same command can run twice.
		if !used && !hasFinding && len(p.requests.modules()[i]) == 0 {
			ok = false
			p.problems.add(config.Problem{Message: fmt.Sprintf("--key names %s, but no block with for_each or count under PATH has that address, "+
				"so nothing was changed: use the address that a plan or a finding gives, without its instance key", key.Address)})
		}
	}
	return ok
}

func rekeys(rule string) bool {
	return slices.ContainsFunc(patterns.Definitions(), func(d patterns.Definition) bool { return d.Rekeys && string(d.Name) == rule })
}
