package golden

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"tf-fixkeys/internal/enginetest"
	"tf-fixkeys/internal/reason"
)

var dropMove = flag.Bool("drop-move", false, "take a moved block out of each result, with which TestMissingMoves must fail")

// TestMissingMoves applies a generated configuration, changes its addresses, and has the command write
// the moves. The engine's plan must then take each object to where the generator knows that it belongs.
func TestMissingMoves(t *testing.T) {
	enginetest.Find(t)
	count := &moveTally{edits: map[string]int{}, refusals: map[reason.Code]int{}}
	t.Cleanup(func() { count.report(t) })
	for seed := *firstSeed; seed < *firstSeed+*sampleCount; seed++ {
		name := fmt.Sprint("sample", seed)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRefactoring(seed)
			c := must(parseCase(name, r.archive()))
			v := &verdict{refactoring: r}
			err := v.judge(t, newSite(t, c))
			if count.add(v, err); err != nil {
				c.fail(t, err)
			}
		})
	}
}

// verdict is what became of a refactoring.
type verdict struct {
	refactoring
	refusals []finding
	moves    int // that the engine planned, and that are right
}

func (v *verdict) judge(t *testing.T, s *site) error {
	if err := s.deploy(); err != nil {
		return fmt.Errorf("the generator is wrong, since this cannot be deployed: %w", err)
	}
	after, report, err := s.checkout(t, s.state(0)).rewrite("--format", "json")
	if err != nil {
		return err
	}
	for _, f := range readFindings(report) {
		if f.Rule == "missing-move" && !f.Applied {
			v.refusals = append(v.refusals, f)
		}
	}
	if *dropMove {
		after["moved.tf"] = lastMove.ReplaceAllString(after["moved.tf"], "")
	}
	if err := s.switchTo(after); err != nil {
		return err
	}
	excused, err := v.judgeRefusals()
	for i, stage := range v.after.stages {
		p, failure := s.run(i, "plan")
		if failure == nil {
			failure = v.judgePlan(p, stage, excused)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("in %s:\n%w", stage, failure))
		}
	}
	return err
}

var lastMove = regexp.MustCompile(`moved \{[^}]*\}\s*$`)

// judgeRefusals requires a reason for each that the generator knows of too. It returns the identities of the
// objects that may therefore lack a move.
func (v *verdict) judgeRefusals() (excused map[string]bool, err error) {
	excused = v.interchangeable()
	for _, f := range v.refusals {
		var identities []string
		switch f.ReasonCode {
		case reason.LookAlikes:
			identities = v.lookAlikes()
		case reason.EnvironmentsConflict:
			identities = v.inConflict()
		}
		if identities == nil {
			err = errors.Join(err, fmt.Errorf("%s is refused without need (%s): %s", f.Address, f.ReasonCode, f.Reason))
		}
		for _, identity := range identities {
			excused[identity] = true
		}
	}
	return excused, err
}

// interchangeable has the bare objects that nothing reads, if a list has shifted: nothing ties one to an element.
func (r refactoring) interchangeable() map[string]bool {
	identities := map[string]bool{}
	if !slices.Contains(r.edits, "remove an element under count") {
		return identities
	}
	for _, stage := range r.before.stages {
		for _, identity := range r.before.adrift(r.before.objects(stage), r.after, nil) {
			identities[identity] = true
		}
	}
	return identities
}

// lookAlikes lists the bare objects that change their address with nothing to follow, if there is a choice
// among such objects. Those that are removed or added count for the choice.
func (r refactoring) lookAlikes() (identities []string) {
	for _, stage := range r.before.stages {
		before, after := r.before.objects(stage), r.after.objects(stage)
		gone, come := r.before.adrift(before, r.after, after), r.after.adrift(after, r.before, before)
		if len(gone) > 0 && len(come) > 0 && len(gone)+len(come) > 2 {
			identities = slices.Concat(identities, gone, come)
		}
	}
	return identities
}

