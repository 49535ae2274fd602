package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/migrate"
	"tf-fixkeys/internal/report"
)

// maxRootsNamed bounds the roots that the summary of --init names. The file names them all.
const maxRootsNamed = 20

// checkInit rejects every flag but those that bear on the settings file.
func checkInit(command *cobra.Command, paths []string) error {
	allowed := []string{"init", "dry-run", "exclude", "jobs", "color"}
	given := slices.DeleteFunc(allowed, func(name string) bool { return !command.Flags().Changed(name) })
	if command.Flags().NFlag() > len(given) {
		return errors.New("--init only writes " + config.SettingsName + ", so it goes with no flag but --dry-run, --exclude, --jobs and --color")
	}
	if len(paths) > 1 {
		return errors.New("--init writes one file, so it takes one PATH: give the directory that holds all the roots")
	}
	return nil
}

// runInit writes a first settings file, or under --dry-run prints it as a patch.
func (f *flags) runInit(ctx context.Context, paths []string, s streams) error {
	opts, err := f.options(ctx, paths, s.in)
	if err != nil {
		return err
	}
	opts.Say = func(line string) { fmt.Fprintln(s.err, report.Escape(line)) }
	change, survey, err := migrate.FirstSettings(ctx, opts)
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted, and nothing was written")
	}
	if err != nil {
		return err
	}
	verb := "Wrote"
	if f.dryRun {
		verb = "Would write"
		if err := f.printer(opts.Dir, s.out).Diff(s.out, []edit.Change{change}); err != nil {
			return err
		}
	}
	lines := append([]string{verb + " " + config.Relative(opts.Dir, change.Path) + "."}, summariseSurvey(survey, opts.Dir)...)
	for i, line := range lines {
		lines[i] = report.Escape(line) + "\n"
	}
	_, err = io.WriteString(s.err, strings.Join(lines, ""))
	return err
}

func summariseSurvey(survey deploy.Survey, dir string) (lines []string) {
	var described, plain int
	var open []deploy.Layout
	for _, root := range survey.Roots {
		switch {
		case root.Doubts != nil:
			open = append(open, root)
		case root.HasBlocks():
			described++
		default:
			plain++
		}
	}
	count := func(n int, one, many string) {
		if n == 1 {
			lines = append(lines, "1 "+one)
		} else if n > 1 {
			lines = append(lines, fmt.Sprintf("%d %s", n, many))
		}
	}
	count(described, "root is described: check that it has no other environment.", "roots are described: check that they have no other environments.")
	count(plain, "root shows one environment, and needs no block.", "roots show one environment each, and need no blocks.")
	count(survey.Units, "Terragrunt unit is read without settings.", "Terragrunt units are read without settings.")
	count(survey.Settled, "root has settings already.", "roots have settings already.")
	count(len(open), "root needs you. What is guessed for it is commented out:", "roots need you. What is guessed for them is commented out:")
	for _, root := range open[:min(len(open), maxRootsNamed)] {
		line := "  " + config.Relative(dir, root.Dir) + ": " + root.Doubts[0]
		if len(root.Doubts) > 1 {
			line += fmt.Sprintf(" (and %d more in the file)", len(root.Doubts)-1)
		}
		lines = append(lines, line)
	}
	if len(open) > maxRootsNamed {
		lines = append(lines, fmt.Sprintf("  and %d more, which the file names", len(open)-maxRootsNamed))
	}
	if lines == nil {
		return []string{"No root was found: examples, tests and called modules are none."}
	}
	return lines
}
