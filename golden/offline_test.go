package golden

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	offline "tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/state"
)

// offlineCount says how much of the offline plans was held against the engine's.
type offlineCount struct {
	complete, incomplete int // plans, one for each deployment before and after
	instances            int
	compared, unknown    int // arguments
}

func (c *offlineCount) add(more offlineCount) {
	c.complete += more.complete
	c.incomplete += more.incomplete
	c.instances += more.instances
	c.compared += more.compared
	c.unknown += more.unknown
}

func (c offlineCount) String() string {
	return fmt.Sprintf("offline plans: %d complete and %d not, with %d instances; %d arguments compared, %d not wholly known",
		c.complete, c.incomplete, c.instances, c.compared, c.unknown)
}

// judgeOfflinePlans holds the offline plan of each deployment against the state that the engine has
// just made of the same files.
func (s *site) judgeOfflinePlans(version string, batch []*sample) {
	dir, text := must(filepath.EvalSymlinks(s.dir())), s.state(0)
	view := config.Index([]string{dir}, 1).Snapshot().View(config.Terraform)
	inputs := eval.Inputs{Sample: &eval.Sample{Size: 2}, State: must(state.Parse("batch", []byte(text))), Applied: true}
	root, objects := eval.Root(view, view.Module(dir), inputs), readObjects(text)
	for _, c := range batch {
		for i, d := range c.Deployments {
			if d.Unseen {
				continue
			}
			call, own := "module."+c.call(i), maps.Clone(objects)
			maps.DeleteFunc(own, func(address addrs.Instance, _ object) bool { return !strings.HasPrefix(address.String(), call+".") })
			resources, complete := offline.Resources(root, root.Block(call))
			if err := c.offline.compare(resources, complete, own); err != nil {
				c.fault = errors.Join(c.fault, fmt.Errorf("the offline plan of the %s code %w", version, err))
			}
		}
	}
}

// compare lets an incomplete plan leave instances out, but no plan make one up.
func (c *offlineCount) compare(resources []offline.Resource, complete bool, objects map[addrs.Instance]object) (err error) {
	unlisted := maps.Clone(objects)
	for _, r := range resources {
		if _, exists := unlisted[r.Address]; !exists {
			err = errors.Join(err, fmt.Errorf("has %s, which the engine has not, or has it twice", r.Address))
			continue
		}
		delete(unlisted, r.Address)
		c.instances++
		for _, a := range r.Arguments {
			if difference := c.compareArgument(a, objects[r.Address]); difference != "" {
				err = errors.Join(err, fmt.Errorf("gives the %s of %s %s", a.Name, r.Address, difference))
			}
		}
	}
	if !complete {
		c.incomplete++
		return err
	}
	c.complete++
	for address := range unlisted {
		err = errors.Join(err, fmt.Errorf("lacks %s", address))
	}
	return err
}

func (c *offlineCount) compareArgument(a eval.Argument, o object) (difference string) {
	if !slices.Contains([]string{"input", "triggers_replace"}, a.Name) {
		return ""
	}
	if a.Failure != nil {
		return fmt.Sprintf("an error that the engine does not: %v", a.Failure)
	}
	if !isConcrete(a.Value) {
		c.unknown++
		return ""
	}
	c.compared++
	ours, _ := a.Value.UnmarkDeep()
	if theirs := o.dynamic(a.Name); !ours.RawEquals(theirs) {
		return fmt.Sprintf("the value %#v, and the engine %#v", ours, theirs)
	}
	return ""
}

// isConcrete reports whether the offline plan claims to know all of a value, and its type.
func isConcrete(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		if !part.IsKnown() || eval.IsLooselyTyped(part) {
			return false
		}
		if part, _ = part.Unmark(); part.Type() == cty.String && !part.IsNull() && eval.HoldsSymbol(part.AsString()) {
			return false
		}
	}
	return true
}
