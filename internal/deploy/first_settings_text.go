package deploy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tf-fixkeys/internal/config"
)

const settingsHeader = `# Settings of tf-fixkeys.
#
# The environment blocks that match a root are its full list: they replace what its files show, and
# one that is missing gets no moves. Add a block with each new environment.
`

// Settings is the text of the file. It holds paths and names, and no value of a variable.
func (s Survey) Settings() []byte {
	var evident, guessed, plain []string
	for _, group := range s.byLayout() {
		switch layout := group[0]; {
		case layout.Doubts != nil:
			guessed = append(guessed, s.guess(group))
		case layout.HasBlocks():
			evident = append(evident, layout.text(s.glob(group)))
		default:
			plain = append(plain, commentOut("A root that shows only one environment needs no block.\n"+s.listRoots(group)))
		}
	}
	return []byte(strings.Join(slices.Concat([]string{settingsHeader}, evident, guessed, plain), "\n"))
}

// byLayout groups the roots that can share their blocks. No glob of several roots matches ".".
func (s Survey) byLayout() (groups [][]Layout) {
	index := map[string]int{}
	for _, root := range s.Roots {
		key := fmt.Sprintf("%t %q %s", root.HasBlocks() && root.Dir == s.dir, root.Doubts, root.text(""))
		if _, ok := index[key]; !ok {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], root)
	}
	return groups
}

// guess gives blocks that have no effect until the user has uncommented them.
func (s Survey) guess(group []Layout) string {
	text := s.listRoots(group)
	for _, doubt := range group[0].Doubts {
		text += "- " + doubt + "\n"
	}
	if !group[0].HasBlocks() {
		return commentOut("TODO: no blocks can be guessed.\n" + text)
	}
	if len(group) > 1 {
		text += "- these roots only look alike: give each its own blocks if their environments differ\n"
	}
	const todo = "TODO: these blocks are a guess. Correct and complete them, and then uncomment them all together.\n"
	return commentOut(todo + text + "\n" + group[0].text(s.glob(group)))
}

// listRoots names some roots, in lines of about 100 columns.
func (s Survey) listRoots(group []Layout) string {
	lines := []string{"Roots:"}
	if len(group) == 1 {
		lines[0] = "Root:"
	}
	for _, root := range group {
		name := config.Relative(s.dir, root.Dir)
		if last := len(lines) - 1; len(lines[last])+len(name) < 100 {
			lines[last] += " " + name
		} else {
			lines = append(lines, "       "+name)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// commentOut goes line by line, since the name of a file may hold a line end.
func commentOut(text string) string {
	var comment strings.Builder
	for line := range strings.Lines(strings.ToValidUTF8(text, "?")) {
		comment.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
	return comment.String()
}

func (l Layout) text(root string) string {
	var blocks []string
	for _, block := range l.blocks {
		blocks = append(blocks, block.text(root))
	}
	return strings.Join(blocks, "\n")
}

// text leaves what only the user knows as "...", which does not parse.
func (b proposedBlock) text(root string) string {
	type argument struct{ name, value string }
	arguments := []argument{{"root", config.Quote(root)}}
	add := func(name string, items []string, isLacking bool) {
		var quoted []string
		for _, item := range items {
			quoted = append(quoted, config.Quote(item))
		}
		if isLacking {
			quoted = append(quoted, "...")
		}
		if quoted != nil {
			arguments = append(arguments, argument{name, "[" + strings.Join(quoted, ", ") + "]"})
		}
	}
	add("var_files", b.varFiles, b.lacksVarFiles)
	add("workspaces", b.workspaces, b.lacksWorkspaces)
	add("backend_config", b.backendConfig, false)
	width := 0
	for _, a := range arguments {
		width = max(width, len(a.name))
	}
	text := "environment " + config.Quote(b.name) + " {\n"
	for _, a := range arguments {
		text += fmt.Sprintf("  %-*s = %s\n", width, a.name, a.value)
	}
	return text + "}\n"
}

var globCharacter = regexp.MustCompile(`[*?\[\]{},\\]`)

// glob matches the roots of a group and no other module or unit, whose signs the blocks would silence:
// live/* if that is exact, and else live/{app,db}.
func (s Survey) glob(group []Layout) string {
	var roots [][]string
	isMember := map[string]bool{}
	for _, root := range group {
		isMember[root.Dir] = true
		roots = append(roots, strings.Split(globCharacter.ReplaceAllString(config.Relative(s.dir, root.Dir), `\$0`), "/"))
	}
	wildcards := withWildcards(roots)
	matchesOther := func(dir string) bool {
		return !isMember[dir] && dir != s.dir && config.Under(dir, s.dir) && doublestar.MatchUnvalidated(wildcards, config.Relative(s.dir, dir))
	}
	if len(roots) == 1 || wildcards != "" && !slices.ContainsFunc(s.matchable, matchesOther) {
		return wildcards
	}
	return withAlternatives(roots)
}

// withWildcards has a * for each name in which some paths differ. It is "" if their depths do.
func withWildcards(paths [][]string) string {
	glob := slices.Clone(paths[0])
	for _, path := range paths {
		if len(path) != len(glob) {
			return ""
		}
		for i, name := range path {
			if name != glob[i] {
				glob[i] = "*"
			}
		}
	}
	return strings.Join(glob, "/")
}

// withAlternatives lists some paths in braces, after the directories that they share.
func withAlternatives(paths [][]string) string {
	shared := 0
	for !slices.ContainsFunc(paths, func(path []string) bool { return len(path) <= shared+1 || path[shared] != paths[0][shared] }) {
		shared++
	}
	var rest []string
	for _, path := range paths {
		rest = append(rest, strings.Join(path[shared:], "/"))
	}
	return strings.Join(append(slices.Clone(paths[0][:shared]), "{"+strings.Join(rest, ",")+"}"), "/")
}
