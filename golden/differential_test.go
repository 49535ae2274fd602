package golden

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"tf-fixkeys/internal/enginetest"
	"tf-fixkeys/internal/reason"
)

const defaultSamples = 40

var (
	sampleCount = flag.Int("samples", defaultSamples, "how many configurations TestDifferential and TestMissingMoves generate")
	firstSeed   = flag.Int("seed", 1, "the seed of the first; each next one has the next seed")
	failuresDir = flag.String("failures", "", "a directory in which to save each failing configuration as a case")
	unprotected = flag.Bool("unprotected", false, "pass --no-protect, with which TestDifferential must fail")
)

// batchSize weighs the cost of starting an engine against that of an apply, which is quadratic.
const batchSize = 10

// sample is a generated case, and what the command made of it.
type sample struct {
	*testCase
	next nextEdit

	findings []finding
	migrated tree // as the command left it
	finished tree // after --finish

	offline offlineCount
	edit    editCount
	fault   error // found by the offline plan or the next edit
}

// finding is what the tests need of one in the JSON report.
type finding struct {
	Rule, Address, Reason string
	ReasonCode            reason.Code `json:"reason_code"`
	Applied               bool
}

func readFindings(report string) []finding {
	var run struct{ Findings []finding }
	check(json.Unmarshal([]byte(report), &run))
	return run.Findings
}

// call names the module call that stands for a deployment in a batch.
func (c *testCase) call(deployment int) string { return fmt.Sprint(c.name, "_", deployment) }

// TestDifferential generates configurations, and lets the engine judge what the command does to them:
// the plan of the migration, that of the next edit, and the offline plans before and after.
func TestDifferential(t *testing.T) {
	enginetest.Find(t)
	var samples []sample
	for seed := *firstSeed; seed < *firstSeed+*sampleCount; seed++ {
		g := configurations.Example(seed)
		c := must(parseCase(fmt.Sprint("sample", seed), txtar.Parse([]byte(g.archive))))
		if *unprotected {
			c.Args = append(c.Args, "--no-protect")
		}
		samples = append(samples, sample{testCase: c, next: g.next})
	}
	count := &tally{samples: len(samples), rules: map[string]int{}}
	t.Cleanup(func() { count.report(t) })
	for batch := range slices.Chunk(samples, batchSize) {
		t.Run(batch[0].name, func(t *testing.T) {
			t.Parallel()
			judgeBatch(t, batch, count)
		})
	}
}

var sampleName = regexp.MustCompile(`sample\d+`)

// judgeBatch takes out the samples that an error names, until the rest pass.
func judgeBatch(t *testing.T, batch []sample, count *tally) {
	var judged []*sample // copies, so that a second try starts afresh
	for _, c := range batch {
		judged = append(judged, &c)
	}
	err := migrateTogether(t, judged)
	if err == nil {
		for _, c := range judged {
			c.conclude(t, count)
		}
		return
	}
	blamed := sampleName.FindAllString(err.Error(), -1)
	var rest []sample
	explained := false
	for _, c := range batch {
		if len(blamed) > 0 && !slices.Contains(blamed, c.name) {
			rest = append(rest, c)
			continue
		}
		c.isolate(t)
		c.conclude(t, count)
		explained = explained || c.fault != nil
	}
	if !explained {
		t.Errorf("each passes alone, but together: %v", err)
	}
	if len(rest) > 0 && len(rest) < len(batch) {
		judgeBatch(t, rest, count)
	}
}

// isolate judges one sample as a golden case.
func (c *sample) isolate(t *testing.T) {
	s := newSite(t, c.testCase)
	if err := s.deploy(); err != nil {
		c.fault = fmt.Errorf("the generator is wrong, since this cannot be deployed: %w", err)
		return
	}
	report, err := s.migrate(t, "--format", "json")
	if c.fault = err; report != "" {
		c.findings = readFindings(report)
	}
}

// conclude counts a sample, and prints it as a case if it failed.
func (c *sample) conclude(t *testing.T, count *tally) {
	count.add(c)
	if c.fault != nil {
		c.fail(t, c.fault)
	}
}

// fail prints a generated case with its fault.
func (c *testCase) fail(t *testing.T, fault error) {
	t.Errorf("%s: %v\nSave this in cases/ and run make golden:\n%s", c.name, fault, c.format())
	if *failuresDir != "" {
		comment := "# " + strings.ReplaceAll(fault.Error(), "\n", "\n# ") + "\n"
		tree{c.name + ".txtar": comment + string(c.format())}.write(*failuresDir)
	}
}

