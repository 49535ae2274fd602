package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/settings"
)

// FirstSettings makes a settings file for the roots under the one PATH, and writes it if the options
// say so. It changes no other file, and after an error none.
func FirstSettings(ctx context.Context, opts Options) (edit.Change, deploy.Survey, error) {
	dir, err := settingsDirectory(opts)
	if err != nil {
		return edit.Change{}, deploy.Survey{}, err
	}
	reading := opts
	reading.Write = false // or opening the project would finish an interrupted write
	if _, err := os.Lstat(filepath.Join(config.Top(dir), ".git")); err != nil {
		seen := dir
		if config.Under(dir, opts.Dir) {
			seen, reading.Paths = opts.Dir, []string{opts.Dir, dir}
		}
		opts.Say("There is no git repository, so tfvars and backend files are not looked for outside " + seen + ".")
	}
	p, err := openProject(reading)
	if err != nil {
		return edit.Change{}, deploy.Survey{}, err
	}
	survey, err := p.finder.Survey(ctx, dir, p.modules())
	if err != nil {
		return edit.Change{}, survey, err
	}
	change := edit.Change{Path: filepath.Join(dir, settings.Name), New: survey.Settings()}
	if opts.Write {
		err = createSettings(change, opts)
	}
	return change, survey, err
}

// settingsDirectory is PATH, provided that no settings file holds there yet.
func settingsDirectory(opts Options) (string, error) {
	dir := config.Resolve(config.Absolute(opts.Dir, opts.Paths[0]))
	info, err := os.Stat(dir)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", opts.Paths[0], config.Cause(err))
	}
	if !info.IsDir() {
		return "", fmt.Errorf("--init takes a directory, and %s is none", opts.Paths[0])
	}
	for at := range config.Upward(dir) {
		path := filepath.Join(at, settings.Name)
		switch _, err := os.Lstat(path); {
		case err != nil: // one that may be there and cannot be read is reported when the project opens
		case at == dir:
			return "", errSettingsExist(opts.relative(path))
		default:
			return "", fmt.Errorf("%s holds the settings of this directory, and a new file would hide it: add the environment blocks there", opts.relative(path))
		}
	}
	return dir, nil
}

func errSettingsExist(name string) error {
	return fmt.Errorf("%s exists, and --init never overwrites it: edit it, or move it away first", name)
}

// createSettings fails if the file has appeared since it was looked for.
func createSettings(change edit.Change, opts Options) error {
	file, err := os.OpenFile(change.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return errSettingsExist(opts.relative(change.Path))
	}
	if err == nil {
		_, err = file.Write(change.New)
		if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
			_ = os.Remove(change.Path) // a part of a root's blocks would pass for all its environments
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", opts.relative(change.Path), config.Cause(err))
	}
	return nil
}
