package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// folded is a finding that is printed in full, and those that are only listed under it.
type folded struct {
	first   *edit.Finding
	wording digest          // of first
	copies  []*edit.Finding // say the same in another place
	related []*edit.Finding // have the same cause, in other words
}

type digest [sha256.Size]byte

func digestOf(parts ...string) digest { return sha256.Sum256([]byte(strings.Join(parts, "\x00"))) }

// fold groups the findings that have one wording or one cause, in the order of each group's first.
func (p Printer) fold(findings []edit.Finding) (groups []*folded) {
	known := map[digest]*folded{}
	for i := range findings {
		f := &findings[i]
		wording := p.wording(f)
		cause := cmp.Or(causeOf(f), wording)
		group := cmp.Or(known[wording], known[cause])
		switch {
		case group == nil:
			group = &folded{first: f, wording: wording}
			groups = append(groups, group)
		case wording == group.wording:
			group.copies = append(group.copies, f)
		default:
			group.related = append(group.related, f)
		}
		known[wording], known[cause] = group, cmp.Or(known[cause], group)
	}
	return groups
}

// kindOf is what all findings of a group have in common.
func kindOf(f *edit.Finding) string {
	label, why := outcome(*f)
	return fmt.Sprintln(f.Rule, f.Severity, f.Selected, label, why.Code)
}

// wording is all that a finding says, apart from where its module and its lines are. So it is equal
// for the copies of a generated file, and for one mistake on several lines.
func (p Printer) wording(f *edit.Finding) digest {
	_, why := outcome(*f)
	parts := append([]string{why.String(), f.Fix.Settings}, p.blocksToAdd(f.Fix)...)
	for _, step := range f.Trace {
		parts = append(parts, p.relative(step.Path), step.Note)
	}
	for _, d := range f.Fix.Deployments {
		parts = append(parts, d.Name, string(d.Status), d.Why)
	}
	var moves []string
	for _, m := range f.Fix.Migrations {
		parts = append(parts, p.relative(m.Root), m.Environment, expectedPlan(m))
		for _, move := range m.Moves {
			moves = append(moves, move.From.String(), move.To.String())
		}
	}
	rest := p.withoutDirectory(strings.Join(parts, "\x00"), f.Module)
	return digestOf(slices.Concat([]string{kindOf(f), f.Message, rest}, f.Notes, moves)...)
}

var pathLike = regexp.MustCompile(`[\pL\pN_.@+/-]+`)

// withoutDirectory takes a directory out of the paths in a text, which start at the working directory
// or at the top of the repository.
func (p Printer) withoutDirectory(text, dir string) string {
	names := []string{p.relative(dir), config.Relative(p.top(), dir)}
	if !strings.Contains(text, names[0]) && !strings.Contains(text, names[1]) {
		return text
	}
	return pathLike.ReplaceAllStringFunc(text, func(path string) string {
		for _, name := range names {
			if path == name || strings.HasPrefix(path, name+"/") {
				return "DIR" + path[len(name):]
			}
		}
		return path
	})
}

// causeOf is equal for the findings that one fix settles, and for the refused calls of a module that
// all fail at one of its blocks. It is zero for any other finding.
func causeOf(f *edit.Finding) digest {
	switch {
	case len(f.Fix.Edits) > 0 && f.Fix.Class != edit.None && len(f.Trace) == 0:
		parts := append([]string{"fix", kindOf(f), f.Fix.Reason.String()}, f.Notes...)
		for _, e := range f.Fix.Edits {
			parts = append(parts, fmt.Sprint(e.Claim), e.Text)
		}
		return digestOf(parts...)
	case f.Fix.Class == edit.None && failsInCalledModule(f):
		return digestOf("call", kindOf(f), f.Trace[0].Path, fmt.Sprint(f.Trace[0].Line))
	}
	return digest{}
}

// failsInCalledModule reports whether the for_each or count at which a trace starts is in another module.
func failsInCalledModule(f *edit.Finding) bool {
	return len(f.Trace) > 0 && filepath.Dir(f.Trace[0].Path) != filepath.Dir(f.Path)
}

// repeats lists the findings that are folded into the one just printed.
func (p *page) repeats(group *folded) {
	if len(group.copies) > 0 {
		var aside string
		if fix := group.first.Fix; fix.Settings != "" || fix.Migrations != nil || fix.MovedBlocks != nil {
			aside = "each with its own paths, which --format json has"
		}
		p.remark("the same in "+counted(len(group.copies), "more place")+":", aside)
		p.places(locations(group.copies))
	}
	if len(group.related) == 0 {
		return
	}
	if group.first.Fix.Class == edit.None {
		p.remark("more calls that fail at the same block:", "--format json has the trace and the help for each")
	} else {
		p.remark("the same fix settles:", "")
	}
	for _, alike := range groupBy(group.related, func(f *edit.Finding) string { return f.Message }) {
		if f := alike[0]; len(alike) == 1 {
			at := p.position(f.Path, f.Line, f.Column)
			if f.Path == group.first.Path {
				at = fmt.Sprint("line ", f.Line)
			}
			p.item(at + ": " + Escape(f.Message))
			continue
		}
		p.item(Escape(alike[0].Message) + ", in " + counted(len(alike), "place") + ":")
		margin := p.margin
		p.margin += "  "
		p.places(locations(alike))
		p.margin = margin
	}
}

func locations(findings []*edit.Finding) (places []edit.Location) {
	for _, f := range findings {
		places = append(places, f.Location)
	}
	return places
}

// groupBy puts the items with one key together, and otherwise keeps their order.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}
