package moves_test

import (
	"slices"
	"testing"

	"tf-fixkeys/internal/moves"
)

func TestFollow(t *testing.T) {
	for _, c := range []struct {
		name, from, want string
		used             []int
		lines            []string
	}{
		{"no statements", `q.a`, `q.a`, nil, nil},
		{"another key", `q.a[1]`, `q.a[1]`, nil, []string{`q.a[0] q.a["x"]`}},
		{"an instance", `q.a[0]`, `q.a["x"]`, []int{0}, []string{`q.a[0] q.a["x"]`}},
		{"a whole block keeps its keys", `q.a["x"]`, `q.b["x"]`, []int{0}, []string{`q.a q.b`}},
		{"a block with no key is one instance", `q.a[1]`, `q.a[1]`, nil, []string{`q.a q.b[0]`}},
		{"a whole call", `module.a[0].q.a[1]`, `module.b[0].q.a[1]`, []int{0}, []string{`module.a module.b`}},
		{"a chain in any order", `q.a`, `q.c`, []int{1, 0}, []string{`q.b q.c`, `q.a q.b`}},
		{"each statement applies once", `q.a`, `q.a`, []int{0, 1}, []string{`q.a q.b`, `q.b q.a`}},
		{"a module's own move, in any instance", `module.app["x"].q.old`, `module.app["x"].q.a`, []int{0}, []string{renamedInApp}},
		{"but not in another call", `module.db.q.old`, `module.db.q.old`, nil, []string{renamedInApp}},
		{"a block before its call", `module.app[0].q.a[0]`, `module.app["web"].q.a["x"]`, []int{1, 0}, []string{callMoves, byOldKey}},
		{"whichever is written first", `module.app[0].q.a[0]`, `module.app["web"].q.a["x"]`, []int{0, 1}, []string{byOldKey, callMoves}},
		{"a block after its call", `module.app[0].q.a[0]`, `module.app["web"].q.a["x"]`, []int{1, 0}, []string{byNewKey, callMoves}},
		{"another instance of the call", `module.app[1].q.a[0]`, `module.app[1].q.a[0]`, nil, []string{byOldKey}},
	} {
		t.Run(c.name, func(t *testing.T) {
			all := statements(t, c.lines...)
			end, used := moves.NewFollower(all).Follow(address(t, c.from))
			if want := pick(all, c.used); end.String() != c.want || !slices.Equal(used, want) {
				t.Errorf("got %s by %s, want %s by %s", end, used, c.want, want)
			}
		})
	}
}

func pick(all []moves.Statement, indexes []int) (picked []moves.Statement) {
	for _, i := range indexes {
		picked = append(picked, all[i])
	}
	return picked
}

func TestNames(t *testing.T) {
	follower := moves.NewFollower(statements(t, `q.a[0] q.b["x"]`, `module.a module.b`, renamedInApp))
	for block, want := range map[string]bool{
		`q.a`: true, `q.b`: true, `module.a`: true, `module.app.q.old`: true, `module.app[0].q.a`: true,
		`q.old`: false, `module.a.q.a`: false, `module.b.q.a`: false, `module.app`: false,
	} {
		if got := follower.Names(address(t, block).Block); got != want {
			t.Errorf("Names(%s) is %t", block, got)
		}
	}
}

func TestStart(t *testing.T) {
	for _, c := range []struct {
		name, move, want string
		chain            []int
		lines            []string
	}{
		{"nothing ends there", `q.new q.c`, `q.c`, nil, []string{`q.a q.b`}},
		{"a chain of blocks", `q.new q.c`, `q.a`, []int{1, 0}, []string{`q.a q.b`, `q.b q.c`}},
		{"a chain of keys", `q.a["new"] q.a["y"]`, `q.a[0]`, []int{1, 0}, []string{`q.a[0] q.a["x"]`, `q.a["x"] q.a["y"]`}},
		{"another key", `q.a[1] q.a["y"]`, `q.a["y"]`, nil, []string{`q.a[0] q.a["x"]`}},
		{"a whole block ends around an instance", `q.new q.b[0]`, `q.b[0]`, nil, []string{`q.a q.b`}},
		{"a call ends around a block", `q.a module.b.q.a`, `module.b.q.a`, nil, []string{`module.a module.b`}},
		{"a module's own move", `q.new module.app[0].q.a`, `module.app[0].q.old`, []int{0}, []string{renamedInApp}},
		{"a cycle is followed once", `q.new q.a`, `q.a`, []int{1, 0}, []string{`q.a q.b`, `q.b q.a`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			all := statements(t, c.lines...)
			to, chain := moves.NewFollower(all).Start(statements(t, c.move)[0].Move)
			if want := pick(all, c.chain); to.String() != c.want || !slices.Equal(chain, want) {
				t.Errorf("got %s by %s, want %s by %s", to, chain, c.want, want)
			}
		})
	}
}
