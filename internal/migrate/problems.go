package migrate

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
)

// problems collects what goes wrong without stopping the run. It is safe for concurrent use.
type problems struct {
	mu   sync.Mutex
	list []config.Problem
}

func (p *problems) add(problem config.Problem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.list = append(p.list, problem)
}

// addError puts some words in front of an error's own.
func (p *problems) addError(prefix string, err error) {
	problem, _ := asProblem(err)
	problem.Message = prefix + problem.Message
	p.add(problem)
}

// asProblem reports whether an error is about a file.
func asProblem(err error) (config.Problem, bool) {
	if e, ok := errors.AsType[*config.Problem](err); ok {
		return *e, true
	}
	if e, ok := errors.AsType[*commit.Error](err); ok {
		return config.Problem{Path: e.Path, Line: 1, Message: filepath.Base(e.Path) + strings.Replace(strings.TrimPrefix(err.Error(), e.Path), ": ", " ", 1)}, true
	}
	if err == nil {
		return config.Problem{}, false
	}
	return config.Problem{Message: err.Error()}, false
}

// all adds the files that could not be read. It leaves out the markers, which have an error of their
// own, and the modules that the user has left out: a fix that needed one of those says so.
func (p *problems) all(tree *config.Tree, s *selection) []config.Problem {
	all := slices.DeleteFunc(tree.Problems(), func(p config.Problem) bool {
		modules := tree.Holders(p.Path)
		if len(modules) == 0 {
			modules = []string{p.Path} // a directory that cannot be listed
		}
		return filepath.Base(p.Path) == commit.Marker || !slices.ContainsFunc(modules, func(dir string) bool { return s.leftOut(dir) == nil })
	})
	all = append(all, p.list...)
	slices.SortFunc(all, func(a, b config.Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(all)
}
