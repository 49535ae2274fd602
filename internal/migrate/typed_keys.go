package migrate

import (
	"context"
	"maps"
	"slices"
)

type blockID struct{ path, address string }

// typedKeys is the keys that the user has chosen in -i. Decisions share it, so it is never changed in place.
type typedKeys map[blockID]string

func (keys typedKeys) with(block blockID, key string) typedKeys {
	next := typedKeys{}
	maps.Copy(next, keys)
	next[block] = key
	return next
}

// withTypedKeys gives the project other typed keys, and analyses again the modules whose fixes they change.
func (d *pendingTree) withTypedKeys(ctx context.Context, keys typedKeys) (*pendingTree, error) {
	var dirs []string
	for block, key := range keys {
		if d.analyser.typed[block] != key {
			dirs = append(dirs, d.analyser.tree.Holders(block.path)...)
		}
	}
	if len(dirs) == 0 {
		return d, nil
	}
	var stale []int
	for i, a := range d.analyses {
		if slices.ContainsFunc(a.loaded, func(dir string) bool { return slices.Contains(dirs, dir) }) {
			stale = append(stale, i)
		}
	}
	d = d.clone()
	d.analyser.typed = keys
	if err := d.analyser.analyse(ctx, d, stale, nil); err != nil {
		return nil, err
	}
	d.track(reconcile(d.analyser.project, d.analyses))
	return d, nil
}
