package deploy

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

const (
	unitFile    = "terragrunt.hcl"
	moveTheCode = "move that code into the module, then run tf-fixkeys again"
)

// Unit is a Terragrunt unit that deploys a module, or may.
type Unit struct {
	Path        string // its terragrunt.hcl, or the terragrunt.stack.hcl that places it
	Environment Environment
	Err         error // why its environment cannot be told; Environment then has no values

	changesCode bool   // Err is about more than values: the engine may run other code than the module's
	advice      string // what to do about Err, unless an environment block will do
}

// units is every unit of the tree, by what it deploys.
type units struct {
	parsed       map[string]*hcl.File
	byModule     map[string][]*unit
	doubtful     []*unit         // those whose source cannot be evaluated
	templates    map[string]bool // the files that stacks copy
	placesInTree map[string]bool // the outermost stacks that place a unit outside .terragrunt-stack
}

type unit struct {
	location // of its module

	path   string // Unit.Path
	home   string // the directory that holds its files
	runsIn string // home, unless a stack copies the files elsewhere
	unitTree

	read     map[string]cty.Value // by read_terragrunt_config
	files    []*unitConfig        // the includes that are merged, and then its own
	opened   []*unitConfig        // those, and all that they read
	included []string
	paths    map[string]bool // of all the files that it has read so far

	err         error // why its files cannot be loaded
	whyDoubtful error
	placed      error // says that a stack places it
	found       []Unit
	givenValues cty.Value       // the values that a stack gives it, as far as they are known offline
	stackValues cty.Value       // the same, once Terragrunt has rendered it: only then are they read
	stackPaths  map[string]bool // the files that the stacks around it read
	isRendered  bool            // its one file is what Terragrunt has evaluated
}

// unitTree is where the files of a unit are read.
type unitTree struct {
	top      string
	revision *config.Revision
	parsed   map[string]*hcl.File // shared by all units
}

func newUnit(path, runsIn string, tree unitTree) *unit {
	u := &unit{path: path, home: filepath.Dir(path), runsIn: runsIn, unitTree: tree, read: map[string]cty.Value{}, paths: map[string]bool{}}
	u.files, u.err = u.load(path, runsIn)
	return u
}

// Units lists the Terragrunt units that have a module as their source, or sit in it with none.
func (f *Finder) Units(module string) []Unit {
	if asked := f.answers.units[module]; asked != nil {
		return asked
	}
	candidates := f.candidateUnits(module)
	f.mu.Lock()
	defer f.mu.Unlock()
	var found []Unit
	for _, u := range candidates {
		found = append(found, f.readUnit(u, module)...)
	}
	slices.SortStableFunc(found, func(a, b Unit) int { return cmp.Compare(a.Path, b.Path) })
	return found
}

// candidateUnits lists those that deploy a module, or may.
func (f *Finder) candidateUnits(module string) []*unit {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.units == nil {
		f.units = indexUnits(f.tree)
	}
	doubtful := slices.DeleteFunc(slices.Clone(f.units.doubtful), func(u *unit) bool { return !mayEndIn(module, u.tail) })
	return slices.Concat(f.units.byModule[module], doubtful)
}

// readUnit evaluates one offline. The caller holds f.mu.
func (f *Finder) readUnit(u *unit, module string) []Unit {
	if u.doubtful {
		failed := u.failed(module, u.whyDoubtful)
		failed.changesCode = cmp.Or(u.checkCode(module), u.checkEffects()) != nil
		failed.advice = "pass --live, or write its source as a literal"
		return []Unit{failed}
	}
	if u.found == nil {
		u.found = f.deployments(u, module)
		for i := range u.found {
			u.found[i].Environment.restOn(u.paths, f.ignores)
		}
	}
	return u.found
}

// deployments is a unit as its files have it, or once for each environment block that names its directory.
func (f *Finder) deployments(u *unit, module string) (found []Unit) {
	if err := u.checkCode(module); err != nil {
		failed := u.failed(module, err)
		failed.changesCode, failed.advice = true, moveTheCode
		return []Unit{failed}
	}
	effects := u.checkEffects()
	for _, block := range f.blocksFor(filepath.Dir(u.path)) {
		e, err := u.described(module, block)
		if err != nil {
			return []Unit{u.failed(module, err)}
		}
		if effects != nil {
			e.Inputs.FilesDiffer = func(string, string) bool { return true }
		}
		found = append(found, Unit{Path: u.path, Environment: e})
	}
	if found != nil {
		return found
	}
	e, err := u.environment(module)
	if err = cmp.Or(effects, err); err != nil {
		failed := u.failed(module, err)
		failed.changesCode = effects != nil
		return []Unit{failed}
	}
	return []Unit{{Path: u.path, Environment: e}}
}

