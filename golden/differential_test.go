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
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"tf-fixkeys/internal/enginetest"
)

var (
	sampleCount = flag.Int("samples", 40, "how many configurations TestDifferential generates")
	firstSeed   = flag.Int("seed", 1, "the seed of the first; each next one has the next seed")
	failuresDir = flag.String("failures", "", "a directory in which to save each failing configuration as a case")
	unprotected = flag.Bool("unprotected", false, "pass --no-protect, with which TestDifferential must fail")
)

// batchSize weighs the cost of starting an engine against that of an apply, which is quadratic.
const batchSize = 10

// TestDifferential generates configurations, and lets the engine judge what the command does to them.
func TestDifferential(t *testing.T) {
	enginetest.Find(t)
	var samples []*testCase
	for seed := *firstSeed; seed < *firstSeed+*sampleCount; seed++ {
		sample := must(parseCase(fmt.Sprint("sample", seed), txtar.Parse([]byte(configurations.Example(seed)))))
		if *unprotected {
			sample.Args = append(sample.Args, "--no-protect")
		}
		samples = append(samples, sample)
	}
	count := &tally{rules: map[string]int{}}
	t.Cleanup(func() {
		t.Logf("%d of %d configurations were rewritten and passed; by rule: %v", count.rewritten, len(samples), count.rules)
		if !t.Failed() && len(samples) >= batchSize && 2*count.rewritten < len(samples) {
			t.Error("fewer than half were rewritten, which tests too little")
		}
	})
	for batch := range slices.Chunk(samples, batchSize) {
		t.Run(batch[0].name, func(t *testing.T) {
			t.Parallel()
			judgeBatch(t, batch, count)
		})
	}
}

var sampleName = regexp.MustCompile(`sample\d+`)

// judgeBatch takes out the samples that an error names, until the rest pass.
func judgeBatch(t *testing.T, batch []*testCase, count *tally) {
	reports, err := migrateTogether(t, batch)
	if err == nil {
		count.add(reports)
		return
	}
	blamed := sampleName.FindAllString(err.Error(), -1)
	var rest []*testCase
	for _, c := range batch {
		if len(blamed) > 0 && !slices.Contains(blamed, c.name) {
			rest = append(rest, c)
		} else {
			isolate(t, c, count)
		}
	}
	if !t.Failed() {
		t.Errorf("each passes alone, but together: %v", err)
	}
	if len(rest) > 0 && len(rest) < len(batch) {
		judgeBatch(t, rest, count)
	}
}

// isolate judges one sample as a golden case, and prints it as one if it fails.
func isolate(t *testing.T, c *testCase, count *tally) {
	s := newSite(t, c)
	if err := s.deploy(); err != nil {
		t.Errorf("the generator is wrong, since %s cannot be deployed: %v\n%s", c.name, err, c.format())
		return
	}
	report, err := s.migrate(t, "--format", "json")
	if err == nil {
		count.add([]string{report})
		return
	}
	t.Errorf("%s: %v\nSave this in cases/ and run make golden:\n%s", c.name, err, c.format())
	if *failuresDir != "" {
		summary, _, _ := strings.Cut(err.Error(), "\n")
		tree{c.name + ".txtar": "# " + summary + "\n" + string(c.format())}.write(*failuresDir)
	}
}

// migrateTogether has the engine see every deployment as a module call of one root, while the
// command sees each sample on its own. It returns the command's reports.
func migrateTogether(t *testing.T, batch []*testCase) (reports []string, err error) {
	s, unseen := newSite(t, combine(batch, false)), newSite(t, combine(batch, true))
	if err := errors.Join(s.deploy(), unseen.deploy()); err != nil {
		return nil, err
	}
	after, state := tree{}, s.state(0)
	for _, c := range batch {
		own := ""
		if c.readsState() {
			own = stateOfCall(state, "module."+c.name+"_0")
		}
		files, report, failure := c.checkout(t, own).rewrite("--format", "json")
		if failure == nil && files.isProtected() {
			failure = c.checkFinish(t, files, own)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", c.name, failure))
		}
		maps.Copy(after, files.under(c.name))
		reports = append(reports, report)
	}
	return reports, errors.Join(err, s.judge(t, after), unseen.judgeEachUnseen(after))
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
func combine(batch []*testCase, unseen bool) *testCase {
	all := &testCase{AddsTriggers: true, Deployments: []deployment{{}}, files: tree{"main.tf": ""}}
	for _, c := range batch {
		maps.Copy(all.files, c.files.under(c.name))
		for i, d := range c.Deployments {
			if d.Unseen != unseen {
				continue
			}
			call, values := fmt.Sprint(c.name, "_", i), "terraform.tfvars"
			if len(d.Flags) > 0 {
				values = strings.TrimPrefix(d.Flags[0], "-var-file=")
			}
			all.files[call+".tf"] = fmt.Sprintf("module %q {\nsource = %q\n%s}\noutput %[1]q {\nvalue = module.%[1]s\n}\n",
				call, "./"+path.Join(c.name, d.Root), c.files[path.Join(d.Root, values)])
			for _, target := range d.Bootstrap {
				all.Deployments[0].Bootstrap = append(all.Deployments[0].Bootstrap, strings.Replace(target, "=", "=module."+call+".", 1))
			}
		}
	}
	return all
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

// tally counts the samples that were rewritten, in all and by each rule.
type tally struct {
	sync.Mutex
	rewritten int
	rules     map[string]int
}

func (c *tally) add(reports []string) {
	c.Lock()
	defer c.Unlock()
	for _, text := range reports {
		var report struct {
			Findings []struct {
				Rule    string
				Applied bool
			}
		}
		check(json.Unmarshal([]byte(text), &report))
		applied := map[string]bool{}
		for _, f := range report.Findings {
			if f.Applied && !applied[f.Rule] {
				applied[f.Rule] = true
				c.rules[f.Rule]++
			}
		}
		c.rewritten += min(len(applied), 1)
	}
}
