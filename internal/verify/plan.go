package verify

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"

	tfjson "github.com/hashicorp/terraform-json"
)

const (
	noOp   = "no-op"
	create = "create"
)

// plan is what we keep of a plan: enough to compare, with no value in it.
type plan struct {
	changes   []change
	outputs   map[string]output
	isPartial bool // the engine says so, which only Terraform does
}

type sum [sha256.Size]byte

// change is the plan for one instance of a managed resource.
type change struct {
	address  string
	resource string      // TYPE.NAME
	block    addrs.Block // without instance keys
	object   string      // where the object is in state, which no move alters; "" if it is not there yet
	action   string
	values   map[string]sum // planned, by attribute
	edited   []string       // the attributes that an update or a replacement changes
}

type output struct {
	action string
	value  sum
}

// digest leaves out data sources: reading changes nothing, and what it returns shows in its readers.
func digest(shown *tfjson.Plan) *plan {
	p := &plan{outputs: map[string]output{}, isPartial: shown.Complete != nil && !*shown.Complete}
	for _, rc := range shown.ResourceChanges {
		if rc.Mode == tfjson.ManagedResourceMode && rc.Change != nil {
			p.changes = append(p.changes, digestChange(rc))
		}
	}
	for name, c := range shown.OutputChanges {
		p.outputs[name] = output{actionName(c.Actions), hash(c.After, c.AfterUnknown, c.AfterSensitive)}
	}
	return p
}

func digestChange(rc *tfjson.ResourceChange) change {
	instance, _ := addrs.Parse(rc.Address) // the engine wrote it
	c := change{
		address:  rc.Address,
		resource: rc.Type + "." + rc.Name,
		block:    instance.WithoutKeys(),
		object:   cmp.Or(rc.PreviousAddress, rc.Address),
		action:   actionName(rc.Change.Actions),
		values:   map[string]sum{},
	}
	if rc.DeposedKey != "" {
		c.address += " (deposed " + rc.DeposedKey + ")"
		c.object += " " + rc.DeposedKey
	}
	prior, _ := rc.Change.Before.(map[string]any)
	planned, _ := rc.Change.After.(map[string]any)
	unknown, _ := rc.Change.AfterUnknown.(map[string]any)
	for _, name := range names(planned, unknown) {
		c.values[name] = hash(planned[name], unknown[name])
		if prior != nil && hash(prior[name]) != hash(planned[name]) {
			c.edited = append(c.edited, name)
		}
	}
	if importing := rc.Change.Importing; importing != nil {
		c.action = strings.TrimSuffix("import and "+c.action, " and "+noOp)
		c.values["(import)"] = hash(importing)
	}
	if c.action == create || rc.Change.Importing != nil {
		c.object = ""
	}
	return c
}

func actionName(actions tfjson.Actions) string {
	if actions.Replace() {
		return "replace"
	}
	words := make([]string, len(actions))
	for i, action := range actions {
		words[i] = string(action)
	}
	return strings.Join(words, " and ")
}

// hash takes values that were decoded from JSON, so they encode again, with sorted keys.
func hash(values ...any) sum {
	encoded, _ := json.Marshal(values)
	return sha256.Sum256(encoded)
}

// names is the sorted keys of both maps.
func names[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

func (c change) String() string {
	if len(c.edited) == 0 {
		return c.address + ": " + c.action
	}
	return c.address + ": " + c.action + " (" + strings.Join(c.edited, ", ") + ")"
}

// pending lists all that the plan would do.
func (p *plan) pending() []string {
	var lines []string
	for _, c := range p.changes {
		if c.action != noOp {
			lines = append(lines, c.String())
		}
	}
	for _, name := range names(p.outputs, nil) {
		if action := p.outputs[name].action; action != noOp {
			lines = append(lines, "output."+name+": "+action)
		}
	}
	return lines
}
