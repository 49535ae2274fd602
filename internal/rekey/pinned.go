package rekey

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/secrets"
)

const (
	pinnedSketch  = `{ "FIRST KEY" = 0, "SECOND KEY" = 1, ... }`
	maxPinnedMaps = 5
)

// PinnedPositions writes the map from each instance key of a block to its position, such as
// { a = 0, b = 1 }, for each deployment that has its own. Where the values are not known, it is a sketch.
// The position is the variable of the loop that makes the keys, a call of index, or the numbers in a call of zipmap.
func PinnedPositions(view *config.View, b *config.Block, position *config.Node, opts Options) string {
	table := positionTable(b, position)
	if table == "" {
		return pinnedSketch
	}
	deployments := opts.Environments.Deployments(view, b.Module)
	if pinned := pinnedAt(deployments.Everywhere(view).Instance, b, table); pinned != "" {
		return pinned
	}
	var maps, labelled []string
	for _, d := range deployments.Known {
		sites, _ := d.Sites(view)
		for _, at := range sites {
			if pinned := pinnedAt(at.Instance, b, table); pinned != "" {
				maps, labelled = append(maps, pinned), append(labelled, pinned+" in "+at.String())
			}
		}
	}
	switch {
	case len(maps) > 0 && len(slices.Compact(maps)) == 1:
		return maps[0]
	case len(labelled) > maxPinnedMaps:
		return fmt.Sprintf("%s, and likewise in %d more", strings.Join(labelled[:maxPinnedMaps], ", "), len(labelled)-maxPinnedMaps)
	}
	return cmp.Or(strings.Join(labelled, ", "), pinnedSketch)
}

// positionTable is an expression that maps keys to positions, or "" if none can be written.
func positionTable(b *config.Block, position *config.Node) string {
	if position.Function() == "index" && position.Attr.Block.Top() == b && !position.Attr.Repeats() {
		instances := fmt.Sprintf("[for k, v in (%s) : { key = k, value = v }]", b.Attr("for_each").Root().Text())
		return fmt.Sprintf("{ for __each in %s : __each.key => %s }", instances, substitute(position.Text(), "each", "__each"))
	}
	if position.Parent.Function() == "zipmap" && position.Parent.IsClosed() {
		return fmt.Sprintf("{ for __i, __key in %s : __key => __i }", position.Parent.Kids[0].Text())
	}
	for n := position; n != nil; n = n.Parent {
		if loop, ok := n.Loop(); ok && loop.Key != nil {
			o := Origin{Node: n, KeyVar: loop.For.KeyVar, ValVar: loop.For.ValVar, Coll: loop.Coll.Text()}
			if loop.Cond != nil {
				o.Cond = loop.Cond.Text()
			}
			return o.table(Candidate{}, loop.Key.Text()+" => "+position.Text())
		}
	}
	return ""
}

// pinnedAt is "" unless the table has a position for each instance, and no key may be a secret.
func pinnedAt(in *eval.Instance, b *config.Block, table string) string {
	keys, _ := in.Keys(b)
	value, failure := knownValue(in, parse(table))
	if len(keys) == 0 || failure != nil || value.HasMarkDeep(funcs.Sensitive) || funcs.WhyPrivate(value) != "" {
		return ""
	}
	if value, _ = value.UnmarkDeep(); !value.Type().IsObjectType() && !value.Type().IsMapType() {
		return ""
	}
	all, positions := value.AsValueMap(), map[addrs.Key]addrs.Key{}
	for _, key := range keys {
		number, has := all[key.Text()]
		if !has || secrets.InText(key.Text()) {
			return ""
		}
		if positions[key], has = addrs.ToIntKey(number); !has {
			return ""
		}
	}
	keys = slices.SortedFunc(slices.Values(keys), func(a, b addrs.Key) int { return positions[a].Compare(positions[b]) })
	var entries []string
	for _, key := range keys {
		name := key.Text()
		if !hclsyntax.ValidIdentifier(name) || name == "for" {
			name = config.Quote(name)
		}
		entries = append(entries, name+" = "+strings.Trim(positions[key].String(), "[]"))
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}
