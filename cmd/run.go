package cmd

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/engine"
	"tf-fixkeys/internal/migrate"
	"tf-fixkeys/internal/report"
	"tf-fixkeys/internal/review"
	"tf-fixkeys/internal/state"
)

type streams struct {
	in       io.Reader
	out, err io.Writer
}

func (f *flags) run(ctx context.Context, paths []string, s streams) (code int, err error) {
	if f.live || f.verify {
		// A closed pipe, as under "| head -1", would otherwise kill the process at its next message, and leave
		// an unverified change, or private directories that hold backend settings.
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGPIPE)
		defer stop()
	}
	opts, err := f.options(ctx, paths, s.in)
	if live := opts.Environment.Live; live != nil {
		defer live.Runner.Close()
	}
	var result report.Run
	if err == nil {
		result, err = f.migrate(ctx, opts, s)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted, and nothing was written")
	}
	if err == nil {
		err = f.print(result, opts, s)
	}
	switch {
	case err != nil || len(result.Errors) > 0:
		return exitError, err
	case slices.ContainsFunc(result.Findings, f.fails):
		return exitFindings, nil
	}
	return exitOK, nil
}

func (f *flags) options(ctx context.Context, paths []string, stdin io.Reader) (opts migrate.Options, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	opts = migrate.Options{
		Paths: paths, Exclude: f.exclude, Since: f.since, Rules: f.rules, SkipRules: f.skipRules, Classes: f.classes(), Write: f.writes(),
		Jobs: f.jobs, OnChange: f.onChange, NoState: f.noState, NoProtect: f.noProtect, Finish: f.finish, Environment: f.environment,
		Live: f.live, Script: f.script, Publish: f.publish, Init: f.init,
	}
	if err = f.validate(); err != nil {
		return opts, err
	}
	if opts.Keys, err = parseKeys(f.keys); err != nil {
		return opts, err
	}
	if opts.Dir, err = os.Getwd(); err != nil {
		return opts, err
	}
	if opts.Dir, err = filepath.EvalSymlinks(opts.Dir); err != nil {
		return opts, err
	}
	if f.verify || f.live {
		if err = f.addEngines(ctx, &opts); err != nil {
			return opts, err
		}
	}
	if f.environment.StatePath == "-" {
		opts.Environment.StatePath = ""
		opts.Environment.State, err = readState(ctx, stdin)
	}
	return opts, err
}

func (f *flags) addEngines(ctx context.Context, opts *migrate.Options) error {
	runner, err := engine.NewRunner(f.engine)
	if err != nil {
		return err
	}
	opts.Environment.Live = &deploy.Live{Runner: runner, Context: ctx}
	program, err := runner.Default()
	if f.verify {
		opts.Engine = program
	}
	return err
}

func (f *flags) classes() []edit.Class {
	classes := []edit.Class{edit.Safe}
	if f.rekey || f.script || f.publish {
		classes = append(classes, edit.Rekey)
	}
	if f.unsafe {
		classes = append(classes, edit.Unsafe)
	}
	return classes
}

// readState leaves the read behind on an interrupt, since it cannot be stopped.
func readState(ctx context.Context, stdin io.Reader) (*state.State, error) {
	var s *state.State
	done := make(chan error, 1)
	go func() {
		var err error
		s, err = state.Read("the state on stdin", stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return s, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// migrate connects the run to stderr, which takes all that is meant for a person.
func (f *flags) migrate(ctx context.Context, opts migrate.Options, s streams) (report.Run, error) {
	progress := report.NewProgress(s.err)
	defer progress.Clear()
	if isTerminal(s.err) {
		opts.Progress = progress.Update
	}
	opts.Say = func(line string) {
		progress.Clear()
		f.say(s.err, line)
	}
	if f.interactive {
		opts.Review = func(session review.Session) error {
			progress.Clear()
			return review.Run(ctx, session, s.in, s.err, f.printer(opts.Dir, s.err))
		}
	}
	return migrate.Run(ctx, opts)
}