// adrift lists the bare objects that nothing reads, and that the other version has elsewhere or not at all. It
// leaves out those that share a key or a module with a named member in both versions, in a block of the same name.
func (e estate) adrift(own map[string]placement, other estate, others map[string]placement) (identities []string) {
	for identity, p := range own {
		s := e.services[p.service]
		isRead := slices.ContainsFunc(s.members, func(m member) bool { return slices.Contains(m.reads, p.member) })
		if !s.members[p.member].isBare() || isRead {
			continue
		}
		if twin, stays := others[identity]; stays {
			o := other.services[twin.service]
			keepsName := o.members[twin.member].address() == s.members[p.member].address()
			follows := s.hasName() && keepsName && slices.Equal(e.spelledOutAt(s), other.spelledOutAt(o))
			if twin.address() == p.address() || follows {
				continue
			}
		}
		identities = append(identities, identity)
	}
	return identities
}

// inConflict lists all the objects of each service that has a conflict, since a fix is made whole or not at all.
func (r refactoring) inConflict() (identities []string) {
	services := r.conflicts()
	for _, stage := range r.before.stages {
		for identity, p := range r.before.objects(stage) {
			if slices.Contains(services, p.service) {
				identities = append(identities, identity)
			}
		}
	}
	return identities
}

// judgePlan follows each deployed object through a plan, and then looks at what the plan creates.
func (v *verdict) judgePlan(p plan, stage string, excused map[string]bool) (err error) {
	before, after := v.before.objects(stage), v.after.objects(stage)
	fates, created := map[string]change{}, map[string]bool{}
	for _, c := range p.changes {
		switch {
		case c.Action == "create":
			created[c.Resource.Addr] = true
		case c.Previous.Addr != "":
			fates[c.Previous.Addr] = c
		default:
			fates[c.Resource.Addr] = c
		}
	}
	for _, identity := range slices.Sorted(maps.Keys(before)) {
		from := before[identity].address()
		fate, isPlanned := fates[from]
		if !isPlanned {
			fate.Action, fate.Resource.Addr = "keep", from
		}
		to, stays := after[identity]
		isIntact := fate.Action == "keep" || fate.Action == "move"
		switch {
		case isIntact && slices.Contains(to.addresses, fate.Resource.Addr):
			if fate.Action == "move" {
				v.moves++
			}
		case !stays && fate.Action == "delete":
		case excused[identity] && (fate.Action == "delete" || fate.Previous.Addr == "" || slices.Contains(to.addresses, fate.Resource.Addr)):
		case stays:
			err = errors.Join(err, fmt.Errorf("%s belongs at %s, but the plan would %s", from, to.address(), fate))
		default:
			err = errors.Join(err, fmt.Errorf("%s is removed, but the plan would %s", from, fate))
		}
	}
	for _, identity := range slices.Sorted(maps.Keys(after)) {
		_, isOld := before[identity]
		if to := after[identity]; !isOld && !slices.ContainsFunc(to.addresses, func(a string) bool { return created[a] }) {
			err = errors.Join(err, fmt.Errorf("%s is new, but the plan does not create it", to.address()))
		}
		for _, address := range after[identity].addresses {
			delete(created, address)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(created)) {
		err = errors.Join(err, fmt.Errorf("the plan would create %s, where no object belongs", address))
	}
	return err
}

// moveTally adds up what TestMissingMoves has covered. All but the first two count only samples that passed.
type moveTally struct {
	sync.Mutex
	samples, failed  int
	moved, fromState int // samples
	moves            int
	edits            map[string]int
	refusals         map[reason.Code]int
}

func (c *moveTally) add(v *verdict, fault error) {
	c.Lock()
	defer c.Unlock()
	if c.samples++; fault != nil {
		c.failed++
		return
	}
	c.moves, c.moved = c.moves+v.moves, c.moved+min(v.moves, 1)
	if v.fromState {
		c.fromState++
	}
	for _, edit := range v.edits {
		c.edits[edit]++
	}
	for _, f := range v.refusals {
		c.refusals[f.ReasonCode]++
	}
}

// report prints the figures, and fails a run that tested too little.
func (c *moveTally) report(t *testing.T) {
	t.Logf("%d of %d samples passed, %d of them from a state; the engine planned %d right moves in %d", c.samples-c.failed, c.samples, c.fromState, c.moves, c.moved)
	t.Logf("right refusals: %v", c.refusals)
	var edits strings.Builder
	for _, edit := range slices.Sorted(maps.Keys(c.edits)) {
		fmt.Fprintf(&edits, "\n%5d %s", c.edits[edit], edit)
	}
	t.Log("edits:" + edits.String())
	if !t.Failed() && c.samples >= batchSize && 2*c.moved < c.samples {
		t.Error("fewer than half had a move, which tests too little")
	}
}
