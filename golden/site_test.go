package golden

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/enginetest"
)

// site is a case in the hands of an engine, with one state for each deployment.
type site struct {
	*testCase
	engine  enginetest.Engine
	scratch string
}

func newSite(t testing.TB, c *testCase) *site {
	t.Helper()
	s := &site{c, enginetest.Find(t), t.TempDir()}
	for _, name := range c.Providers {
		s.link(t, name)
	}
	return s
}

// link offers a provider under a host of our own, since each engine assumes another.
func (s *site) link(t testing.TB, provider string) {
	t.Helper()
	plugins := os.Getenv("TF_FIXKEYS_PLUGINS")
	builds := must(filepath.Glob(filepath.Join(plugins, "*", "hashicorp", provider, "*", "*")))
	if plugins == "" || len(builds) == 0 {
		enginetest.Missing(t, "TF_FIXKEYS_PLUGINS, a plugin directory with the provider "+provider)
	}
	for _, build := range builds {
		version := filepath.Join(s.scratch, "plugins", "plugins.test", "hashicorp", provider, filepath.Base(filepath.Dir(build)))
		check(os.MkdirAll(version, 0o755))
		check(os.Symlink(must(filepath.Abs(build)), filepath.Join(version, filepath.Base(build))))
	}
}

func (s *site) dir() string            { return filepath.Join(s.scratch, "tree") }
func (s *site) statePath(i int) string { return filepath.Join(s.scratch, fmt.Sprint(i, ".tfstate")) }

// state is empty for a deployment that could not be applied.
func (s *site) state(i int) string {
	state, _ := os.ReadFile(s.statePath(i))
	return string(state)
}

// run plans or applies a deployment.
func (s *site) run(i int, command string, flags ...string) (plan, error) {
	d := s.Deployments[i]
	args := slices.Concat([]string{command, "-json", "-lock=false", "-state=" + s.statePath(i)}, d.Flags, flags)
	log, err := s.engine.Run(filepath.Join(s.dir(), d.Root), "", args...)
	p := readPlan(log)
	if len(p.errors) > 0 {
		err = fmt.Errorf("%s fails: %s", command, strings.Join(p.errors, "\n"))
	}
	return p, err
}

func (s *site) apply(i int, flags ...string) error {
	_, err := s.run(i, "apply", append([]string{"-auto-approve", "-backup=-"}, flags...)...)
	return err
}

func (s *site) mustFail(i int, message string, flags ...string) error {
	if p, _ := s.run(i, "plan", flags...); !strings.Contains(strings.Join(p.errors, "\n"), message) {
		return fmt.Errorf("the original's plan %s does not fail with %q, but with %q", flags, message, p.errors)
	}
	return nil
}

func (s *site) initialise(d deployment, files tree) (err error) {
	switch root := filepath.Join(s.dir(), d.Root); {
	case len(s.Providers) > 0:
		_, err = s.engine.Run(root, "", "init", "-plugin-dir="+filepath.Join(s.scratch, "plugins"))
	case files[path.Join(d.Root, ".terraform/modules/modules.json")] != "":
		// The case holds its modules as init leaves them, and their sources lead nowhere.
	case files.contains(`module "`):
		_, err = s.engine.Run(root, "", "get")
	}
	return err
}

// deploy applies the original, and checks that it fails where the case says so.
func (s *site) deploy() error {
	files := s.earlier()
	files.write(s.dir())
	for i, d := range s.Deployments {
		err := s.initialise(d, files)
		if err == nil && s.OriginalFails != "" {
			err = s.mustFail(i, s.OriginalFails)
		}
		if err == nil && len(d.Bootstrap) > 0 {
			err = s.apply(i, d.Bootstrap...)
		}
		if err == nil && (s.OriginalFails == "" || len(d.Bootstrap) > 0) {
			err = s.apply(i)
		}
		if err != nil {
			return err
		}
	}
	for _, p := range s.Probes {
		if p.FailedWith != "" {
			if err := s.mustFail(0, p.FailedWith, p.Flags...); err != nil {
				return err
			}
		}
	}
	return nil
}

