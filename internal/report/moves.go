package report

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
)

const (
	maxTables = 25
	maxRows   = 50
	seeJSON   = "--format json lists every move"
)

func (p *page) moves(fix edit.Fix) {
	if fix.MovedBlocks != nil {
		p.code(p.blocksToAdd(fix))
	} else {
		p.migrations(fix.Migrations)
	}
}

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
		p.table(m.Moves[:min(len(m.Moves), maxRows)], scriptedMoves(m))
		if more := len(m.Moves) - maxRows; more > 0 {
			p.item(fmt.Sprintf("and %d more: %s", more, seeJSON))
		}
		indent := p.margin + "   "
		p.paragraph(indent, len(indent), indent, p.scriptToRun(m)+"the plan should then show "+expectedPlan(m))
	}
	if more := len(all) - maxTables; more > 0 {
		p.remark("moves:", fmt.Sprintf("in %s: %s", counted(more, "more environment"), seeJSON))
	}
}

func scriptedMoves(m edit.Migration) map[addrs.Move]bool {
	scripted := map[addrs.Move]bool{}
	for _, move := range m.Scripted {
		scripted[move.Move] = true
	}
	return scripted
}

// scriptToRun starts a sentence, or is "". A script has no name until its fix is taken.
func (p *page) scriptToRun(m edit.Migration) string {
	switch {
	case len(m.Scripted) == 0:
		return ""
	case m.Script == "":
		return "run the environment's script; "
	}
	return "run " + Escape(p.relative(m.Script)) + "; "
}

// expectedPlan leaves out the moves of a script, which are made by then.
func expectedPlan(m edit.Migration) string {
	switch moves := len(m.Moves) - len(m.Scripted); {
	case m.Triggers > 0:
		return counted(moves, "move") + ", " + counted(m.Triggers, "trigger resource") + " to create and nothing else"
	case moves > 0:
		return counted(moves, "move") + " and nothing else"
	}
	return "no changes"
}

type row struct{ block, from, to string }

func (p *page) table(moves []addrs.Move, scripted map[addrs.Move]bool) {
	rows, widest := make([]row, len(moves)), map[string]int{}
	for i, m := range moves {
		r := row{"", Escape(m.From.String()), Escape(m.To.String())}
		if m.From.Block == m.To.Block {
			r = row{Escape(m.From.Block.String()), Escape(m.From.Key.String()), Escape(m.To.Key.String())}
		}
		if scripted[m] {
			r.to += " (by script)"
		}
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
		if uniseg.StringWidth(line) > p.Width {
			line = indent + r.from + "\n" + indent + "  → " + r.to
		}
		p.line(line)
	}
}

// blocksToAdd is the moved blocks of a fix as code, under the name of each file.
func (p Printer) blocksToAdd(fix edit.Fix) (lines []string) {
	room := maxRows
	for i, file := range fix.MovedBlocks {
		shown := file.Moves[:min(len(file.Moves), room)]
		lines = append(lines, "", "# "+p.relative(file.Path))
		lines = append(lines, strings.Split(strings.TrimSuffix(hclgen.Moved(shown), "\n"), "\n")...)
		if room -= len(shown); room == 0 && (len(shown) < len(file.Moves) || i < len(fix.MovedBlocks)-1) {
			return append(lines, "", "# and more: --dry-run prints them all")
		}
	}
	return lines
}
