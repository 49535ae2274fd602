package cmd

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"tf-fixkeys/docs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
)

type flags struct {
	dryRun, check, interactive, rekey, unsafe bool
	noProtect, finish                         bool
	noState, verify, listRules                bool
	live, script, publish, init               bool
	onChange, format, color, minSeverity      string
	engine, explain, since                    string
	keys, rules, skipRules, exclude           []string
	environment                               deploy.Flags
	jobs                                      int
}

func (f *flags) register(command *cobra.Command) {
	set := command.Flags()
	set.SortFlags = false
	oneOf := func(value *string, name, usage string, words ...string) {
		set.Var(word{value, words}, name, usage)
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	}
	f.format, f.color = "text", "auto"
	set.BoolVar(&f.dryRun, "dry-run", false, "write nothing, and print the change as a patch")
	set.BoolVar(&f.check, "check", false, "write nothing, and exit 1 on an error or a warning")
	set.BoolVarP(&f.interactive, "interactive", "i", false, "show each fix, safe or not, and ask about it")
	set.BoolVar(&f.rekey, "rekey", false, "also change instance keys, and add moved blocks")
	set.BoolVar(&f.unsafe, "unsafe", false, "also apply fixes that have a risk or make a guess")
	set.StringVar(&f.since, "since", "", "compare with a git `REF`: find missing moved blocks,\nand report only the findings that are new")
	oneOf(&f.onChange, "on-change", "`ACTION` when a value that was hashed into a key\nchanges later: replace (the default) or update", "replace", "update")
	set.StringArrayVar(&f.keys, "key", nil, "choose a block's new key, as `ADDRESS=EXPR`,\nsuch as aws_iam_user.this=user.name")
	set.StringArrayVar(&f.environment.VarFiles, "var-file", nil, "read variables from a `FILE`, as terraform does")
	set.Var(assignments{&f.environment}, "var", "set a root module's variable, as `NAME=VALUE`")
	set.StringVar(&f.environment.Workspace, "workspace", "", "use this `NAME` for terraform.workspace")
	set.StringVar(&f.environment.StatePath, "state", "", "read the state from a `FILE`, or - for stdin")
	set.BoolVar(&f.live, "live", false, "run terraform or tofu, read-only, to get\nworkspaces, state and provider schemas")
	set.BoolVar(&f.script, "script", false, "as --rekey, and write \"state mv\" scripts where\nenvironments need conflicting moved blocks")
	set.BoolVar(&f.publish, "publish", false, "as --rekey, also in a module that others use:\nits users get instructions in UPGRADE.md")
	set.BoolVar(&f.noState, "no-state", false, "nothing is deployed yet, so add no moved blocks")
	set.BoolVar(&f.noProtect, "no-protect", false, "do not add the temporary prevent_destroy that\nprotects environments the tool cannot see")
	set.BoolVar(&f.finish, "finish", false, "remove that protection, once the moved blocks\nare applied in every environment")
	set.BoolVar(&f.init, "init", false, "list your environments in a new .tf-fixkeys.hcl")
	set.StringSliceVar(&f.rules, "rule", nil, "run only these `RULES`, and show their notes too")
	set.StringSliceVar(&f.skipRules, "skip-rule", nil, "do not run these `RULES`")
	set.StringArrayVar(&f.exclude, "exclude", nil, "leave out the paths that match a `GLOB`")
	oneOf(&f.minSeverity, "min-severity", "report findings down to this `LEVEL`: error,\nwarning or note. By default, text output only\ncounts the notes", "error", "warning", "note")
	oneOf(&f.format, "format", "print findings in a `FORMAT`: text, concise, json,\nsarif or github", "text", "concise", "json", "sarif", "github")
	set.BoolVar(&f.verify, "verify", false, "plan before and after, and undo the fixes if\nthey change the plan by more than their moves")
	set.StringVar(&f.engine, "engine", "", "the `PATH` of terraform or tofu,\nfor --live and --verify")
	set.StringVar(&f.explain, "explain", "", "explain a `RULE`, with examples")
	set.BoolVar(&f.listRules, "list-rules", false, "list the rules")
	set.IntVar(&f.jobs, "jobs", runtime.GOMAXPROCS(0), "analyse `N` modules at a time")
	oneOf(&f.color, "color", "`WHEN` to use colour: auto, always\nor never", "auto", "always", "never")
	set.Bool("version", false, "print the version")
	set.BoolP("help", "h", false, "print this help")
	for _, name := range []string{"rule", "skip-rule", "explain"} {
		_ = command.RegisterFlagCompletionFunc(name, completeRule)
	}
}

