// Package script writes the shell script that makes one environment's moves with terraform state mv,
// and recognises such a script again. It reads no file.
package script

import (
	"bytes"
	_ "embed"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/secrets"
)

// Script is the moves of one environment.
type Script struct {
	edit.ScriptTarget
	File, Environment string
	Root              string // absolute
	Lineage           string // of its state, if one was at hand
	Earlier           string // the file of an unfinished script for the same environment, which must run first
	Steps             []Step
}

//go:embed moves.sh.tmpl
var source string

var layout = template.Must(template.New("").Funcs(template.FuncMap{"quote": quote}).Parse(source))

// quote makes any text one word of the shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Render gives the content of the file.
func (s Script) Render() []byte {
	view := struct {
		Script
		Record, Dir, Unproven           string
		VarFiles, BackendConfig, Unsaid []string
	}{Script: s, Record: s.record().comment(), Unproven: s.unproven()}
	if s.Dir != "" {
		view.Dir = config.Relative(s.Home, s.Dir)
	}
	for _, path := range s.VarFiles {
		view.VarFiles = append(view.VarFiles, config.Relative(s.Dir, path))
	}
	for _, argument := range s.BackendConfig {
		switch key, value, _ := strings.Cut(argument, "="); {
		case filepath.IsAbs(argument):
			view.BackendConfig = append(view.BackendConfig, config.Relative(s.Dir, argument))
		case key != "key" && (secrets.InName("backend."+key) || strings.HasSuffix(key, "_key") || secrets.InText(value)):
			view.Unsaid = append(view.Unsaid, key)
		default:
			view.BackendConfig = append(view.BackendConfig, argument)
		}
	}
	var out bytes.Buffer
	if err := layout.Execute(&out, view); err != nil {
		panic(err) // the template is fixed, and a Buffer does not fail
	}
	return out.Bytes()
}

func (s Script) record() Record {
	r := Record{File: s.File, Root: config.Relative(s.Home, s.Root), Environment: s.Environment, Earlier: s.Earlier}
	for _, step := range s.Steps {
		if step.Rivals != nil { // the others stand for moved blocks
			r.Blocks = append(r.Blocks, step.To.WithoutKeys().String())
		}
	}
	slices.Sort(r.Blocks)
	r.Blocks = slices.Compact(r.Blocks)
	return r
}

// unproven names an environment whose state would pass every check, or is "".
func (s Script) unproven() string {
	isTold := map[string]bool{}
	for _, step := range s.Steps {
		for name, told := range step.Rivals {
			isTold[name] = isTold[name] || told
		}
	}
	for _, name := range slices.Sorted(maps.Keys(isTold)) {
		if !isTold[name] && s.Lineage == "" {
			return name
		}
	}
	return ""
}