// migrate rewrites a deployed case and judges the result. It returns what the command printed.
func (s *site) migrate(t testing.TB, flags ...string) (string, error) {
	after, stdout, err := s.checkout(t, s.state(0)).rewrite(flags...)
	if err != nil || maps.Equal(after, s.earlier()) {
		return stdout, err
	}
	return stdout, s.judge(t, after)
}

// switchTo puts the rewritten files in place of those that were deployed.
func (s *site) switchTo(after tree) (err error) {
	after.replace(s.earlier(), s.dir())
	if !s.hasEarlierVersion() {
		return nil // a rewrite adds no module call
	}
	for _, d := range s.Deployments {
		err = errors.Join(err, s.initialise(d, after))
	}
	return err
}

// judge plans the rewritten files against what was deployed.
func (s *site) judge(t testing.TB, after tree) error {
	if err := s.switchTo(after); err != nil {
		return err
	}
	var faults []error
	for i := range s.Deployments {
		faults = append(faults, s.judgePlan(i))
	}
	if len(s.Probes) > 0 && after.isProtected() {
		faults = append(faults, s.finish(t, after))
	}
	for _, p := range s.Probes {
		faults = append(faults, s.judgeProbe(p))
	}
	return errors.Join(faults...)
}

func (s *site) judgePlan(i int) error {
	if s.Deployments[i].Unseen {
		return s.judgeUnseen(i)
	}
	if s.Deployments[i].Script != "" {
		if err := s.judgeScript(i); err != nil {
			return err
		}
	}
	p, err := s.run(i, "plan")
	if err != nil {
		return err
	}
	return s.judgeChanges(i, p)
}

// judgeChanges allows only moves, new triggers and what the user meant.
func (s *site) judgeChanges(i int, p plan) error {
	var faults []error
	for _, address := range s.Deployments[i].Addresses {
		if !slices.ContainsFunc(p.changes, func(c change) bool { return c.Resource.Addr == address }) {
			faults = append(faults, fmt.Errorf("the plan neither moves nor creates %s", address))
		}
	}
	if s.state(i) == "" {
		return errors.Join(faults...)
	}
	unmeant := slices.Clone(p.changes)
	for _, meant := range s.Deployments[i].Changes {
		if j := slices.IndexFunc(unmeant, func(c change) bool { return c.matches(meant) }); j >= 0 {
			unmeant = slices.Delete(unmeant, j, j+1)
		} else {
			faults = append(faults, fmt.Errorf("the plan does not %s", meant))
		}
	}
	for _, c := range unmeant {
		if c.Action != "move" && (c.Action != "create" || !s.isTrigger(c)) {
			faults = append(faults, fmt.Errorf("the plan would %s", c))
		}
	}
	for _, name := range p.changedOutputs {
		faults = append(faults, fmt.Errorf("the plan changes output %s", name))
	}
	if s.OriginalFails != "" {
		_, err := s.run(i, "plan", "-state="+filepath.Join(s.scratch, "empty.tfstate"))
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func (s *site) isTrigger(c change) bool {
	return s.AddsTriggers && !s.files.contains(fmt.Sprintf("%q %q", c.Resource.Type, c.Resource.Name))
}

func (s *site) judgeProbe(probe probe) error {
	if probe.Replaces != nil {
		if err := s.apply(0); err != nil {
			return err
		}
	}
	p, err := s.run(0, "plan", probe.Flags...)
	if err != nil || probe.Replaces == nil {
		return err
	}
	var destroyed []string
	for _, c := range p.changes {
		if (c.Action == "replace" || c.Action == "delete") && !s.isTrigger(c) {
			destroyed = append(destroyed, c.Resource.Addr)
		}
	}
	if slices.Sort(destroyed); !slices.Equal(destroyed, *probe.Replaces) {
		return fmt.Errorf("plan %s destroys %q, not %q", probe.Flags, destroyed, *probe.Replaces)
	}
	return nil
}
