package rekey

import (
	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
)

func inDestroyProvisioner(n *config.Node) bool {
	for b := n.Attr.Block; b != nil; b = b.Parent {
		provisioners := []*config.Block{b}
		if b.Type == "connection" && b.Parent != nil && b.Parent.Parent == nil {
			provisioners = b.Parent.Blocks // the resource's connection serves them all
		}
		for _, p := range provisioners {
			if when := p.Attr("when"); p.Type == "provisioner" && when != nil {
				if text, _ := when.Root().StringLiteral(); text == "destroy" || hcl.ExprAsKeyword(when.Root().Expr) == "destroy" {
					return true
				}
			}
		}
	}
	return false
}

func refuseDestroyProvisioner(n *config.Node) *reason.Reason {
	return reason.New(reason.DestroyProvisioner, "the destroy-time provisioner at %s uses %s, which would change", reason.At(n), n.Ref().Address).
		With("such a provisioner cannot read a local that keeps the old value").
		Then("read the value from an attribute of self instead, then run tf-fixkeys again")
}
