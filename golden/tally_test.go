package golden

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"tf-fixkeys/internal/reason"
)

// tally adds up what TestDifferential has covered.
type tally struct {
	sync.Mutex
	samples   int
	rewritten int
	rules     map[string]int // the samples that each rule rewrote
	refusals  []string       // of the check, each a rewriter's bug or a false alarm
	offline   offlineCount
	edits     editCount
}

func (c *tally) add(s *sample) {
	c.Lock()
	defer c.Unlock()
	c.offline.add(s.offline)
	c.edits.add(s.edit)
	applied := map[string]bool{}
	for _, f := range s.findings {
		if f.ReasonCode == reason.PlanDiffers {
			c.refusals = append(c.refusals, fmt.Sprintf("%s: %s of %s: %s", s.name, f.Rule, f.Address, f.Reason))
		}
		if f.Applied && s.fault == nil && !applied[f.Rule] {
			applied[f.Rule] = true
			c.rules[f.Rule]++
		}
	}
	c.rewritten += min(len(applied), 1)
}

// report prints the figures, and fails a run that tested too little.
func (c *tally) report(t *testing.T) {
	t.Logf("%d of %d configurations were rewritten and passed; by rule: %v", c.rewritten, c.samples, c.rules)
	t.Log(c.edits)
	t.Log(c.offline)
	t.Logf("the check refused %d fixes", len(c.refusals))
	for _, refusal := range slices.Sorted(slices.Values(c.refusals)) {
		t.Log(refusal)
	}
	if *firstSeed == 1 && c.samples == defaultSamples && len(c.refusals) > 0 {
		t.Error("the check must refuse no fix in the default run")
	}
	if t.Failed() || c.samples < batchSize {
		return
	}
	if 2*c.rewritten < c.samples {
		t.Error("fewer than half were rewritten, which tests too little")
	}
	if 2*c.edits.compared < c.rewritten {
		t.Error("the next edit was compared for fewer than half of the rewritten, which tests too little")
	}
	if c.offline.complete < c.offline.incomplete || 2*c.offline.compared < c.offline.instances {
		t.Error("most offline plans are incomplete, or most instances have no known argument, which tests too little")
	}
}
