package migrate

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/script"
)

// The limits of the search for old addresses, for a whole run.
const (
	maxTextFile  = 1 << 20
	maxTextBytes = 64 << 20
	maxEntries   = 50_000
)

// notSearched is what tools write for themselves, and patches such as that of --dry-run.
var notSearched = regexp.MustCompile(`^(\.git|\.terraform|\.terragrunt-cache|\.terragrunt-stack|node_modules|\.venv)$|tfstate|tfplan|[.-]lock(\.|$)|\.(patch|diff|log)$`)

// renamedBlock is a block whose instances the run has given new keys.
type renamedBlock struct {
	name    string
	module  string
	users   []string               // the module and those above it
	newKeys map[string][]addrs.Key // by the text of the old key
	counted bool
}

// addressSearch looks for old addresses in scripts, pipelines and docs.
type addressSearch struct {
	*project
	blocks  []renamedBlock
	visited map[string]bool
	entries int
	bytes   int64
	tasks   []edit.Task
}

// findOldAddresses starts at the re-keyed modules and their callers, and works outward to the top
// of the repository, so that the limits cut off what is furthest away.
func findOldAddresses(p *project, rekeys []edit.Finding) []edit.Task {
	s := &addressSearch{project: p, visited: map[string]bool{}}
	var dirs []string
	for _, f := range rekeys {
		users := p.finder.Above([]string{f.Module})
		s.add(f, users)
		dirs = slices.Concat(dirs, users, p.finder.RootsToPlan(users))
	}
	for ; len(dirs) > 0; dirs = dirs[1:] {
		dir := dirs[0]
		if s.walk(dir); s.isSpent() {
			return append(s.tasks, edit.Task{Path: dir, Message: "the search for old addresses reached its limit here: check the scripts further away"})
		}
		if parent := filepath.Dir(dir); dir != p.tree.TopOf(dir) && !slices.Contains(dirs, parent) {
			dirs = append(dirs, parent)
		}
	}
	return s.tasks
}

func (s *addressSearch) add(f edit.Finding, users []string) {
	byName := map[string]map[string][]addrs.Key{}
	for _, move := range f.Fix.Renamed {
		old, _ := addrs.ToStringKey(move.From.Key.Value())
		if byName[move.From.Name] == nil {
			byName[move.From.Name] = map[string][]addrs.Key{}
			s.blocks = append(s.blocks, renamedBlock{move.From.Name, f.Module, users, byName[move.From.Name], old != move.From.Key})
		}
		if keys := byName[move.From.Name]; !slices.Contains(keys[old.Text()], move.To.Key) {
			keys[old.Text()] = append(keys[old.Text()], move.To.Key)
		}
	}
}

func (s *addressSearch) isSpent() bool { return s.entries > maxEntries || s.bytes > maxTextBytes }

func (s *addressSearch) walk(dir string) {
	if s.visited[dir] {
		return
	}
	s.visited[dir] = true
	entries, _ := os.ReadDir(dir) // what cannot be read is not searched
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		s.entries++
		switch {
		case s.isSpent():
			return
		case s.ignored[path] || notSearched.MatchString(e.Name()):
		case e.IsDir() && len(s.tree.Names(path)) == 0: // a module is searched only if it uses a re-keyed one
			s.walk(path)
		case e.Type().IsRegular() && !config.IsConfigFile(e.Name()) && !config.IsTestFile(e.Name()):
			s.search(path, e)
		}
	}
}

func (s *addressSearch) search(path string, e fs.DirEntry) {
	info, err := e.Info()
	if err != nil || info.Size() > maxTextFile {
		return
	}
	s.bytes += info.Size()
	text, err := config.ReadFile(path)
	isStateOrPlan := bytes.Contains(text, []byte(`"terraform_version"`)) && bytes.HasPrefix(text, []byte("{"))
	_, isOurs := script.Read(e.Name(), text)
	if err != nil || isStateOrPlan || isOurs || bytes.IndexByte(text, 0) >= 0 {
		return
	}
	var lines *config.Lines
	home := s.tree.ModuleAround(path)
	for _, b := range s.blocks {
		if home != "" && !slices.Contains(b.users, home) && !config.Under(b.module, home) {
			continue // a block of that name there is another
		}
		for _, mention := range addrs.Mentions(text, b.name) {
			if message := b.advice(mention.Key); message != "" && s.finder.MayBeAt(b.module, mention.Module) {
				if lines == nil {
					lines = new(config.NewLines(text))
				}
				line, _, _ := lines.Position(mention.Offset)
				s.tasks = append(s.tasks, edit.Task{Path: path, Line: line, Message: message})
			}
		}
	}
}

// advice is "" if a key is none of the old ones. It repeats no other text of the file, which may be a secret.
func (b renamedBlock) advice(key string) string {
	old := addrs.StringKey(key)
	position, err := strconv.Atoi(key)
	isPosition := b.counted && err == nil
	if isPosition {
		old = addrs.IntKey(position)
	}
	switch newKeys := b.newKeys[key]; {
	case len(newKeys) == 1:
		return b.name + old.String() + " is now " + b.name + newKeys[0].String()
	case len(newKeys) > 1:
		return b.name + old.String() + " has a new key, which differs between deployments"
	case isPosition || strings.ContainsAny(key, "${%"):
		return b.name + " has new keys: check the one that is used here"
	}
	return ""
}
