package rekey

import (
	"fmt"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
)

// heldInstance is an instance in one state. Several deployments may claim that state.
type heldInstance struct {
	statePath string
	address   addrs.Instance
}

// CheckApplied fails if a state still holds one of some re-keyed blocks of a module under an old key.
func CheckApplied(view *config.View, blocks []*config.Block, deployments deploy.Deployments) error {
	for _, b := range blocks {
		if b.Attr("for_each") == nil {
			continue // the user has changed it since
		}
		if err := checkNoOldKey(b, deployments); err != nil {
			return err
		}
		if err := checkNoStrayKey(view, b, deployments); err != nil {
			return err
		}
	}
	return nil
}

// checkNoOldKey looks for a key that a moved block has yet to move, and for a position.
func checkNoOldKey(b *config.Block, deployments deploy.Deployments) error {
	existing := readExistingMoves(b.Module, deployments)
	for _, d := range deployments.Known {
		for _, module := range d.State().Modules(d.Address()) {
			history := existing.history(d.CallPath, b, module)
			for _, block := range history.Addresses() {
				for _, key := range d.State().Keys(block) {
					if settled, _ := history.Settle(key); settled != key {
						return fmt.Errorf("%s still holds %s: apply the moves there first", stateName(d), block.Instance(key))
					}
					if key != addrs.StringKey(key.Text()) {
						return fmt.Errorf("%s still holds %s, which no moved block covers: add one, and apply it there first", stateName(d), block.Instance(key))
					}
				}
			}
		}
	}
	return nil
}

// checkNoStrayKey looks for a key that the values do not give. In a deployment that got no moves, an
// old key such as "web-1a2b" is named nowhere, and only the protection keeps its object.
func checkNoStrayKey(view *config.View, b *config.Block, deployments deploy.Deployments) error {
	var held []heldInstance
	configured, names := map[heldInstance]bool{}, map[string]string{}
	for _, d := range deployments.Known {
		path := d.Environment.StatePath
		sites, _ := d.Sites(view)
		for _, at := range sites {
			keys, err := at.Instance.Keys(b)
			if err != nil {
				continue
			}
			block := at.Instance.Address.Block(b.Address())
			for _, key := range keys {
				configured[heldInstance{path, block.Instance(key)}] = true
			}
			for _, key := range d.State().Keys(block) {
				held, names[path] = append(held, heldInstance{path, block.Instance(key)}), stateName(d)
			}
		}
	}
	for _, h := range held {
		if !configured[h] {
			return fmt.Errorf("%s holds %s, which the known values do not give, so it may be an old key: "+
				"add a moved block for it and apply that, or give the values that it was applied with", names[h.statePath], h.address)
		}
	}
	return nil
}

func stateName(d *deploy.Deployment) string {
	if len(d.Calls) == 0 {
		return "the state (" + d.State().Name + ")"
	}
	return "the state of " + d.Top.Relative(d.Top.Dir) + " (" + d.State().Name + ")"
}
