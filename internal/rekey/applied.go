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
	return checkNoRename(deployments)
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

// checkNoStrayKey looks for a key that neither the values nor a move give. In a deployment that got
// no moves, an old key such as "web-1a2b" is named nowhere, and only the protection keeps its object.
func checkNoStrayKey(view *config.View, b *config.Block, deployments deploy.Deployments) error {
	configured := map[heldInstance]bool{}
	for _, d := range deployments.Known {
		sites, _ := d.Sites(view)
		for _, at := range sites {
			keys, _ := at.Instance.Keys(b)
			for _, key := range keys {
				configured[heldInstance{d.Environment.StatePath, at.Instance.Address.Block(b.Address()).Instance(key)}] = true
			}
		}
	}
	existing := readExistingMoves(b.Module, deployments)
	for _, d := range deployments.Known {
		for _, module := range d.State().Modules(d.Address()) {
			history := existing.history(d.CallPath, b, module)
			for _, block := range history.Addresses() {
				for _, key := range d.State().Keys(block) {
					if !configured[heldInstance{d.Environment.StatePath, module.Block(b.Address()).Instance(key)}] && !history.LeadsTo(key) {
						return fmt.Errorf("%s holds %s, which the configuration does not declare with these variable values, so it may be an old key: "+
							"add a moved block for it and apply that, or pass the values that it was applied with (--var-file, --var)", stateName(d), block.Instance(key))
					}
				}
			}
		}
	}
	return nil
}

// checkNoRename looks for a call or a block that a root renames, and that a state still has under its
// old name. The instances in it could not be checked.
func checkNoRename(deployments deploy.Deployments) error {
	for _, d := range deployments.Known {
		for _, move := range d.Top.Moves() {
			if move.From.Block != move.To.Block && len(d.State().Keys(move.From.Block)) > 0 && len(d.State().Keys(move.To.Block)) == 0 {
				return fmt.Errorf("%s still holds %s: apply the moves there first", stateName(d), move.From.Block)
			}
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
