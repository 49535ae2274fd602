// Package cmd is the command line: flags, streams and exit codes.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"tf-fixkeys/docs"
	"tf-fixkeys/patterns"
)

// Version is set when a release is linked.
var Version = "dev"

const (
	exitOK       = 0
	exitFindings = 1
	exitError    = 2
)

const about = `Find and fix the for_each and count keys that make a Terraform or OpenTofu plan
fail, or destroy resources after a harmless edit.

Reads each PATH, or the working directory, with all that is under it. With no
flags it applies the safe fixes, which change no plan, and reports the rest.
It needs no terraform init, credentials or network.

Exits with 0 when the run worked, 1 when --check finds an error or a warning,
and 2 for wrong usage or when something could not be read or written.`

const examples = `  tf-fixkeys --check                        report, and change nothing
  tf-fixkeys --dry-run                      show the safe fixes as a patch
  tf-fixkeys -i                             review every fix
  tf-fixkeys --rekey --var-file prod.tfvars change keys, and add moved blocks
  tf-fixkeys --finish                       clean up once those are applied
  tf-fixkeys --rekey --since HEAD           add moved blocks for your own edits
  tf-fixkeys --check --since origin/main    check a pull request
  tf-fixkeys completion bash                print shell completion`

// Main runs the command and returns its exit code. Cancelling ctx is an interrupt.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var f flags
	code := exitOK
	command := &cobra.Command{
		Use: "tf-fixkeys [flags] [PATH...]", Long: about, Example: examples, Version: Version,
		Args: cobra.ArbitraryArgs, SilenceErrors: true, SilenceUsage: true,
		RunE: func(command *cobra.Command, paths []string) (err error) {
			switch {
			case command.Flags().Changed("explain"):
				return explain(stdout, f.explain)
			case f.listRules:
				return listRules(stdout)
			}
			if command.Flags().Changed("since") && f.since == "" { // as from a variable that CI has not set
				return errors.New("--since needs a git ref, such as origin/main")
			}
			if err := f.checkFinish(command.Flags().Changed); err != nil {
				return err
			}
			if f.init {
				if err := checkInit(command, paths); err != nil {
					return err
				}
				return f.runInit(ctx, paths, streams{stdin, stdout, stderr})
			}
			code, err = f.run(ctx, paths, streams{stdin, stdout, stderr})
			return err
		},
	}
	f.register(command)
	command.SetVersionTemplate("tf-fixkeys {{.Version}}\n")
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fmt.Errorf("%w; see tf-fixkeys --help", err) })
	command.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
	command.SetIn(stdin)
	command.SetOut(stdout)
	command.SetErr(stderr)
	if err := command.ExecuteContext(ctx); err != nil {
		f.say(stderr, "error: "+err.Error())
		return exitError
	}
	return code
}

func explain(w io.Writer, rule string) error {
	if err := checkRules("--explain", []string{rule}); err != nil {
		return err
	}
	page, _ := docs.Rule(rule)
	_, err := io.WriteString(w, page)
	return err
}

func listRules(w io.Writer) error {
	var list strings.Builder
	for _, name := range patterns.Names() {
		fmt.Fprintf(&list, "%-22s%s\n", name, docs.Summary(name))
	}
	_, err := io.WriteString(w, list.String())
	return err
}
