package state

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/addrs"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"
)

const file = `{"version": 4, "resources": [
 {"mode": "managed", "type": "t", "name": "n", "instances": [
  {"index_key": "b"}, {"index_key": 10}, {"index_key": 2}, {"index_key": "2"}, {"index_key": "gone", "deposed": "00"}]},
 {"module": "module.a[\"x.y\"].module.b[1]", "mode": "data", "type": "t", "name": "n", "instances": [{
  "attributes": {"set": {"value": ["b", "a"], "type": ["set", "string"]}, "pair": {"value": "v", "type": "string"}, "list": ["x", "y"]},
  "sensitive_attributes": [[{"type": "get_attr", "value": "list"}, {"type": "index", "value": {"value": 1, "type": "number"}}]]}]},
 {"module": "module.hollow", "mode": "managed", "type": "t", "name": "n", "instances": []}]}`

func TestIndex(t *testing.T) {
	s, err := Parse("s", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	const inner = `module.a["x.y"].module.b[1]`
	block := func(address string) addrs.Block {
		instance, _ := addrs.Parse(address)
		return instance.Block
	}
	modules := func(address string) []addrs.Module { return s.Modules(block(address).Instance(addrs.NoKey).Child()) }
	data := block(inner + ".data.t.n")
	got := fmt.Sprint(s.Keys(block("t.n")), s.Keys(block("module.a")), s.Keys(block(`module.a["x.y"].module.b`)), len(s.Keys(data)),
		modules("module.a.module.b"), modules("module.hollow"), len(s.Modules(addrs.Root)))
	if want := `[[2] [10] ["2"] ["b"]] [["x.y"]] [[1]] 1 [` + inner + `] [] 1`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	marks := Marks{Sensitive: cty.NewValueMarks("secret"), Untyped: cty.NewValueMarks("untyped")}
	for name, want := range map[string]cty.Value{
		"set":  cty.SetVal([]cty.Value{cty.StringVal("a"), cty.StringVal("b")}),
		"pair": cty.DynamicVal,
		"list": cty.TupleVal([]cty.Value{cty.StringVal("x"), cty.StringVal("y").Mark("secret")}).Mark("untyped"),
	} {
		if got, ok := s.Object(data.Instance(addrs.NoKey)).Attribute(name, marks); !ok || !got.RawEquals(want) {
			t.Errorf("%s is %#v", name, got)
		}
	}
}

func TestUTF16(t *testing.T) {
	const src = `{"version": 4, "resources": [{"mode": "managed", "type": "t", "name": "n", "instances": [{"index_key": "é😀"}]}]}` + "\r\n"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(src)
		s, err := Read("s", strings.NewReader(encoded))
		if got, want := fmt.Sprint(s.Instances()), `[t.n["é😀"]]`; err != nil || got != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestNothingDeployed(t *testing.T) {
	for _, src := range []string{`{"format_version": "1.0"}`, "\xef\xbb\xbf" + `{"version": 4, "resources": []}`} {
		if s, err := Parse("s", []byte(src)); err != nil || !s.Empty() {
			t.Errorf("%s: %v", src, err)
		}
	}
}

func TestErrors(t *testing.T) {
	const resource = `{"version": 4, "resources": [{"mode": "managed", "type": "t", "name": "n", `
	for src, want := range map[string]string{
		" \n":                               "empty",
		`{"version": 4, hunter2`:            "not valid JSON",
		strings.Repeat("[", 100_000):        "not valid JSON",
		`["hunter2"]`:                       "neither",
		`{"version": 4}`:                    "neither",
		`{"format_version": "1.0", "a": 1}`: "neither",
		`{"version": 3, "modules": []}`:     "version 3",
		`{"encrypted_data": "hunter2"}`:     "encrypted",
		"PK\x03\x04hunter2":                 "a plan",
		"\xff\xfe{\x00":                     "not valid JSON",
		`{"version": 4, "lineage": "x", "resources": "hunter2"}`:  "wrong type",
		`{"format_version": "1.2", "planned_values": {}}`:         "a plan",
		resource + `"module": "hunter2", "instances": [{}]}]}`:    "module address",
		resource + `"instances": [{"index_key": ["hunter2"]}]}]}`: "instance key",
	} {
		_, err := Parse("name", []byte(src))
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "name: ") || !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%.60s: got %v, want %s", src, err, want)
		}
	}
	if _, err := ReadFile("name", t.TempDir()); !strings.Contains(fmt.Sprint(err), "regular file") {
		t.Errorf("a directory gives %v", err)
	}
}
