package report

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"tf-fixkeys/internal/edit"
)

const (
	maxTables = 25
	maxRows   = 50
	seeJSON   = "--format json lists every move"
)

// migrations prints a table of old and new keys for each environment.
func (p *page) migrations(all []edit.Migration) {
	for _, m := range all[:min(len(all), maxTables)] {
		where := "root " + p.relative(m.Root)
		if m.Environment == edit.AnyEnvironment {
			where = "module " + p.relative(m.Root) + ", in every environment"
		} else if m.Environment != "" {
			where += ", environment " + m.Environment
		}
		p.remark("moves:", where)
		p.table(m.Moves[:min(len(m.Moves), maxRows)])
		if more := len(m.Moves) - maxRows; more > 0 {
			p.line(p.margin, "     ", fmt.Sprintf("and %d more; %s", more, seeJSON))
		}
		indent := p.margin + "   "
		p.paragraph(indent, len(indent), indent, "the plan should then show "+expectedPlan(m))
	}
	if more := len(all) - maxTables; more > 0 {
		p.remark("moves:", fmt.Sprintf("in %s; %s", counted(more, "more environment"), seeJSON))
	}
}

func expectedPlan(m edit.Migration) string {
	switch {
	case m.Triggers > 0:
		return counted(len(m.Moves), "move") + ", " + counted(m.Triggers, "trigger") + " to create and nothing else"
	case len(m.Moves) > 0:
		return counted(len(m.Moves), "move") + " and nothing else"
	}
	return "no changes"
}

type row struct{ block, from, to string }

func (p *page) table(moves []edit.Move) {
	rows, widest := make([]row, len(moves)), map[string]int{}
	for i, m := range moves {
		n := sharedAddress(m)
		r := row{Escape(m.From[:n]), Escape(m.From[n:]), Escape(m.To[n:])}
		rows[i], widest[r.block] = r, max(widest[r.block], uniseg.StringWidth(r.from))
	}
	for i, r := range rows {
		indent := p.margin + "     "
		if r.block != "" {
			if i == 0 || rows[i-1].block != r.block {
				p.line(indent, r.block)
			}
			indent += "  "
		}
		padding := strings.Repeat(" ", widest[r.block]-uniseg.StringWidth(r.from))
		line := indent + r.from + padding + " → " + r.to
		if p.wraps && uniseg.StringWidth(line) > p.width {
			line = indent + r.from + "\n" + indent + "  → " + r.to
		}
		p.line(line)
	}
}

// sharedAddress is the length of what both addresses have before the first key that differs.
func sharedAddress(m edit.Move) int {
	shared, quoted := 0, false
	for i := 0; i < min(len(m.From), len(m.To)) && m.From[:i+1] == m.To[:i+1]; i++ {
		switch c := m.From[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == '[' && !quoted:
			shared = i
		}
	}
	return shared
}
