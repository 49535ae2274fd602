package infer_test

import (
	"slices"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/infer"
)

const declarations = `
variable "on" { type = bool }
variable "names" { type = list(string) }
variable "untyped" {}
variable "pin" { sensitive = true }
variable "pins" {
  type      = map(string)
  sensitive = true
}
locals {
  doors = { front = var.pin, back = "open" }
  safe  = { pin = var.pin, name = "office" }
  cycle = [local.cycle, local.cycle]
}
`

func valueOf(t *testing.T, expr string) *infer.Value {
	t.Helper()
	view, m := configtest.Load(t, "-- main.tf --"+declarations+"locals {\n  x = "+expr+"\n}\n")
	return infer.New(view).Top(m).Value(m.Local("x").Root())
}

func TestKind(t *testing.T) {
	for expr, want := range map[string]infer.Kind{
		`var.on ? toset(["a"]) : []`:          infer.Set,
		`var.on ? toset(["a"]) : var.names`:   infer.List,
		`var.on ? var.untyped : []`:           infer.Unknown,
		`coalesce(toset(["a"]), [])`:          infer.Set,
		`coalesce(var.names, toset(["a"]))`:   infer.List,
		`setproduct(["a"], ["b"])`:            infer.List,
		`setproduct(toset(["a"]), ["b"])`:     infer.Set,
		`toset(["a"])[*]`:                     infer.Tuple,
		`try(local.safe.missing, [])`:         infer.Tuple,
		`try(local.doors, [])`:                infer.Unknown,
		`tomap({ a = 1, b = "x" }).a`:         infer.String,
		`tolist([{ a = 1 }, { a = "x" }])[0]`: infer.Map,
		`flatten(local.cycle)`:                infer.Tuple,
	} {
		if got := valueOf(t, expr).Kind; got != want {
			t.Errorf("%s is of kind %d, want %d", expr, got, want)
		}
	}
}

// Terraform and OpenTofu agree on each of these.
func TestMarks(t *testing.T) {
	for expr, want := range map[string]bool{
		`local.doors`:                            false,
		`keys(local.doors)`:                      false,
		`keys(var.pins)`:                         true,
		`length(local.doors)`:                    false,
		`length(var.pins)`:                       true,
		`merge(local.doors, {})`:                 false,
		`merge(var.pins, {})`:                    true,
		`tomap(local.doors)`:                     false,
		`try(local.doors, {})`:                   false,
		`try(var.pins, {})`:                      true,
		`coalesce(local.doors, {})`:              true,
		`local.doors != null`:                    true,
		`can(local.safe.pin)`:                    false,
		`lookup(local.safe, "name", "")`:         false,
		`lookup(local.safe, "pin", "")`:          true,
		`lookup({ a = {} }, "a", var.pins)`:      false,
		`lookup({ a = {} }, var.pin, {})`:        true,
		`zipmap(["a"], [var.pin])`:               false,
		`zipmap([var.pin], ["a"])`:               true,
		`zipmap(["a"], values(var.pins))`:        true,
		`var.on ? { a = "1" } : var.pins`:        true,
		`var.on ? local.doors : {}`:              false,
		`flatten([[local.safe]])`:                false,
		`flatten([values(var.pins)])`:            true,
		`concat([local.safe], [])`:               false,
		`tolist([local.safe])`:                   false,
		`slice([local.safe], 0, 1)`:              false,
		`reverse([local.safe])`:                  false,
		`setproduct([local.safe], ["a"])`:        false,
		`element([local.safe], 0)`:               false,
		`one([local.safe])`:                      true,
		`distinct([local.safe])`:                 true,
		`toset([local.safe])`:                    true,
		`[local.safe][*].name`:                   false,
		`{ (var.pin) = 1 }`:                      true,
		`{ for k, v in {} : k => v if var.pin }`: false,
	} {
		if got := slices.ContainsFunc(valueOf(t, expr).Marks, func(m infer.Mark) bool { return !m.IsUnsure }); got != want {
			t.Errorf("%s is sensitive: %t, want %t", expr, got, want)
		}
	}
}

func TestSecretInKeys(t *testing.T) {
	for expr, isSecret := range map[string]bool{
		`var.pins`:                                                          false,
		`toset(sort(keys(var.pins)))`:                                       false,
		`{ for k, v in var.pins : upper(k) => v }`:                          false,
		`{ for s in sensitive([{ name = "a" }]) : s.name => s }`:            false,
		`{ for s in sensitive([{ door = "a", pin = "1" }]) : s.door => s }`: false,
		`{ for s in sensitive([{ door = "a" }]) : s.door => s }`:            true,
		`{ for s in [{ name = var.pin }] : s.name => s }`:                   true,
		`{ for k, v in var.pins : "${k}-${md5(v)}" => v }`:                  true,
		`transpose({ a = [var.pin] })`:                                      true,
		`merge(var.pins, { (var.pin) = "a" })`:                              true,
		`var.on ? var.pins : { (var.pin) = "a" }`:                           true,
		`toset(keys({ (var.pin) = 1 }))`:                                    true,
		`toset(jsondecode(var.pin))`:                                        true,
		`toset([jsondecode(var.pin).user.password])`:                        true,
		`toset(flatten([for k, v in var.pins : [k, v]]))`:                   true,
		`{ for k, v in toset([var.pin]) : k => 1 }`:                         true,
		`tomap(zipmap(values(var.pins), keys(var.pins)))`:                   true,
		`lookup({ a = { (var.pin) = 1 } }, "a", {})`:                        true,
		`jsondecode(jsonencode({ (var.pin) = 1 }))`:                         true,
		`provider::example::index(var.pins)`:                                true,
	} {
		if got := valueOf(t, expr).SecretInKeys() != ""; got != isSecret {
			t.Errorf("the keys of %s show a secret: %t, want %t", expr, got, isSecret)
		}
	}
}
