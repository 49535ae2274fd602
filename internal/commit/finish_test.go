package commit

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"tf-fixkeys/internal/enginetest"
)

// killed stops run dead at step die, after making step fail go wrong, and reports whether it got that far.
func killed(fail, die int, run func(step func() error) error) bool {
	steps, done := 0, make(chan struct{})
	go func() {
		defer close(done)
		_ = run(func() error {
			switch steps++; steps {
			case die:
				runtime.Goexit()
			case fail:
				return syscall.EIO
			}
			return nil
		})
	}()
	<-done
	return steps == die
}

// nextRun does what the command does: it finishes what it finds, and fixes what is left.
func nextRun(t *testing.T, dir string, changes []Change) {
	t.Helper()
	must(t, Finish(filepath.Join(dir, "m", Marker)))
	must(t, Finish(filepath.Join(dir, Marker)))
	if maps.Equal(visible(tree(t, dir)), oldTree) {
		must(t, Write(changes))
	}
	expect(t, dir, newTree)
}

func expectGuarded(t *testing.T, dir string) {
	t.Helper()
	files := tree(t, dir)
	whole := maps.Equal(visible(files), oldTree) || maps.Equal(visible(files), newTree)
	if !whole && (files[Marker] == "" || files["m/"+Marker] == "") {
		t.Fatalf("half written with a marker missing: %q", files)
	}
	if files["m/main.tf"] == newTree["m/main.tf"] && files["moved.tf"] == "" {
		t.Fatal("the key edit is there without its moves")
	}
}

func TestKillAtEveryStep(t *testing.T) {
	// Step 13 is the last rename, so failing it puts the kill into the undoing.
	for _, fail := range []int{0, 13} {
		for die := fail + 1; ; die++ {
			dir, changes := fixture(t)
			if !killed(fail, die, func(step func() error) error { return write(changes, step) }) {
				break
			}
			expectGuarded(t, dir)
			// The next runs are killed too, each after one step.
			for killed(0, 2, func(step func() error) error { return finish(filepath.Join(dir, Marker), step) }) {
				expectGuarded(t, dir)
			}
			nextRun(t, dir, changes)
		}
	}
}

func TestNoPlanDestroysAfterKill(t *testing.T) {
	engine := enginetest.Find(t)
	deployed, _ := fixture(t)
	for _, args := range [][]string{{"init"}, {"apply", "-auto-approve"}} {
		_, err := engine.Run(deployed, "", args...)
		must(t, err)
	}
	planned := map[string]bool{}
	for die, more := 1, true; more; die++ {
		dir, changes := fixture(t)
		more = killed(0, die, func(step func() error) error { return write(changes, step) })
		files := tree(t, dir)
		marked := files[Marker]+files["m/"+Marker] != ""
		look := fmt.Sprint(visible(files), files[Marker] != "", files["m/"+Marker] != "", len(files) > len(oldTree))
		if planned[look] {
			continue
		}
		planned[look] = true
		must(t, os.CopyFS(filepath.Join(dir, ".terraform"), os.DirFS(filepath.Join(deployed, ".terraform"))))
		out, err := engine.Run(dir, "", "plan", "-no-color", "-state="+filepath.Join(deployed, "terraform.tfstate"))
		if marked && (err == nil || !strings.Contains(err.Error(), "Run tf-fixkeys again")) {
			t.Errorf("step %d: the plan must fail and say why, got %v", die, err)
		}
		if !marked && (err != nil || strings.Contains(out, "destroyed")) {
			t.Errorf("step %d: %v\n%s", die, err, out)
		}
	}
}

// halfWritten has its moves but not its key edit.
func halfWritten(t *testing.T) (string, []Change) {
	t.Helper()
	dir, changes := fixture(t)
	killed(0, 12, func(step func() error) error { return write(changes, step) })
	if files := tree(t, dir); files["moved.tf"] == "" || files["m/main.tf"] != oldTree["m/main.tf"] {
		t.Fatalf("not half written: %q", files)
	}
	return dir, changes
}

func TestFinishRollsForwardInAMovedTree(t *testing.T) {
	dir, _ := halfWritten(t)
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(dir, moved))
	must(t, Finish(filepath.Join(moved, "m", Marker)))
	expect(t, moved, newTree)
}

func TestFinishKeepsALaterEdit(t *testing.T) {
	dir, changes := halfWritten(t)
	must(t, os.WriteFile(changes[0].Path, []byte("# mine"), 0o644))
	want := tree(t, dir)
	var got *Error
	if err := Finish(filepath.Join(dir, Marker)); !errors.As(err, &got) || got.Path != changes[0].Path {
		t.Errorf("got %v", err)
	}
	expect(t, dir, want)

	must(t, os.WriteFile(changes[0].Path, changes[0].Old, 0o644))
	must(t, Finish(filepath.Join(dir, Marker)))
	expect(t, dir, newTree)
}

func TestJournalAloneChangesNoFile(t *testing.T) {
	dir, _ := fixture(t)
	child := filepath.Join(dir, "m")
	g := &group{ID: "A", Dirs: []string{child}, step: func() error { return nil }, Files: []file{
		{filepath.Join(dir, "main.tf"), [2]string{checksum([]byte(oldTree["main.tf"])), absent}},
	}}
	must(t, g.mark(child, true))
	must(t, Finish(filepath.Join(child, Marker)))
	expect(t, dir, oldTree)

	must(t, os.WriteFile(filepath.Join(dir, Marker), []byte("# {"), 0o644))
	if err := Finish(filepath.Join(dir, Marker)); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
}

// Most markers of a large group only point to the journal. Whichever is found must finish all.
func TestKillInALargeGroup(t *testing.T) {
	const modules = maxJournals + 2
	for die, isKilled := 1, true; isKilled; die++ {
		top, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		var changes []Change
		written := map[string]string{}
		for i := range modules {
			dir := filepath.Join(top, fmt.Sprint(i))
			must(t, os.Mkdir(dir, 0o755))
			changes, written[fmt.Sprint(i, "/moved.tf")] = append(changes, Change{Path: filepath.Join(dir, "moved.tf"), New: []byte("# new\n")}), "# new\n"
		}
		isKilled = killed(0, die, func(step func() error) error { return write(changes, step) })
		if markers, _ := filepath.Glob(filepath.Join(top, "*", Marker)); len(markers) > 0 {
			must(t, Finish(markers[len(markers)-1]))
		}
		markers, _ := filepath.Glob(filepath.Join(top, "*", Marker))
		if files := visible(tree(t, top)); len(markers) > 0 || len(files) > 0 && !maps.Equal(files, written) {
			t.Fatalf("killed at step %d: %q are left, with %q", die, markers, files)
		}
	}
}
