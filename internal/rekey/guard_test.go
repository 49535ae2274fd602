package rekey

import (
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
)

// No known input gives such a guard, which would fail the plan of a deployment that has its moves.
func TestGuardWithAnInstanceIsRefused(t *testing.T) {
	view, m := configtest.Load(t, `-- main.tf --
resource "terraform_data" "moves" {
  for_each = setsubtract(["0 => a", "1 => b"], ["0 => a"])
}
`)
	at := &pairedSite{site: site{Site: deploy.Site{Instance: eval.Standalone(view, m, eval.Inputs{})}}}
	if checkGuard(at, at.Instance, "terraform_data.moves") == nil {
		t.Error("the guard was accepted")
	}
}
