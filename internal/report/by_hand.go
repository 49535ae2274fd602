package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"tf-fixkeys/internal/edit"
)

const (
	maxTaskRows  = 20
	maxTaskLines = 5 // in one row
)

// taskRow is one thing to do, on some lines of a file.
type taskRow struct {
	edit.Task
	others []string
}

func (p *page) byHand(r Run) {
	if len(r.ByHand) == 0 {
		return
	}
	heading := "Would be left to do by hand:"
	if r.Wrote {
		heading = "Still to do by hand:"
	}
	p.line(p.paint(heading, color.Bold))
	rows := foldTasks(r.ByHand)
	for _, row := range rows[:min(len(rows), maxTaskRows)] {
		p.paragraph("  ", 2, "    ", p.position(row.Path, row.Line, 0)+": "+Escape(row.Message)+row.repeats())
	}
	if len(rows) > maxTaskRows {
		p.line("  and ", strconv.Itoa(len(rows)-maxTaskRows), " more: --format json lists all")
	}
}

func foldTasks(tasks []edit.Task) (rows []taskRow) {
	index := map[edit.Task]int{}
	for _, task := range tasks {
		same := edit.Task{Path: task.Path, Message: task.Message}
		if i, seen := index[same]; seen {
			rows[i].others = append(rows[i].others, strconv.Itoa(task.Line))
		} else {
			index[same], rows = len(rows), append(rows, taskRow{Task: task})
		}
	}
	return rows
}

func (row taskRow) repeats() string {
	switch n := len(row.others); {
	case n == 0:
		return ""
	case n == 1:
		return " (also line " + row.others[0] + ")"
	case n >= maxTaskLines:
		row.others = append(slices.Clip(row.others[:maxTaskLines-1]), "and "+strconv.Itoa(n-maxTaskLines+1)+" more")
	}
	return " (also lines " + strings.Join(row.others, ", ") + ")"
}
