package golden

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tf-fixkeys/internal/config"
)

func (files tree) isProtected() bool { return files.contains(config.ProtectionMark) }

// finished runs --finish on some files. Their states are out of date, so it is shown empty ones.
func finished(t testing.TB, files tree) (tree, error) {
	c, states := &testCase{Args: []string{"--finish"}, files: maps.Clone(files)}, tree{}
	for name, text := range files {
		if strings.HasSuffix(name, ".tfstate") {
			c.files[name], states[name] = `{"version": 4, "resources": []}`, text
		}
	}
	after, _, err := c.checkout(t, "").rewrite()
	if err != nil {
		return nil, err
	}
	maps.Copy(after, states)
	return after, nil
}

// checkFinish requires that --finish leaves just what a run with --no-protect writes.
func (c *testCase) checkFinish(t testing.TB, protected tree, state string) error {
	got, err := finished(t, protected)
	if err != nil {
		return err
	}
	return c.checkFinished(t, protected, got, state)
}

func (c *testCase) checkFinished(t testing.TB, protected, got tree, state string) error {
	if _, findings, _ := c.checkout(t, state).run("--dry-run"); strings.Contains(findings, "pass --no-protect") {
		return nil // that flag would make a further re-key
	}
	if slices.Contains(c.Args, "--script") { // which always protects
		if got.isProtected() || got.contains("state mv") {
			return fmt.Errorf("--finish leaves protection or a script among %q", got.names())
		}
		return nil
	}
	want, _, err := c.checkout(t, state).rewrite("--no-protect")
	if protected.contains("No moved block covers") { // a guard draws the moves into its module
		isMoves := func(name, _ string) bool { return path.Base(name) == "moved.tf" }
		got = maps.Clone(got)
		maps.DeleteFunc(want, isMoves)
		maps.DeleteFunc(got, isMoves)
	}
	if d := cmp.Diff(want, got); err == nil && d != "" {
		return errors.New("--finish does not leave what --no-protect writes (-unprotected +finished):\n" + d)
	}
	return err
}

// finish applies the migration and lifts its protection, as a user does before the next edit.
func (s *site) finish(t testing.TB, protected tree) error {
	if err := s.apply(0); err != nil {
		return err
	}
	after, err := finished(t, protected)
	if err == nil {
		after.write(s.dir())
	}
	return err
}

// judgeUnseen lets the plan of a deployment that got no moves do anything but destroy.
func (s *site) judgeUnseen(i int) error {
	p, err := s.run(i, "plan")
	if stops := s.Deployments[i].Stops; stops != "" && !slices.ContainsFunc(p.errors, func(e string) bool { return strings.Contains(e, stops) }) {
		return fmt.Errorf("the plan of an unseen deployment does not stop with %q, but with %q", stops, p.errors)
	}
	if len(p.errors) > 0 {
		return nil
	}
	return errors.Join(err, p.destructions())
}

func (p plan) destructions() (err error) {
	for _, c := range p.changes {
		if c.Action == "replace" || c.Action == "delete" {
			err = errors.Join(err, fmt.Errorf("the plan of an unseen deployment would %s %s", c.Action, c.Resource.Addr))
		}
	}
	return err
}
