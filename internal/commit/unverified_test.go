package commit

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func recordsIn(dir string) []string {
	records, _ := filepath.Glob(filepath.Join(dir, "tf-fixkeys-unverified-*.tf"))
	return records
}

func TestKillAtEveryStepOfAnUnverifiedChange(t *testing.T) {
	for die, more := 1, true; more; die++ {
		dir, changes := fixture(t)
		changes = WithRecords(changes)
		more = killed(0, die, func(step func() error) error {
			return errors.Join(write(changes, step), write(Undo(changes), step))
		})
		expectGuarded(t, dir)
		must(t, Finish(filepath.Join(dir, "m", Marker)))
		must(t, Finish(filepath.Join(dir, Marker)))
		for _, record := range recordsIn(dir) {
			must(t, PutBack(record))
		}
		if got := visible(tree(t, dir)); !maps.Equal(got, oldTree) || len(recordsIn(filepath.Join(dir, "m"))) > 0 {
			t.Fatalf("step %d: %q", die, tree(t, dir))
		}
	}
}

func TestPutBackNeedsEveryRecord(t *testing.T) {
	dir, changes := fixture(t)
	must(t, Write(WithRecords(changes)))
	must(t, os.Remove(recordsIn(filepath.Join(dir, "m"))[0]))
	want := tree(t, dir)
	if err := PutBack(recordsIn(dir)[0]); !errors.Is(err, errRecord) {
		t.Errorf("got %v", err)
	}
	expect(t, dir, want)
}
