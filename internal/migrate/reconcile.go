package migrate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// digest identifies some edits.
type digest [sha256.Size]byte

func digestOf(edits []edit.Edit) digest {
	h := sha256.New()
	for _, e := range edits {
		fmt.Fprintf(h, "%q %d %d %t %q", e.Path, e.Start, e.End, e.Append, e.Text)
	}
	return digest(h.Sum(nil))
}

// digestOfFix takes in the scripted moves, which are in no edit.
func digestOfFix(fix edit.Fix) digest {
	sum := digestOf(fix.Edits)
	for _, m := range fix.Migrations {
		if len(m.Scripted) > 0 {
			sum = sha256.Sum256(fmt.Appendf(sum[:], "%v %v", m.Target, m.Scripted))
		}
	}
	return sum
}

func editsByFile(edits []edit.Edit) map[string][]edit.Edit {
	byFile := map[string][]edit.Edit{}
	for _, e := range edits {
		byFile[e.Path] = append(byFile[e.Path], e)
	}
	return byFile
}

// byCaution orders the classes.
var byCaution = []edit.Class{edit.Safe, edit.Unsafe, edit.Rekey, edit.None}

func weaker(a, b edit.Class) bool { return slices.Index(byCaution, a) > slices.Index(byCaution, b) }

func editsShared(tree *config.Tree, fix edit.Fix) bool {
	return slices.ContainsFunc(fix.Paths(), func(path string) bool { return len(tree.Holders(path)) > 1 })
}

// editsShadowed catches a .tofu file that hides an edit from OpenTofu though it declares nothing.
func editsShadowed(tree *config.Tree, offers ...*offer) bool {
	paths := map[string]bool{}
	for _, o := range offers {
		for _, path := range o.Fix.Paths() {
			paths[path] = true
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(paths)), func(path string) bool { return !tree.Loads(config.OpenTofu, path) })
}

// reconciler compares the fixes to a file that several modules, or both engines, load. Each of
// those readings must arrive at the same edits.
type reconciler struct {
	*project
	analyses []*analysis
	digests  map[*offer]map[string]digest // of the edits to each file
	making   map[digest][]*offer
}

// reconcile returns the selected findings, each once, with the fix that holds for every reading.
// An offer that needed no change keeps its identity.
func reconcile(p *project, analyses []*analysis) []*offer {
	s := reconciler{p, analyses, map[*offer]map[string]digest{}, map[digest][]*offer{}}
	var all []*offer
	for _, a := range analyses {
		all = append(all, a.offers...)
	}
	for _, o := range all {
		missesAnEdit := o.dialect == config.OpenTofu && editsShadowed(p.tree, o)
		if o.Fix.Class != edit.None && (len(o.from.dialects) > 1 || editsShared(p.tree, o.Fix) || missesAnEdit) {
			s.index(o)
		}
	}
	// A reading's own refusal says more than that another reading lacks the fix.
	slices.SortStableFunc(all, func(a, b *offer) int {
		return cmp.Compare(slices.Index(byCaution, b.Fix.Class), slices.Index(byCaution, a.Fix.Class))
	})
	type identity struct {
		findingID
		endLine, endColumn int
	}
	unique := map[identity]*offer{}
	for _, o := range all {
		if o.shown {
			id := identity{idOf(o.Finding), o.EndLine, o.EndColumn}
			if o = s.settle(o); unique[id] == nil || weaker(o.Fix.Class, unique[id].Fix.Class) {
				unique[id] = o
			}
		}
	}
	return slices.SortedFunc(maps.Values(unique), func(a, b *offer) int { return inOrder(&a.Finding, &b.Finding) })
}

func (s reconciler) index(o *offer) {
	s.digests[o] = map[string]digest{}
	for path, edits := range editsByFile(o.Fix.Edits) {
		sum := digestOf(edits)
		s.digests[o][path], s.making[sum] = sum, append(s.making[sum], o)
	}
}

func (s reconciler) settle(o *offer) *offer {
	fix, changed := o.Fix, s.digests[o] != nil
	if changed {
		fix = s.agreed(o)
	}
	if why := checkSettled(o, s.analyses); why != nil {
		fix, changed = edit.Refuse(why), true
	}
	paths := fix.Paths()
	if fix.Upgrade != nil {
		paths = append(paths, upgradeNotesOf(o.Module))
	}
	for _, path := range paths {
		if why := s.barred(path); why != nil {
			why.Summary = fmt.Sprintf("the fix would edit %s, which %s", s.relative(path), why.Summary)
			fix, changed = edit.Refuse(why), true
			break
		}
	}
	if !changed {
		return o
	}
	settled := *o
	settled.Fix = fix
	return &settled
}

