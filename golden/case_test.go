package golden

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/txtar"
)

// testCase is one archive. The package comment describes its settings.
type testCase struct {
	Args            []string     `hcl:"args,optional"`
	Windows         bool         `hcl:"windows,optional"`
	OriginalFails   string       `hcl:"original_fails,optional"`
	AddsTriggers    bool         `hcl:"adds_triggers,optional"`
	Incomplete      bool         `hcl:"incomplete,optional"`
	Providers       []string     `hcl:"providers,optional"`
	TerraformOnly   bool         `hcl:"terraform_only,optional"`
	Links           links        `hcl:"links,optional"`
	Git             bool         `hcl:"git,optional"`
	Added           []string     `hcl:"added,optional"`
	DefaultSeverity bool         `hcl:"default_severity,optional"`
	Deployments     []deployment `hcl:"deployment,block"`
	Probes          []probe      `hcl:"probe,block"`

	name    string
	archive *txtar.Archive
	files   tree
	overlay tree // what the earlier version has in place of the files, or beside them
	want    tree
}

// links holds the target of each symlink, relative to the link's directory.
type links map[string]string

type deployment struct {
	Root      string   `hcl:"root,optional"`
	Flags     []string `hcl:"flags,optional"`
	Bootstrap []string `hcl:"bootstrap,optional"`
	Addresses []string `hcl:"addresses,optional"`
	Changes   []string `hcl:"changes,optional"`
	Unseen    bool     `hcl:"unseen,optional"`
	Stops     string   `hcl:"stops,optional"`
	Script    string   `hcl:"script,optional"`
}

type probe struct {
	Flags      []string  `hcl:"flags"`
	FailedWith string    `hcl:"failed_with,optional"`
	Replaces   *[]string `hcl:"replaces,optional"`
}

const (
	wantPrefix     = "want/"
	deployedPrefix = "deployed/"
)

func parseCase(name string, archive *txtar.Archive) (*testCase, error) {
	c := &testCase{name: name, archive: archive, files: tree{}, overlay: tree{}, want: tree{}}
	header, diags := hclsyntax.ParseConfig(archive.Comment, name, hcl.InitialPos)
	if diags = diags.Extend(gohcl.DecodeBody(header.Body, nil, c)); diags.HasErrors() {
		return nil, diags
	}
	if len(c.Deployments) == 0 {
		c.Deployments = []deployment{{}}
	}
	for _, f := range archive.Files {
		text := string(f.Data)
		if part, wanted := strings.CutPrefix(f.Name, wantPrefix); wanted {
			c.want[part] = text
			continue
		}
		if c.Windows {
			text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		if name, isEarlier := strings.CutPrefix(f.Name, deployedPrefix); isEarlier {
			c.overlay[name] = text
		} else {
			c.files[f.Name] = text
		}
	}
	for _, added := range c.Added {
		if _, exists := c.files[added]; !exists {
			return nil, fmt.Errorf("%s: added names %s, which is not among the files", name, added)
		}
	}
	for name, target := range c.Links {
		c.files[name] = linkTo + target
	}
	return c, nil
}

func loadCases(t testing.TB) []*testCase {
	t.Helper()
	var cases []*testCase
	for _, path := range must(filepath.Glob("cases/*.txtar")) {
		c, err := parseCase(strings.TrimSuffix(filepath.Base(path), ".txtar"), must(txtar.ParseFile(path)))
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// format is the archive with what is now wanted.
func (c *testCase) format() []byte {
	files := slices.DeleteFunc(slices.Clone(c.archive.Files), func(f txtar.File) bool { return strings.HasPrefix(f.Name, wantPrefix) })
	for _, part := range []string{"findings", "reasons", "diff", "state"} {
		if c.want[part] != "" {
			files = append(files, txtar.File{Name: wantPrefix + part, Data: []byte(c.want[part])})
		}
	}
	return txtar.Format(&txtar.Archive{Comment: bytes.TrimLeft(c.archive.Comment, "\n"), Files: files})
}

func (c *testCase) readsState() bool { return slices.Contains(c.Args, "{state}") }

func (c *testCase) hasEarlierVersion() bool { return len(c.overlay)+len(c.Added) > 0 }

// earlier is the version that is deployed. Most cases have only one.
func (c *testCase) earlier() tree {
	files := maps.Clone(c.files)
	maps.Copy(files, c.overlay)
	for _, name := range c.Added {
		delete(files, name)
	}
	return files
}

// tree holds the content of files by their slash-separated paths.
type tree map[string]string

// linkTo and a target stand for a symlink in a tree.
const linkTo = "\x00link to "

func readTree(dir string) tree { return readTreeWithout(dir, "") }

// readTreeWithout leaves out each file and directory of one name.
func readTreeWithout(dir, skipped string) tree {
	files, top := tree{}, os.DirFS(dir)
	check(fs.WalkDir(top, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == skipped:
			return fs.SkipDir
		case entry.IsDir() || entry.Name() == skipped:
		case entry.Type() == fs.ModeSymlink:
			files[name] = linkTo + filepath.ToSlash(must(fs.ReadLink(top, name)))
		default:
			files[name] = string(must(fs.ReadFile(top, name)))
		}
		return err
	}))
	return files
}

func (files tree) write(dir string) string {
	for name, text := range files {
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, linkTo); isLink {
			check(os.RemoveAll(path)) // a tree may be written over an earlier one
			check(os.Symlink(filepath.FromSlash(target), path))
		} else {
			check(os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return dir
}

// replace writes the files where an earlier version has been written, and removes the rest of that.
func (files tree) replace(earlier tree, dir string) string {
	for name := range earlier {
		if _, stays := files[name]; stays {
			continue
		}
		check(os.Remove(filepath.Join(dir, name)))
		for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
			_ = os.Remove(filepath.Join(dir, parent)) // which fails unless it is empty
		}
	}
	return files.write(dir)
}

func (files tree) names() []string { return slices.Sorted(maps.Keys(files)) }

func (files tree) contains(text string) bool {
	return slices.ContainsFunc(files.names(), func(name string) bool { return strings.Contains(files[name], text) })
}

// check is for the errors of a test's own plumbing, which say nothing about the command.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