// restOn records the files from which a unit takes its inputs. If git ignores one, any input may be a secret.
func (e *Environment) restOn(paths map[string]bool, isIgnored func(path string) bool) {
	e.unitPaths = maps.Clone(paths)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for name, v := range e.Inputs.Vars {
			if v.File == "" && isIgnored(path) && e.files.Exists(path) {
				v.File = path
				e.Inputs.Vars[name] = v
			}
		}
	}
}

// checkEffects finds what may write into the copy of the module, as far as can be told offline.
func (u *unit) checkEffects() error {
	if automatic := filepath.Join(u.home, "terragrunt.autoinclude.hcl"); u.revision.Exists(automatic) {
		return &config.Problem{Path: automatic, Line: 1, Message: "this file is not evaluated"}
	}
	return cmp.Or(u.err, u.checkAllowed(), u.checkGenerated())
}

func (u *unit) name() string { return config.Relative(u.top, u.path) }

func (u *unit) bareEnvironment(module string) Environment {
	inputs := eval.Inputs{Vars: eval.Vars{}, FilesDiffer: u.copyDiffers(module)}
	return Environment{Root: module, Name: u.name(), Unit: filepath.Dir(u.path), Inputs: inputs, files: u.revision}
}

func (u *unit) failed(module string, err error) Unit {
	return Unit{Path: u.path, Environment: u.bareEnvironment(module), Err: err}
}

func (u Unit) refusal(view *config.View, m *config.Module) *reason.Reason {
	why := strings.ReplaceAll(u.Err.Error(), view.Tree.TopOf(m.Dir)+string(filepath.Separator), "")
	describe := "describe its inputs in an environment block of .tf-fixkeys.hcl whose root is " + m.Relative(u.Environment.Unit)
	if !u.Environment.live.isAsked {
		describe = "pass --live, or " + describe
	}
	return reason.New(reason.TerragruntUnreadable, "the Terragrunt unit %s may deploy this module, and cannot be read (%s)", m.Relative(u.Path), why).
		Then("%s", cmp.Or(u.advice, describe))
}

// CheckCode refuses if a Terragrunt unit may change the module's code, for then not even a literal holds everywhere.
func (all Deployments) CheckCode(view *config.View) *reason.Reason {
	for _, u := range all.units {
		if u.changesCode {
			return u.refusal(view, all.module)
		}
	}
	return nil
}

func indexUnits(tree *config.Tree) *units {
	index := &units{parsed: map[string]*hcl.File{}, byModule: map[string][]*unit{}, templates: map[string]bool{}, placesInTree: map[string]bool{}}
	var all []*unit
	included, above := map[string]bool{}, map[string]bool{}
	for _, path := range tree.Units() {
		dir := filepath.Dir(path)
		u := newUnit(path, dir, unitTree{tree.TopOf(dir), tree.Revision, index.parsed})
		for _, parent := range u.included {
			included[parent] = true
			above[parent] = above[parent] || config.Under(dir, filepath.Dir(parent))
		}
		all = append(all, u)
	}
	for _, u := range all {
		if filepath.Base(u.path) == stackFile && !u.needsValues() {
			index.addStack(u, u, 0)
		}
	}
	for _, u := range all {
		_, source := u.source()
		switch {
		// What a stack copies is a unit where it lies too, unless it cannot run there.
		case index.templates[u.path] && (u.needsValues() || u.err != nil):
		case filepath.Base(u.path) == stackFile:
			if u.needsValues() {
				index.addStack(u, u, 0)
			}
		case filepath.Ext(u.path) == ".json":
			index.addJSON(u)
		// A file that others include holds their common settings, and is no unit. Beside them and
		// with a source and inputs, it may be both.
		case !included[u.path] || !above[u.path] && source != nil && u.sets("inputs"):
			u.findModule()
			index.add(u)
		}
	}
	return index
}

func (index *units) add(u *unit) {
	if u.doubtful {
		index.doubtful = append(index.doubtful, u)
	} else if u.dir != "" {
		index.byModule[u.dir] = append(index.byModule[u.dir], u)
	}
}

var interpolated = regexp.MustCompile(`\$\{.*\}`)

// addJSON reads only the source of a unit in JSON syntax, to tell which modules it stands in the way of.
func (index *units) addJSON(u *unit) {
	var file struct{ Terraform struct{ Source string } }
	if src, err := u.revision.ReadFile(u.path); err == nil {
		_ = json.Unmarshal(src, &file) // it then has no source, and may deploy anything
	}
	u.err = &config.Problem{Path: u.path, Line: 1, Message: "a unit in JSON syntax is not evaluated"}
	u.location, u.whyDoubtful = followSource(u.top, u.home, cmp.Or(interpolated.ReplaceAllString(file.Terraform.Source, gap), gap)), u.err
	index.add(u)
}

func (u *unit) sets(attribute string) bool {
	return slices.ContainsFunc(u.files, func(c *unitConfig) bool { return c.body.Attributes[attribute] != nil })
}
