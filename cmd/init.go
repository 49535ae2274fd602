package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/migrate"
)

// maxRootsNamed bounds the roots that the summary of --init names. The file names them all.
const maxRootsNamed = 20

// checkInit rejects every flag but those that bear on the settings file.
func checkInit(command *cobra.Command, paths []string) error {
	allowed := []string{"init", "dry-run", "exclude", "jobs", "color"}
	given := slices.DeleteFunc(allowed, func(name string) bool { return !command.Flags().Changed(name) })
	if command.Flags().NFlag() > len(given) {
		return errors.New("--init only writes " + config.SettingsName + ", so the only other flags it takes are --dry-run, --exclude, --jobs and --color")
	}
	if len(paths) > 1 {
		return errors.New("--init writes one file, so it takes one PATH: give the directory that holds all your root modules")
	}
	return nil
}

// runInit writes a first settings file, or under --dry-run prints it as a patch.
func (f *flags) runInit(ctx context.Context, paths []string, s streams) error {
	opts, err := f.options(ctx, paths, s.in)
	if err != nil {
		return err
	}
	opts.Say = func(line string) { f.say(s.err, line) }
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
		out := f.printer(opts.Dir, s.out)
		out.Top = topOf(opts)
		if err := out.Diff(s.out, []edit.Change{change}); err != nil {
			return err
		}
	}
	lines := append([]string{verb + " " + config.Relative(opts.Dir, change.Path) + "."}, summariseSurvey(survey, opts.Dir)...)
	for _, line := range lines {
		f.say(s.err, line)
	}
	return nil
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
	count(described, "root module has its environments listed: check that none is missing.", "root modules have their environments listed: check that none is missing.")
	count(plain, "root module has only one environment, and needs no settings.", "root modules have only one environment each, and need no settings.")
	count(survey.Units, "Terragrunt unit needs no settings.", "Terragrunt units need no settings.")
	count(survey.Settled, "root module has settings already.", "root modules have settings already.")
	count(len(open), "root module has only a guess, which is commented out. Correct it, then uncomment it:",
		"root modules have only guesses, which are commented out. Correct them, then uncomment them:")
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
		return []string{"No root module was found. Examples, tests and modules that others call do not count."}
	}
	return lines
}
