package eval_test

import (
	"encoding/json"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/state"
)

func TestSchemas(t *testing.T) {
	const block = `{"block": {
		"attributes": {"id": {"computed": true}, "port": {"optional": true}, "name": {"required": true}, "body": {"optional": true, "sensitive": true}},
		"block_types": {"login": {"block": {"attributes": {"user": {}, "pin": {"sensitive": true}}}}}}}`
	var providers tfjson.ProviderSchemas
	if err := json.Unmarshal([]byte(`{"format_version": "1.0", "provider_schemas": {"x": {
		"resource_schemas": {"x_y": `+block+`}, "data_source_schemas": {"x_y": `+block+`}}}}`), &providers); err != nil {
		t.Fatal(err)
	}
	schemas := state.Schemas{}
	schemas.Add(&providers)
	// As OpenTofu writes it, with nothing marked.
	recorded, err := state.Parse("state", []byte(`{"version": 4, "resources": [{"mode": "data", "type": "x_y", "name": "d",
		"instances": [{"attributes": {"name": "n", "body": "b", "login": [{"user": "u", "pin": "p"}]}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	view, m := configtest.Load(t, `data "x_y" "d" {}
resource "x_y" "r" {
  name = "n"
  body = "b"
}
locals {
  id   = x_y.r.id
  port = x_y.r.port
}
`)
	in := eval.Root(view, m, eval.Inputs{State: recorded, Schemas: schemas})
	for expr, want := range map[string]bool{
		"x_y.r.name": false, "x_y.r.body": true, "data.x_y.d.name": false, "data.x_y.d.body": true,
		"data.x_y.d.login[0].user": false, "data.x_y.d.login[0].pin": true,
	} {
		if v := value(t, in, expr); !v.IsKnown() || v.HasMark(funcs.Sensitive) != want {
			t.Errorf("%s: got %#v", expr, v)
		}
	}
	analysis := flow.New(view, m)
	analysis.Schemas = schemas
	for name, want := range map[string]bool{"id": true, "port": false} {
		byEval, byFlow := eval.Why(value(t, in, "local."+name)).Kind == eval.ApplyTime, analysis.ApplyTime(m.Local(name).Root())
		if byEval != want || byFlow != want {
			t.Errorf("%s is apply-time: %v for eval and %v for flow", name, byEval, byFlow)
		}
	}
}
