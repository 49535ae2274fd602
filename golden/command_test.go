package golden

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/rogpeppe/go-internal/testscript"

	"tf-fixkeys/cmd"
)

// TestMain puts the command on PATH, so that parallel tests can each have a working directory.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"tf-fixkeys": func() { os.Exit(cmd.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
		"bare-parse": bareParse,
	})
}

// checkout is a case's files on disk, with nothing else among them but its repository.
type checkout struct {
	*testCase
	dir   string
	wraps bool // text is wrapped at 100 columns, as in a log. Otherwise each message is one line, to be searched
}

func (c *testCase) checkout(t testing.TB, state string) checkout {
	scratch := t.TempDir()
	if c.readsState() {
		tree{"deployed.tfstate": state}.write(scratch)
	}
	dir := filepath.Join(scratch, "tree")
	if !c.Git {
		return checkout{testCase: c, dir: c.files.write(dir)}
	}
	commitAll(c.earlier().write(dir))
	return checkout{testCase: c, dir: c.files.replace(c.earlier(), dir)}
}

// commitAll makes a directory a repository with one commit, which lacks what init installs.
func commitAll(dir string) {
	for _, args := range [][]string{
		{"init", "--template="},
		{"add", "--force", "--", ".", ":(exclude,glob)**/.terraform/**"},
		{"-c", "user.name=case", "-c", "user.email=case@example.com", "-c", "maintenance.auto=false", "commit", "--quiet", "-m", "Deployed"},
	} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := git.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("git %s: %v\n%s", strings.Join(args, " "), err, out))
		}
	}
}

// read gives the files as they are now. A case with no repository may have a .git among them.
func (c checkout) read() tree {
	if c.Git {
		return readTreeWithout(c.dir, ".git")
	}
	return readTree(c.dir)
}

// run runs the command with the case's flags and some more.
func (c checkout) run(more ...string) (stdout, stderr string, err error) {
	args := slices.Concat(c.Args, more)
	if !c.DefaultSeverity {
		args = append([]string{"--min-severity", "note"}, args...) // a later one outranks it
	}
	if i := slices.Index(args, "{state}"); i >= 0 {
		args[i] = "../deployed.tfstate"
	}
	var out, log strings.Builder
	command := exec.Command("tf-fixkeys", args...)
	command.Dir, command.Stdout, command.Stderr = c.dir, &out, &log
	command.Env = append(os.Environ(), "COLUMNS=100000")
	if c.wraps {
		command.Env = append(command.Env, "COLUMNS=100")
	}
	wantCode := 0
	if c.Incomplete {
		wantCode = 2
	}
	if _ = command.Run(); command.ProcessState.ExitCode() != wantCode {
		return "", "", fmt.Errorf("tf-fixkeys %s: %v, want %d\n%s%s", strings.Join(args, " "), command.ProcessState, wantCode, &out, &log)
	}
	return out.String(), log.String(), nil
}

// rewrite runs the command for real, and checks what must hold of any result.
func (c checkout) rewrite(more ...string) (after tree, stdout string, err error) {
	if stdout, _, err = c.run(more...); err != nil {
		return nil, "", err
	}
	after = c.read()
	if maps.Equal(after, c.files) {
		return after, stdout, nil
	}
	for _, name := range after.names() {
		isCode := !strings.HasSuffix(name, ".sh") && !strings.HasSuffix(name, ".md")
		if isCode && isFormatted(c.files[name]) && !isFormatted(after[name]) {
			return nil, "", fmt.Errorf("%s is no longer formatted:\n%s", name, after[name])
		}
	}
	again, findings, err := c.run("--dry-run")
	if again != "" {
		err = errors.New("a second run changes the files again:\n" + again)
	}
	if strings.Contains(findings, "[requested-key]") && !strings.Contains(c.want["findings"], "= no fix") {
		err = errors.New("a second run reports a --key that the first has applied:\n" + findings)
	}
	return after, stdout, err
}

func isFormatted(text string) bool { return bytes.Equal(hclwrite.Format([]byte(text)), []byte(text)) }
