package golden

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
)

type editKind string

const (
	appendElement   editKind = "appending an element"
	removeElement   editKind = "removing an element"
	changeAttribute editKind = "changing an attribute"
)

// nextEdit is one ordinary edit, made to every variable of every deployment of a sample.
type nextEdit struct {
	kind     editKind
	position int      // of the element that is removed or changed
	values   []string // of each deployment afterwards, as in a tfvars file
}

// apply edits the rows. One that it appends has the anchor's tags, protocol, size and class, which may
// have been unique until then.
func (e nextEdit) apply(rows []row) []row {
	rows = slices.Clone(rows)
	i := min(e.position, len(rows)-1)
	switch {
	case e.kind == appendElement:
		rows = append(rows, row{`"new"`, 6443, true, appended})
	case len(rows) == 0:
	case e.kind == removeElement:
		rows = slices.Delete(rows, i, i+1)
	default:
		rows[i].age = changed
	}
	return rows
}

// editCount says for how many samples the next edit was planned, and what it destroys in them.
type editCount struct {
	compared, originalFails int
	before, after           int // objects that the original and the rewritten code destroy or replace
	guessed                 int // of the latter, those that a guessed key excuses
}

func (c *editCount) add(more editCount) {
	c.compared += more.compared
	c.originalFails += more.originalFails
	c.before += more.before
	c.after += more.after
	c.guessed += more.guessed
}

func (c editCount) String() string {
	return fmt.Sprintf("next edits: %d compared, and %d that the original cannot plan; they destroyed %d objects before and %d after, %d of those by a guessed key",
		c.compared, c.originalFails, c.before, c.after, c.guessed)
}

// editPlan is the plan of the next edits of a batch.
type editPlan struct {
	changes []change
	objects map[addrs.Instance]object // in the state that it starts from
	errors  map[string]string         // by sample; their edits are not in the plan
}

// planNextEdits takes back each edit that gives an error, until the plan of the others is complete.
// It leaves the values as they were deployed.
func (s *site) planNextEdits(batch []*sample) (editPlan, error) {
	result := editPlan{objects: readObjects(s.state(0)), errors: map[string]string{}}
	deployedCalls := maps.Clone(s.files)
	maps.DeleteFunc(deployedCalls, func(name, _ string) bool { return strings.Contains(name, "/") })
	for {
		for _, c := range batch {
			if result.errors[c.name] == "" {
				c.editedCalls().write(s.dir())
			}
		}
		p, err := s.run(0, "plan", "-refresh=false")
		deployedCalls.write(s.dir())
		if err == nil {
			result.changes = p.changes
			return result, nil
		}
		known := len(result.errors)
		for _, message := range p.errors {
			if name := sampleName.FindString(message); name != "" {
				result.errors[name] = message
			}
		}
		if len(result.errors) == known {
			return result, err
		}
	}
}

func (c *sample) editedCalls() tree {
	files := tree{}
	for i, d := range c.Deployments {
		if !d.Unseen {
			files[c.call(i)+".tf"] = c.callText(i, c.next.values[i])
		}
	}
	return files
}

// judgeNextEdits finishes an applied migration, and plans each edit that the original could plan.
func (s *site) judgeNextEdits(batch []*sample, original editPlan) error {
	var plannable []*sample
	for _, c := range batch {
		check(os.RemoveAll(filepath.Join(s.dir(), c.name)))
		c.finished.under(c.name).write(s.dir())
		if original.errors[c.name] == "" {
			plannable = append(plannable, c)
		} else {
			c.edit.originalFails++
		}
	}
	rewritten, err := s.planNextEdits(plannable)
	if err != nil {
		return err
	}
	for _, c := range plannable {
		if err := c.compareEdits(original, rewritten); err != nil {
			c.fault = errors.Join(c.fault, fmt.Errorf("after %s, %w\nThe first deployment then has:\n%s", c.next.kind, err, c.next.values[0]))
		}
	}
	return nil
}

// loss is an object that a plan deletes or replaces.
type loss struct {
	action  string
	address addrs.Instance
}

// losses lists by id those of a sample. It leaves out our triggers, which the original's state lacks.
func (p editPlan) losses(c *sample, original editPlan) map[string]loss {
	existed := map[string]bool{}
	for _, o := range original.objects {
		existed[o.id()] = true
	}
	losses := map[string]loss{}
	for _, change := range p.changes {
		address := parseAddress(change.Resource.Addr)
		id := p.objects[address].id()
		if (change.Action == "delete" || change.Action == "replace") && c.owns(address) && id != "" && existed[id] {
			losses[id] = loss{change.Action, address}
		}
	}
	return losses
}

// compareEdits requires that the rewritten code destroys no object that the original keeps. Objects are
// told by their ids, which moves keep.
//
// Removing b from [a, b, c] needs more care. Under positions, the original updates b's object to be c
// and deletes c's, while the rewritten code deletes b's own. So after a removal, a block may delete an
// object in the place of each that only the original destroys. The block must then create nothing: an
// object whose element is still there would come back under another key.
func (c *sample) compareEdits(original, rewritten editPlan) (err error) {
	c.edit.compared++
	if message := rewritten.errors[c.name]; message != "" {
		return errors.New("only the rewritten code fails: " + message)
	}
	before, after := original.losses(c, original), rewritten.losses(c, original)
	c.edit.before, c.edit.after = len(before), len(after)
	spared := map[addrs.Block]int{}
	for id, l := range before {
		if _, lost := after[id]; !lost {
			spared[l.address.WithoutKeys()]++
		}
	}
	for _, id := range slices.Sorted(maps.Keys(after)) {
		l, block := after[id], after[id].address.WithoutKeys()
		_, lostBefore := before[id]
		switch {
		case lostBefore:
		case c.next.kind == removeElement && l.action == "delete" && spared[block] > 0 && !rewritten.creates(block):
			spared[block]--
		case c.next.kind == changeAttribute && l.action == "delete" && c.hasChangedGuess(block):
			c.edit.guessed++
		default:
			err = errors.Join(err, fmt.Errorf("only the rewritten code would %s %s (it destroys %d in all, and the original %d)",
				l.action, l.address, len(after), len(before)))
		}
	}
	return err
}

func (p editPlan) creates(block addrs.Block) bool {
	return slices.ContainsFunc(p.changes, func(c change) bool {
		return c.Action == "create" && parseAddress(c.Resource.Addr).WithoutKeys() == block
	})
}

// changedGuess matches the reason of a guessed key that holds an attribute which row.setting changes.
var changedGuess = regexp.MustCompile("key ([\\w., ]+) by `[^`]*\\.(?:port|protocol|size|class)\\b[^`]*`.*the key is a guess")

// hasChangedGuess reports whether the command said that this edit would replace the objects of a block.
func (c *sample) hasChangedGuess(block addrs.Block) bool {
	for _, f := range c.findings {
		match := changedGuess.FindStringSubmatch(f.Reason)
		if !f.Applied || match == nil {
			continue
		}
		for rekeyed := range strings.SplitSeq(match[1], ", ") {
			if strings.Contains(block.String()+".", "."+rekeyed+".") {
				return true
			}
		}
	}
	return false
}
