package rekey

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// movedBlock is one block in one module instance, with its old and new keys in every environment.
type movedBlock struct {
	home     *config.Module // where its moves are written
	address  string         // as home writes it
	lineage  lineage
	newOf    map[addrs.Key]addrs.Key
	source   map[addrs.Key]*pairedSite // the first site that has an old key
	declared map[addrs.Key]*pairedSite // the first site that has a key afterwards
}

type movedKey struct{ dir, address string }

// moves collects what every environment needs.
type moves struct {
	blocks     map[movedKey]*movedBlock
	migrations []edit.Migration
}

// addMoves records a member's keys after the edit at one site.
func (j *job) addMoves(all *moves, s *pairedSite, b *config.Block, keys []addrs.Key) error {
	home, address := j.module, qualified(s.instance.Address.String(), b.Address())
	var calls []*config.Block
	if s.deployment != nil {
		home, calls = s.deployment.root, s.deployment.calls
	} else if err := j.checkCallerMoves(s, b); err != nil {
		return err
	}
	mb := all.blocks[movedKey{home.Dir, address}]
	if mb == nil {
		mb = &movedBlock{
			home, address, j.lineageOf(calls, s.instance.Address.String(), b.Address()),
			map[addrs.Key]addrs.Key{}, map[addrs.Key]*pairedSite{}, map[addrs.Key]*pairedSite{},
		}
		all.blocks[movedKey{home.Dir, address}] = mb
	}
	has := map[addrs.Key]bool{}
	for _, key := range keys {
		has[key], mb.declared[key] = true, cmp.Or(mb.declared[key], s)
	}
	migration := all.migration(home, s)
	for _, each := range slices.SortedFunc(slices.Values(s.pairs), func(a, b pair) int { return a.old.Compare(b.old) }) {
		if each.old == addrs.NoKey || !has[each.new] {
			continue
		}
		if other, ok := mb.newOf[each.old]; ok && other != each.new {
			return refusef("the environments conflict: %s%s would move to %s for %s but to %s for %s, and one moved block serves both; "+
				"give the lists one order, or move the instances with terraform state mv", address, each.old, other, mb.source[each.old].site, each.new, s.site)
		}
		mb.newOf[each.old], mb.source[each.old] = each.new, cmp.Or(mb.source[each.old], s)
		if each.old != each.new {
			migration.Moves = append(migration.Moves, move(address, each.old, each.new))
		}
	}
	return nil
}

func (all *moves) migration(home *config.Module, s *pairedSite) *edit.Migration {
	name := edit.AnyEnvironment
	if s.deployment != nil {
		name = s.deployment.env.Name
	}
	i := slices.IndexFunc(all.migrations, func(m edit.Migration) bool { return m.Root == home.Dir && m.Environment == name })
	if i < 0 {
		i, all.migrations = len(all.migrations), append(all.migrations, edit.Migration{Root: home.Dir, Environment: name})
	}
	return &all.migrations[i]
}

// chain lists the moved blocks that are still needed. Several old keys for one new key form a
// chain, since two moves may not share a destination.
func (mb *movedBlock) chain() ([]addrs.Move, error) {
	oldOf := map[addrs.Key][]addrs.Key{}
	for _, old := range slices.SortedFunc(maps.Keys(mb.newOf), addrs.Key.Compare) {
		renamed := mb.newOf[old]
		if s := mb.declared[old]; s != nil && old != renamed {
			return nil, unfit(fmt.Sprintf("%s is an old key in %s and also a new key in %s, and a move stays in force after it is applied",
				old, mb.source[old].site, s.site))
		}
		if _, _, moved := mb.lineage.next(renamed); moved {
			return nil, unfit(fmt.Sprintf("an existing moved block moves %s%s away; remove it once it is applied everywhere", mb.address, renamed))
		}
		if end, stays := mb.lineage.settle(old); end == renamed && stays {
			continue
		} else if end != old || !stays {
			return nil, refusef("an existing moved block already moves %s%s elsewhere; remove it once it is applied everywhere", mb.address, old)
		}
		oldOf[renamed] = append(oldOf[renamed], old)
	}
	var chain []addrs.Move
	for _, renamed := range slices.SortedFunc(maps.Keys(oldOf), func(a, b addrs.Key) int { return oldOf[a][0].Compare(oldOf[b][0]) }) {
		stops := slices.Concat(oldOf[renamed], []addrs.Key{renamed})
		for i, from := range stops[:len(stops)-1] {
			to, ok := mb.lineage.head(stops[i+1])
			if !ok {
				return nil, refusef("an existing moved block also leads to %s%s; remove it once it is applied everywhere", mb.address, stops[i+1])
			}
			chain = append(chain, move(mb.address, from, to))
		}
	}
	return chain, nil
}

// writeMoves appends the moves to each moved.tf, and returns the most that any one module got.
func (j *job) writeMoves(fix *edit.Fix, all *moves) (most int, err error) {
	byHome := map[*config.Module][]addrs.Move{}
	for _, key := range slices.SortedFunc(maps.Keys(all.blocks), func(a, b movedKey) int { return cmp.Compare(a.address, b.address) }) {
		mb := all.blocks[key]
		chain, err := mb.chain()
		if err != nil {
			return 0, err
		}
		byHome[mb.home] = append(byHome[mb.home], chain...)
	}
	for _, home := range slices.SortedFunc(maps.Keys(byHome), func(a, b *config.Module) int { return cmp.Compare(a.Dir, b.Dir) }) {
		if len(byHome[home]) == 0 {
			continue
		}
		var text strings.Builder
		fmt.Fprintf(&text, "# New instance keys for %s. Environments: %s.\n", j.Block.Address(), oneLine.Replace(all.environmentsOf(home)))
		for i, move := range byHome[home] {
			if i > 0 {
				text.WriteString("\n")
			}
			fmt.Fprintf(&text, "moved {\n  from = %s\n  to   = %s\n}\n", move.From, move.To)
		}
		path, base := movedFile(home)
		fix.Append(path, base, text.String())
		most = max(most, len(byHome[home]))
	}
	fix.Migrations = slices.DeleteFunc(all.migrations, func(m edit.Migration) bool { return len(m.Moves) == 0 && m.Triggers == 0 })
	return most, nil
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ")

func (all *moves) environmentsOf(home *config.Module) string {
	var names []string
	for _, m := range all.migrations {
		if m.Root == home.Dir {
			names = append(names, m.Environment)
		}
	}
	return strings.Join(names, ", ")
}

// movedFile is moved.tf, unless moved.tofu shadows that.
func movedFile(m *config.Module) (path string, content []byte) {
	for _, f := range m.Files {
		if f.Name == "moved.tf" || f.Name == "moved.tofu" {
			return f.Path, f.Src
		}
	}
	return filepath.Join(m.Dir, "moved.tf"), nil
}
