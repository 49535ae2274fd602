package patterns

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/refs"
)

// writtenKeys looks for a key that stands twice in an object. The later entry replaces the earlier one, with no error.
type writtenKeys struct {
	*Analysis
	files func() []*config.Block // the root's tfvars files
	seen  map[infer.Source]bool
}

func newWrittenKeys(a *Analysis) *writtenKeys {
	w := &writtenKeys{Analysis: a, seen: map[infer.Source]bool{}}
	w.files = sync.OnceValue(w.readFiles)
	return w
}

// twice looks at the objects whose entries become instances, and not at those within one entry's value.
func (w *writtenKeys) twice(f ForEach) (matches []Duplicate) {
	for _, source := range f.Value.Sources {
		if w.seen[source] {
			continue
		}
		w.seen[source] = true
		for _, object := range w.objects(source) {
			matches = append(matches, repeatedFields(f, object, source.IsSensitive)...)
		}
	}
	return matches
}

func (w *writtenKeys) objects(source infer.Source) (objects []*config.Node) {
	if source.Data != nil && !source.Data.Module().IsInstalled() {
		return []*config.Node{source.Data}
	}
	if source.Variable == nil || !w.isRoot() {
		return nil
	}
	values := []*config.Attr{source.Variable.Attr("default")}
	for _, file := range w.files() {
		values = append(values, file.Attr(source.Variable.Name()))
	}
	for _, value := range values {
		if value == nil {
			continue
		}
		for _, part := range refs.Parts(value.Root(), source.Path()...) {
			if len(repeats(part)) > 0 && w.takesEffect(source.Variable, value) {
				objects = append(objects, part)
			}
		}
	}
	return objects
}

func (w *writtenKeys) readFiles() (files []*config.Block) {
	paths := w.Environments.ValueFiles(w.Module.Dir)
	environments, _ := w.Environments.Of(w.Module.Dir)
	for _, e := range environments {
		paths = append(paths, e.VarFiles...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if file := w.Module.ValuesIn(path); file != nil {
			files = append(files, file)
		}
	}
	return files
}

// takesEffect is false for a default, or a value in a file, that every known environment overrides.
func (w *writtenKeys) takesEffect(variable *config.Block, value *config.Attr) bool {
	known, isDefault := w.deployments().Known, value.Block == variable
	return len(known) == 0 || slices.ContainsFunc(known, func(d *deploy.Deployment) bool {
		given, isGiven := d.Environment.Inputs.Vars[variable.Name()]
		if isDefault {
			return !isGiven && !d.Environment.Optional
		}
		return given.File == value.Block.File.Path
	})
}

// repeat is two fields of one name.
type repeat struct {
	name          string
	first, second config.Field
}

func repeats(object *config.Node) (found []repeat) {
	latest := map[string]config.Field{}
	for _, field := range object.Fields() {
		name, isLiteral := infer.LiteralKey(refs.Inline(field.Key))
		if !isLiteral {
			continue
		}
		if earlier, ok := latest[name]; ok {
			found = append(found, repeat{name, earlier, field})
		}
		latest[name] = field
	}
	return found
}

func repeatedFields(f ForEach, object *config.Node, isSensitive bool) (matches []Duplicate) {
	for _, r := range repeats(object) {
		site := Site{Rule: DuplicateKey, At: r.second.Key.Span(), Address: object.Attr.Address(), HidesLine: true}
		if object.Attr.Block.Type == "tfvars" {
			site.Address = "var." + object.Attr.Name
		}
		key := "the key " + config.Quote(r.name)
		if isSensitive || looksSecret(r.name) {
			key = "a key"
		}
		site.Message = fmt.Sprintf("%s is written twice in a map that %s takes its instances from", key, f.Path())
		site.Trace = []edit.Step{step(r.first.Key, "the first entry"), step(r.second.Key, "the second entry")}
		switch {
		case site.At.File.JSON():
			site.Severity, site.Notes = edit.Error, []string{`in JSON, the plan fails with "Duplicate object attribute"`}
			site.At, site.Trace = r.second.Value.Span(), nil // a JSON file has positions only for whole arguments
		case slices.Equal(strings.Fields(r.first.Value.Text()), strings.Fields(r.second.Value.Text())):
			site.Severity, site.Notes = edit.Note, []string{"both have the same value, so an edit to the first would have no effect"}
		default:
			site.Severity, site.Notes = edit.Warning, []string{"the second entry replaces the first with no error, so the first never gets an instance"}
		}
		matches = append(matches, Duplicate{Site: site, IsWritten: true})
	}
	return matches
}
