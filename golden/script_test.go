package golden

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"tf-fixkeys/internal/enginetest"
)

// runScript runs one deployment's script, from another directory, against the state of any deployment.
func (s *site) runScript(script, state int) (output string, isChanged bool, err error) {
	d := s.Deployments[script]
	words := strings.Fields(d.Script)
	local := filepath.Join(s.dir(), d.Root, "terraform.tfstate")
	before := s.state(state)
	check(os.Rename(s.statePath(state), local))
	command := exec.Command("sh", append([]string{filepath.Join("tree", d.Root, words[0]), "--engine", string(s.engine)}, words[1:]...)...)
	command.Dir, command.Env = s.scratch, enginetest.Environ()
	out, err := command.CombinedOutput()
	check(os.Rename(local, s.statePath(state)))
	return string(out), s.state(state) != before, err
}

// judgeScript leaves a deployment's state as its script makes it.
func (s *site) judgeScript(i int) error {
	d := s.Deployments[i]
	if p, _ := s.run(i, "plan"); !strings.Contains(strings.Join(p.errors, "\n"), "prevent_destroy") {
		return fmt.Errorf("before %s, the plan does not stop at the protection, but with %q", d.Script, p.errors)
	}
	// The later deployments still have their old keys. Without --trust, the script must leave them alone.
	s.Deployments[i].Script = strings.TrimSuffix(d.Script, " --trust")
	for j := i + 1; j < len(s.Deployments); j++ {
		if other := s.Deployments[j]; other.Root == d.Root && other.Script != "" {
			if out, isChanged, err := s.runScript(i, j); err == nil || isChanged || !strings.Contains(out, "nothing was changed") {
				return fmt.Errorf("%s does not stop at the state for %s:\n%s", d.Script, other.Script, out)
			}
		}
	}
	s.Deployments[i] = d
	if out, isChanged, err := s.runScript(i, i); err != nil || !isChanged {
		return errors.Join(err, fmt.Errorf("%s moves nothing:\n%s", d.Script, out))
	}
	if out, isChanged, err := s.runScript(i, i); err != nil || isChanged {
		return errors.Join(err, fmt.Errorf("a second run of %s is not idle:\n%s", d.Script, out))
	}
	return nil
}
