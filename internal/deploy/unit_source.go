package deploy

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

var remote = regexp.MustCompile(`^(?:(?:git|hg|s3|gcs)::|(?:tfr|https?|ssh|git|oci|s3|gs)://|git@|github\.com/|gitlab\.com/|bitbucket\.org/)`)

// location is where a source leads. All its fields are empty for another repository.
type location struct {
	dir    string
	copied string // the directory that Terragrunt copies: the part before "//"
	pinned bool   // it is taken from a git ref of this repository

	doubtful bool   // it cannot be evaluated
	tail     string // what is known of its end then
}

// followSource follows the outline of a source that is written in dir.
func followSource(top, dir, source string) location {
	address, _, _ := strings.Cut(source, "?")
	own, isOwn := ownDirectory(top, dir, source)
	repository, _ := splitGitSource(source)
	mayBeOwn := isOwn || gitSource.MatchString(source) && strings.Contains(repository, gap)
	switch {
	case remote.MatchString(source) && !mayBeOwn:
		return location{}
	case strings.Contains(address, gap):
		return location{doubtful: true, tail: address[strings.LastIndex(address, gap)+1:]}
	case isOwn:
		return location{dir: own, copied: top, pinned: true}
	}
	address = strings.TrimPrefix(strings.TrimPrefix(address, "file::"), "file://")
	copied, _, _ := strings.Cut(address, "//")
	return location{dir: resolveDir(dir, address), copied: resolveDir(dir, copied)}
}

func resolveDir(base, path string) string {
	dir := config.Absolute(base, path)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

func (u *unit) source() (*unitConfig, *hclsyntax.Attribute) {
	for _, c := range slices.Backward(u.files) {
		for _, b := range blocks(c.body, "terraform") {
			if a := b.Body.Attributes["source"]; a != nil {
				return c, a
			}
		}
	}
	return nil, nil
}

// findModule sets the unit's location. With no source, its own files are the module.
func (u *unit) findModule() {
	c, source := u.source()
	switch {
	case source == nil && u.err != nil:
		u.doubtful = true
	case source == nil:
		u.location = location{dir: u.home}
	default:
		u.location = followSource(u.top, u.runsIn, c.outline(source.Expr, 0))
		if u.doubtful {
			u.whyDoubtful = c.unclear("its source", source.Expr, c.value("terraform.source", source.Expr))
		}
	}
	u.whyDoubtful = cmp.Or(u.err, u.whyDoubtful)
}

// UnitSource is the module that the Terragrunt unit in a directory takes from a local path, or "".
func UnitSource(dir string) string {
	u := newUnit(filepath.Join(dir, unitFile), dir, unitTree{top: config.Top(dir), parsed: map[string]*hcl.File{}})
	if u.findModule(); u.pinned || !isDir(u.dir) {
		return ""
	}
	return u.dir
}

// gap stands in an outline for text that cannot be evaluated.
const gap = "\x00"

const (
	maxOutline      = 1 << 16
	maxOutlineDepth = 3
)

// outline is as much of a string as can be evaluated.
func (c *unitConfig) outline(expr hclsyntax.Expression, depth int) string {
	if text, ok := asString(c.value("", expr)); ok {
		return text
	}
	switch e := expr.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return c.outline(e.Wrapped, depth)
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			if text.WriteString(c.outline(part, depth)); text.Len() > maxOutline {
				return gap
			}
		}
		return text.String()
	case *hclsyntax.ScopeTraversalExpr:
		if owner, rest := c.exposed(e.Traversal); owner != nil && len(rest) == 1 && depth < maxOutlineDepth {
			if a := owner.locals[eval.StepName(rest, 0)]; a != nil {
				return owner.outline(a.Expr, depth+1)
			}
		}
	}
	return gap
}

// mayEndIn reports whether a path of which only the tail is known could lead to dir.
func mayEndIn(dir, tail string) bool {
	dir = filepath.ToSlash(dir)
	first, rest, _ := strings.Cut(tail, "/")
	// What ".." climbs out of is not known.
	rest = path.Clean("/" + rest)
	if rest != "/" {
		return strings.HasSuffix(dir, rest)
	}
	return strings.Contains(tail, "..") || strings.HasSuffix(dir, strings.TrimSuffix(first, "."))
}
