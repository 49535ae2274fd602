//go:build unix

package cmd_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func source(t *testing.T, name string) string {
	t.Helper()
	src, err := module(name)
	must(t, err)
	return string(src)
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
}

func expectFile(t *testing.T, dir, name, want string) {
	t.Helper()
	got, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	if string(got) != want {
		t.Errorf("%s holds:\n%q\nwant:\n%q", name, got, want)
	}
}

// command is the built command. Its deadline only turns a hang into a failure.
func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	c := exec.CommandContext(ctx, filepath.Join(binDir, "tf-fixkeys"), args...)
	c.Dir, c.Env = dir, append(os.Environ(), "TERM=xterm", "NO_COLOR=", "COLUMNS="+unwrapped)
	return c
}

func runJSON(t *testing.T, dir string, code int, args ...string) (r result) {
	t.Helper()
	var stderr bytes.Buffer
	c := command(t, dir, append(args, "--format", "json")...)
	c.Stderr = &stderr
	out, _ := c.Output()
	if c.ProcessState.ExitCode() != code {
		t.Fatalf("%s, want exit code %d:\n%.2000s", c.ProcessState, code, stderr.String())
	}
	must(t, json.Unmarshal(out, &r))
	return r
}

// terminal is the command running in a pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	tty    *os.File
	unread string
}

func startTerminal(t *testing.T, c *exec.Cmd) *terminal {
	tty, err := pty.StartWithSize(c, &pty.Winsize{Rows: 40, Cols: 80})
	must(t, err)
	t.Cleanup(func() { tty.Close() })
	return &terminal{t: t, cmd: c, tty: tty}
}

// answer waits for a prompt, types some keys, and returns what came before the prompt.
func (term *terminal) answer(prompt, keys string) string {
	term.t.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(term.unread, prompt); {
		n, err := term.tty.Read(buffer)
		if term.unread += string(buffer[:n]); err != nil {
			term.t.Fatalf("no %q in:\n%s", prompt, term.unread)
		}
	}
	var shown string
	shown, term.unread, _ = strings.Cut(term.unread, prompt)
	_, err := term.tty.WriteString(keys)
	must(term.t, err)
	return shown
}

func (term *terminal) finish(code int) string {
	term.t.Helper()
	rest, _ := io.ReadAll(term.tty) // Linux ends with an error
	if _ = term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("%s, want exit code %d:\n%s", term.cmd.ProcessState, code, rest)
	}
	return term.unread + string(rest)
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func twoModules(t *testing.T) string {
	dir := t.TempDir()
	write(t, dir, "a/main.tf", source(t, "loop"))
	write(t, dir, "b/main.tf", source(t, "loop"))
	return dir
}

func TestReviewInTerminal(t *testing.T) {
	dir := twoModules(t)
	term := startTerminal(t, command(t, dir, "-i"))
	expectText(t, term.answer("(1/2) Apply?", "\n"), "Checked 1 of 2 modules", "a/main.tf:11:43", "fix (safe)", "\x1b[32m")
	term.answer("(1/2) Apply?", "?\n")
	expectText(t, term.answer("(1/2) Apply?", "y\n"), "k - go back")
	term.answer("(2/2) Apply?", "k\n")
	term.answer("(1/2) Apply?", "n\n")
	term.answer("(2/2) Apply?", "y\n")
	expectText(t, term.finish(0), "Fixed 1 finding in 1 file")
	expectFile(t, dir, "a/main.tf", source(t, "loop"))
	expectFile(t, dir, "b/main.tf", source(t, "loop-fixed"))
}

func TestTextWrapsToTheTerminal(t *testing.T) {
	shown := startTerminal(t, command(t, twoModules(t), "--check", "--color", "never")).finish(1)
	expectText(t, shown, "warning[index-by-config-key]")
	for line := range strings.FieldsFuncSeq(shown, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if line = strings.TrimPrefix(line, "\x1b[K"); len(line) > 80 {
			t.Errorf("wider than the terminal: %s", line)
		}
	}
}

func TestCtrlCWritesNothing(t *testing.T) {
	dir := twoModules(t)
	term := startTerminal(t, command(t, dir, "-i"))
	term.answer("(1/2) Apply?", "y\n")
	term.answer("(2/2) Apply?", "\x03")
	expectText(t, term.finish(2), "nothing was written")
	expectFile(t, dir, "a/main.tf", source(t, "loop"))
}

func TestFileChangedMeanwhileIsKept(t *testing.T) {
	dir := twoModules(t)
	term := startTerminal(t, command(t, dir, "-i"))
	term.answer("(1/2) Apply?", "y\n")
	term.answer("(2/2) Apply?", "")
	edited := source(t, "loop") + "# edited\n"
	write(t, dir, "a/main.tf", edited)
	term.answer("", "y\n")
	expectText(t, term.finish(2), "changed on disk")
	expectFile(t, dir, "a/main.tf", edited)
	expectFile(t, dir, "b/main.tf", source(t, "loop-fixed"))
}

func TestNoColorAndControlCharacters(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a\x1b[31m/main.tf", strings.Replace(source(t, "loop"), ".id }", ".id } # \x1b[31m\a", 1))
	c := command(t, dir, "--dry-run")
	c.Env = append(c.Env, "NO_COLOR=1")
	shown := strings.ReplaceAll(startTerminal(t, c).finish(0), "\r\x1b[K", "") // the progress line
	expectText(t, shown, `a\x1b[31m/main.tf:11`, "+  value")
	if strings.ContainsAny(shown, "\x1b\a") {
		t.Errorf("a control character reached the terminal: %q", shown)
	}
}
