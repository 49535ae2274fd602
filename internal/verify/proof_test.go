package verify

import (
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

// A Terragrunt unit may pass -target itself.
func TestIncompletePlanProvesNothing(t *testing.T) {
	for _, isComplete := range []bool{true, false} {
		p := digest(&tfjson.Plan{Complete: &isComplete, ResourceChanges: []*tfjson.ResourceChange{
			{Address: "a.b", Mode: tfjson.ManagedResourceMode, Change: &tfjson.Change{Actions: tfjson.Actions{tfjson.ActionNoop}}},
		}})
		if why := p.whyNoProof(Same, Target{}); (why == nil) != isComplete {
			t.Errorf("complete %v: got %q", isComplete, why)
		}
	}
}