func completeRule(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for _, name := range patterns.Names() {
		if strings.HasPrefix(earlier+name, typed) {
			names = append(names, cobra.CompletionWithDesc(earlier+name, docs.Summary(name)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// word is a flag that takes one of a few words.
type word struct {
	value *string
	words []string
}

func (w word) String() string { return *w.value }
func (w word) Type() string   { return "string" }

func (w word) Set(value string) error {
	if !slices.Contains(w.words, value) {
		return errors.New("use one of " + strings.Join(w.words, ", "))
	}
	*w.value = value
	return nil
}

// assignments is --var, which keeps its place among the --var-file flags, since the later one wins.
type assignments struct{ *deploy.Flags }

func (assignments) String() string { return "" }
func (assignments) Type() string   { return "stringArray" }

// Set never fails, because pflag would print the value, which may be a secret.
func (a assignments) Set(value string) error {
	a.Vars, a.FilesBefore = append(a.Vars, value), append(a.FilesBefore, len(a.VarFiles))
	return nil
}

func (f *flags) writes() bool { return !f.dryRun && !f.check }

// checkFinish rejects the flags that choose or check fixes, of which --finish makes none.
func (f *flags) checkFinish(given func(name string) bool) error {
	for _, name := range []string{"check", "interactive", "rekey", "unsafe", "on-change", "key", "no-state", "no-protect", "rule", "skip-rule", "verify", "since", "script", "publish", "init"} {
		if f.finish && given(name) {
			return fmt.Errorf("--finish only removes the protection that --rekey has added, so it cannot go with --%s: run it by itself", name)
		}
	}
	return nil
}

func (f *flags) validate() error {
	switch state := f.environment.StatePath; {
	case f.jobs < 1:
		return errors.New("--jobs must be at least 1")
	case f.interactive && f.check:
		return errors.New("-i asks which fixes to apply, and --check applies none: use -i --dry-run for a patch")
	case f.interactive && state == "-":
		return errors.New("-i reads answers from stdin, so the state cannot come from there: save the state to a file")
	case f.noState && state != "":
		return errors.New("--no-state says that nothing is deployed, so it cannot go with --state: give only one of them")
	case f.verify && !f.writes():
		return errors.New("--verify has to write the fixes before it can plan them, so it cannot go with --dry-run or --check")
	case f.engine != "" && !f.verify && !f.live:
		return errors.New("--engine names the program for --verify or --live: add one of them")
	case f.script && f.noProtect:
		return errors.New("--script needs the protection, since an apply before the script has run would destroy resources: remove --no-protect")
	}
	for _, glob := range f.exclude {
		if !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
			return fmt.Errorf("--exclude: %q is not a valid glob", glob)
		}
	}
	return checkRules("--rule and --skip-rule", slices.Concat(f.rules, f.skipRules))
}

func checkRules(flag string, names []string) error {
	for _, name := range names {
		if !slices.Contains(patterns.Names(), name) {
			return fmt.Errorf("unknown rule %q: the rules for %s are %s", name, flag, strings.Join(patterns.Names(), ", "))
		}
	}
	return nil
}

func parseKeys(given []string) (keys []settings.Key, err error) {
	for _, text := range given {
		address, expr, _ := strings.Cut(text, "=")
		key := settings.Key{Address: strings.TrimSpace(address), Expr: strings.TrimSpace(expr)}
		if key.Address == "" || key.Expr == "" {
			return nil, fmt.Errorf("--key takes ADDRESS=EXPR, such as aws_iam_user.this=user.name, and not %q", text)
		}
		if _, err := config.ParseExpression(key.Expr); err != nil {
			return nil, fmt.Errorf("--key %s: %w", key.Address, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
