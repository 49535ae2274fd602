package moves_test

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/moves"
)

func TestBeside(t *testing.T) {
	own := addrs.Root.Block("t.own")
	added := []addrs.Move{{From: own.Instance(addrs.IntKey(0)), To: own.Instance(addrs.StringKey("a"))}}
	for existing, want := range map[string]string{
		"t.a>t.b t.older>t.old t.old>t.own module.a>module.b module.c.t.a>t.x t.x>t.y": "t.a t.older t.old module.a module.c.t.a t.x",
		"t.a>t.b t.old>t.own":         "t.old",
		"t.a>t.b t.c>t.b t.old>t.own": "t.a t.c t.old", // the engine rejects them already
	} {
		var text strings.Builder
		for move := range strings.FieldsSeq(existing) {
			from, to, _ := strings.Cut(move, ">")
			fmt.Fprintf(&text, "moved {\n  from = %s\n  to = %s\n}\n", from, to)
		}
		_, m := configtest.Load(t, text.String())
		var got []string
		for _, b := range moves.In(m).Beside(added) {
			got = append(got, b.Attr("from").Root().Text())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", existing, got, want)
		}
	}
}