// agreed gathers the offer's counterpart in every other reading of the files that it edits, and
// theirs in turn.
func (s reconciler) agreed(o *offer) edit.Fix {
	variants := []*offer{o}
	for i := 0; i < len(variants); i++ {
		for _, path := range variants[i].Fix.Paths() {
			others, refusal := s.counterparts(variants[i], path)
			if refusal != nil {
				return edit.Refuse(refusal)
			}
			for _, other := range others {
				if !slices.Contains(variants, other) {
					variants = append(variants, other)
				}
			}
		}
	}
	// In one order, so that each variant gives the same union.
	slices.SortFunc(variants, func(a, b *offer) int {
		return cmp.Or(cmp.Compare(a.Module, b.Module), cmp.Compare(a.dialect, b.dialect))
	})
	return s.union(variants)
}

func (s reconciler) counterparts(o *offer, path string) (others []*offer, refusal *reason.Reason) {
	name := s.relative(path)
	if !s.tree.Loads(o.dialect, path) {
		return nil, reason.New(reason.EnginesDiffer, "the fix would edit %s, which %s does not load", name, o.dialect).
			Then("keep either the .tf or the .tofu file of that name")
	}
	for _, dialect := range o.from.dialects {
		if dialect == o.dialect || !s.tree.Loads(dialect, path) {
			continue
		}
		other := s.find(o, path, func(c *offer) bool { return c.from == o.from && c.dialect == dialect },
			func(file string) bool { return s.tree.Loads(dialect, file) && s.tree.Loads(o.dialect, file) })
		if other == nil {
			return nil, reason.New(reason.EnginesDiffer, "%s loads %s too, beside other files, and the fix does not hold there", dialect, name).
				Then("make the .tf and .tofu files agree, or give each engine its own copy of this file")
		}
		others = append(others, other)
	}
	holders := s.tree.Holders(path)
	for _, holder := range holders {
		if len(holders) == 1 || holder == o.Module {
			continue
		}
		other := s.find(o, path, func(c *offer) bool { return c.Module == holder }, func(file string) bool {
			sharers := s.tree.Holders(file)
			return slices.Contains(sharers, holder) && slices.Contains(sharers, o.Module)
		})
		if other == nil {
			return nil, reason.New(reason.SharedFileDiffers, "the module in %s shares %s through a symlink, and the fix does not hold there", s.relative(holder), name).
				Then("give that module its own copy of the file")
		}
		others = append(others, other)
	}
	return others, nil
}

// find returns an offer of another reading that does the same to path and to all common files.
func (s reconciler) find(o *offer, path string, inReading func(*offer) bool, common func(file string) bool) *offer {
	covers := func(a, b *offer) bool {
		for file, sum := range s.digests[a] {
			if s.digests[b][file] != sum && common(file) {
				return false
			}
		}
		return true
	}
	for _, c := range s.making[s.digests[o][path]] {
		if inReading(c) && covers(o, c) && covers(c, o) {
			return c
		}
	}
	return nil
}

func (s reconciler) union(variants []*offer) edit.Fix {
	fix := edit.NewFix(variants[0].Fix.Class, &variants[0].Fix.Reason)
	fix.Key, fix.Rekeyed = variants[0].Fix.Key, variants[0].Fix.Rekeyed
	made := map[digest]bool{}
	for _, o := range variants {
		if weaker(o.Fix.Class, fix.Class) {
			fix.Class, fix.Reason = o.Fix.Class, o.Fix.Reason
		}
		for _, e := range o.Fix.Edits {
			if !made[s.digests[o][e.Path]] {
				fix.Edits = append(fix.Edits, e)
			}
		}
		for _, sum := range s.digests[o] {
			made[sum] = true
		}
		fix.Claims, fix.Upgrade = append(fix.Claims, o.Fix.Claims...), cmp.Or(fix.Upgrade, o.Fix.Upgrade)
		fix.ByHand, fix.Renamed = append(fix.ByHand, o.Fix.ByHand...), append(fix.Renamed, o.Fix.Renamed...)
		fix.Triggers, fix.MovedBlocks = append(fix.Triggers, o.Fix.Triggers...), append(fix.MovedBlocks, o.Fix.MovedBlocks...)
		for _, d := range o.Fix.Deployments {
			if !slices.Contains(fix.Deployments, d) {
				fix.Deployments = append(fix.Deployments, d)
			}
		}
		for _, m := range o.Fix.Migrations {
			if !slices.ContainsFunc(fix.Migrations, func(known edit.Migration) bool {
				return known.Root == m.Root && known.Environment == m.Environment && slices.Equal(known.Moves, m.Moves)
			}) {
				fix.Migrations = append(fix.Migrations, m)
			}
		}
	}
	return fix
}
