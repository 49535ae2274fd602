package golden

import (
	"encoding/json"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/addrs"
)

// object holds the attributes of one instance in an engine's state.
type object map[string]json.RawMessage

// readObjects indexes a state by address. It does without internal/state, which is under test.
func readObjects(state string) map[addrs.Instance]object {
	var whole struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				Key        any `json:"index_key"`
				Attributes object
			}
		}
	}
	check(json.Unmarshal([]byte(state), &whole))
	all := map[addrs.Instance]object{}
	for _, r := range whole.Resources {
		name := r.Type + "." + r.Name
		if r.Mode == "data" {
			name = "data." + name
		}
		address := parseAddress(strings.TrimPrefix(r.Module+"."+name, "."))
		for _, instance := range r.Instances {
			switch key := instance.Key.(type) {
			case string:
				address.Key = addrs.StringKey(key)
			case float64:
				address.Key = addrs.IntKey(int(key))
			}
			all[address] = instance.Attributes
		}
	}
	return all
}

func parseAddress(text string) addrs.Instance {
	address, ok := addrs.Parse(text)
	if !ok {
		panic("the engine gave an address that cannot be parsed: " + text)
	}
	return address
}

// id stays the same when the object moves.
func (o object) id() string { return string(o["id"]) }

// dynamic reads an attribute that the state holds together with its type.
func (o object) dynamic(name string) cty.Value {
	return must(ctyjson.Unmarshal(o[name], cty.DynamicPseudoType))
}

// owns reports whether an address in a batch is in one of the sample's deployments.
func (c *testCase) owns(address addrs.Instance) bool {
	return strings.HasPrefix(address.String(), "module."+c.name+"_")
}