// migrateTogether has the engine see every deployment as a module call of one root, while the
// command sees each sample on its own. A fault that spoils no other sample's verdict is left in its sample.
func migrateTogether(t *testing.T, batch []*sample) (err error) {
	s, unseen := newSite(t, combine(batch, false)), newSite(t, combine(batch, true))
	if err := errors.Join(s.deploy(), unseen.deploy()); err != nil {
		return err
	}
	after, state := tree{}, s.state(0)
	for _, c := range batch {
		if failure := c.rewrite(t, state); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", c.name, failure))
		}
		maps.Copy(after, c.migrated.under(c.name))
	}
	if err != nil {
		return err
	}
	rewritten := slices.DeleteFunc(slices.Clone(batch), func(c *sample) bool { return maps.Equal(c.migrated, c.files) })
	s.judgeOfflinePlans("original", batch)
	original, err := s.planNextEdits(rewritten)
	if err != nil {
		return err
	}
	if err := errors.Join(s.applyMigration(after), unseen.judgeEachUnseen(after)); err != nil {
		return err
	}
	s.judgeOfflinePlans("rewritten", rewritten)
	return s.judgeNextEdits(rewritten, original)
}

// rewrite runs the command and --finish, given the state of the whole batch.
func (c *sample) rewrite(t *testing.T, state string) error {
	own := ""
	if c.readsState() {
		own = stateOfCall(state, "module."+c.call(0))
	}
	files, report, err := c.checkout(t, own).rewrite("--format", "json")
	if err != nil {
		return err
	}
	c.findings, c.migrated, c.finished = readFindings(report), files, files
	if !files.isProtected() {
		return nil
	}
	if c.finished, err = finished(t, files); err != nil {
		return err
	}
	return c.checkFinished(t, files, c.finished, own)
}

// applyMigration judges the plan that the apply prints, which saves a run of the engine.
func (s *site) applyMigration(after tree) error {
	after.write(s.dir())
	p, err := s.run(0, "apply", "-auto-approve", "-backup=-")
	return errors.Join(err, s.judgeChanges(0, p))
}

// judgeEachUnseen plans the unseen deployments of a batch. An error would excuse them all, so each
// sample that gives one gets its original files back, until the plan of the others is complete.
func (s *site) judgeEachUnseen(after tree) error {
	after.write(s.dir())
	restored := map[string]bool{}
	for {
		p, err := s.run(0, "plan")
		if err == nil {
			return p.destructions()
		}
		before := len(restored)
		for _, name := range sampleName.FindAllString(err.Error(), -1) {
			restored[name] = true
			check(os.RemoveAll(filepath.Join(s.dir(), name)))
			own := maps.Clone(s.files)
			maps.DeleteFunc(own, func(file, _ string) bool { return !strings.HasPrefix(file, name+"/") })
			own.write(s.dir())
		}
		if len(restored) == before {
			return err
		}
	}
}

func (files tree) under(dir string) tree {
	moved := tree{}
	for name, text := range files {
		moved[path.Join(dir, name)] = text
	}
	return moved
}

// combine relies on a tfvars file having the syntax of a module call's arguments. It takes either
// the deployments that are unseen, or the others.
func combine(batch []*sample, unseen bool) *testCase {
	all := &testCase{AddsTriggers: true, Deployments: []deployment{{}}, files: tree{"main.tf": ""}}
	for _, c := range batch {
		maps.Copy(all.files, c.files.under(c.name))
		for i, d := range c.Deployments {
			if d.Unseen != unseen {
				continue
			}
			call, values := c.call(i), "terraform.tfvars"
			if len(d.Flags) > 0 {
				values = strings.TrimPrefix(d.Flags[0], "-var-file=")
			}
			all.files[call+".tf"] = c.callText(i, c.files[path.Join(d.Root, values)])
			for _, target := range d.Bootstrap {
				all.Deployments[0].Bootstrap = append(all.Deployments[0].Bootstrap, strings.Replace(target, "=", "=module."+call+".", 1))
			}
		}
	}
	return all
}

// callText is the file that deploys a sample in a batch.
func (c *testCase) callText(deployment int, values string) string {
	return fmt.Sprintf("module %q {\nsource = %q\n%s}\noutput %[1]q {\nvalue = module.%[1]s\n}\n",
		c.call(deployment), "./"+path.Join(c.name, c.Deployments[deployment].Root), values)
}

// stateOfCall is the state that a module would have if it were the root.
func stateOfCall(state, call string) string {
	var whole struct{ Resources []map[string]json.RawMessage }
	check(json.Unmarshal([]byte(state), &whole))
	var own []map[string]json.RawMessage
	for _, r := range whole.Resources {
		if module := string(r["module"]); module == `"`+call+`"` {
			delete(r, "module")
			own = append(own, r)
		} else if strings.HasPrefix(module, `"`+call+".") {
			own = append(own, r)
		}
	}
	resources := strings.ReplaceAll(string(must(json.Marshal(own))), call+".", "")
	return `{"version": 4, "serial": 1, "lineage": "batch", "outputs": {}, "resources": ` + resources + "}"
}
