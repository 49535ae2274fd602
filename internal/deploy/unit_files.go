package deploy

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// Terragrunt runs the engine in a copy of the source without its dot-files. It copies the unit's own
// files over that, writes the generated ones, and adds these, the first two in every directory.
var bookkeepingFiles = []string{
	".terragrunt-source-manifest", ".terragrunt-module-manifest", ".terragrunt-source-version",
	".terragrunt-null-vars.auto.tfvars.json", ".terraform.lock.hcl",
}

// generated is a file that a generate block or remote_state writes into the copy.
type generated struct {
	config   *unitConfig
	block    *hclsyntax.Block
	path     string // from the module; "" if it cannot be evaluated
	contents string // an outline
}

func (u *unit) generatedFiles() (files []generated) {
	for _, c := range u.files {
		for _, b := range blocks(c.body, "generate") {
			g := generated{config: c, block: b}
			g.path, _ = c.text(b, "path", "")
			if a := b.Body.Attributes["contents"]; a != nil {
				g.contents = c.outline(a.Expr, 0)
			}
			files = append(files, g)
		}
		for _, b := range blocks(c.body, "remote_state") {
			if a := b.Body.Attributes["generate"]; a != nil {
				target := &hclsyntax.RelativeTraversalExpr{Source: a.Expr, Traversal: hcl.Traversal{hcl.TraverseAttr{Name: "path"}}}
				name, _ := asString(c.value("", target))
				files = append(files, generated{config: c, block: b, path: name, contents: "terraform {}"})
			}
		}
	}
	return files
}

// checkGenerated allows the files that only set the module up, such as a provider or a backend.
func (u *unit) checkGenerated() error {
	for _, g := range u.generatedFiles() {
		switch {
		case !filepath.IsLocal(g.path):
			return g.config.problem(g.block, "the unit generates a file at a path that cannot be evaluated, or outside the module")
		case isTfvars(g.path) && !u.isRendered:
			return g.config.problem(g.block, "the unit generates "+g.path+", which sets variables")
		case config.IsConfigFile(filepath.Base(g.path)) && !holdsOnly(g.contents, "terraform", "provider", "variable", "locals", "data"):
			return g.config.problem(g.block, "the unit generates "+g.path+", which may hold more than providers and their settings")
		}
	}
	return nil
}

// checkCode finds code that the unit puts in place of the module's, or adds to it. Unlike what is
// only out of sight, no environment block can describe that.
func (u *unit) checkCode(module string) error {
	for _, g := range u.generatedFiles() {
		replaced, err := config.ReadFile(filepath.Join(module, g.path))
		overrides := err == nil || strings.Contains(g.path, "override")
		if overrides && config.IsConfigFile(filepath.Base(g.path)) && !holdsOnly(g.contents+"\n"+string(replaced), "terraform", "provider") {
			return g.config.problem(g.block, "the unit generates "+g.path+", which overrides the module")
		}
	}
	if u.home == module {
		return nil
	}
	return checkCopiedCode(u.home, module)
}

// checkCopiedCode looks for configuration files that land in the module, or in a directory of it.
func checkCopiedCode(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return config.Unreadable(from, err)
	}
	for _, e := range entries {
		source, target := filepath.Join(from, e.Name()), filepath.Join(to, e.Name())
		if config.IsConfigFile(e.Name()) {
			return &config.Problem{Path: source, Line: 1, Message: "the unit copies this file over the module"}
		}
		// A link on one side is followed. On both, it could be a cycle.
		inModule, err := os.Lstat(target)
		if err != nil || isDotted(e.Name()) || !isDir(source) || !isDir(target) || !e.IsDir() && !inModule.IsDir() {
			continue
		}
		if err := checkCopiedCode(source, target); err != nil {
			return err
		}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// holdsOnly reports whether an outline of a configuration file has only blocks of some types. It
// reads tokens, since text with gaps may not parse.
func holdsOnly(outline string, types ...string) bool {
	tokens, _ := hclsyntax.LexConfig([]byte(strings.ReplaceAll(outline, gap, "unknown")), "", hcl.InitialPos)
	depth, startsBlock := 0, true
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenNewline, hclsyntax.TokenComment, hclsyntax.TokenEOF:
			continue
		case hclsyntax.TokenOBrace:
			depth++
		case hclsyntax.TokenCBrace:
			depth--
		}
		if startsBlock && !slices.Contains(types, string(token.Bytes)) {
			return false
		}
		startsBlock = depth == 0 && token.Type == hclsyntax.TokenCBrace
	}
	return depth == 0
}

// isDotted reports whether a clean relative path is a dot-file, lies in a dot-directory, or starts with "..".
func isDotted(path string) bool {
	return path != "." && strings.Contains("/"+filepath.ToSlash(path), "/.")
}

// copyDiffers gives the function for eval.Inputs.FilesDiffer. It is false only for files that are
// the same in Terragrunt's copy as in the module.
func (u *unit) copyDiffers(module string) func(file, pattern string) bool {
	var written []string
	for _, g := range u.generatedFiles() {
		written = append(written, path.Clean(g.path))
	}
	copied, home := cmp.Or(u.copied, module), u.home
	return func(file, pattern string) bool {
		full := filepath.Join(file, pattern)
		inCopy, inModule := config.Relative(copied, full), config.Relative(module, full)
		matches := func(glob string) func(string) bool {
			return func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }
		}
		isOutsideCache := func(name string) bool { return !strings.HasPrefix(name, ".terragrunt-cache/") }
		return isDotted(inCopy) || strings.ContainsAny(config.Relative(copied, file), `*?[]{}\`) ||
			slices.ContainsFunc(bookkeepingFiles, matches(path.Base(inCopy))) ||
			slices.ContainsFunc(written, matches(inModule)) ||
			slices.ContainsFunc(glob(copied, inCopy), isDotted) ||
			home != module && slices.ContainsFunc(glob(home, inModule), isOutsideCache)
	}
}

func glob(dir, pattern string) []string {
	// The file function itself reports a bad pattern, or a directory that cannot be read.
	names, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithNoFollow())
	return names
}
