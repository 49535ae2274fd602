//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestBadFilesStopOnlyTheirModule(t *testing.T) {
	local := func(expr string) string { return "locals {\n  a = " + expr + "\n}\n" }
	dir := t.TempDir()
	want := map[string]string{"pipe": "regular file", "cycle": "symbolic links"}
	for name, c := range map[string]struct{ src, message string }{
		"large":    {strings.Repeat("# padding\n", 500_000), "4 MB"},
		"deep":     {local(strings.Repeat("(", 70_000)), "256"},
		"chain":    {local(strings.Repeat("!", 200_000) + "true"), "5000"},
		"template": {local("<<EOT\n" + strings.Repeat("a line of text\n", 200_000) + "EOT"), "template"},
		"utf16":    {"\xff\xfe#\x00\n\x00", "UTF-16"},
	} {
		write(t, dir, name+"/bad.tf", c.src)
		want[name] = c.message
	}
	for name := range want {
		write(t, dir, name+"/main.tf", source(t, "loop"))
	}
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe/bad.tf"), 0o644))
	must(t, os.Symlink("bad.tf", filepath.Join(dir, "cycle/bad.tf")))
	write(t, dir, "good/main.tf", source(t, "loop"))
	must(t, os.Symlink("..", filepath.Join(dir, "good/up")))

	r := runJSON(t, dir, 2)
	for name, message := range want {
		if !slices.ContainsFunc(r.Errors, func(e struct{ Path, Message string }) bool {
			return e.Path == name+"/bad.tf" && strings.Contains(e.Message, message)
		}) {
			t.Errorf("no error about %s/bad.tf says %q: %q", name, message, r.Errors)
		}
		if slices.Contains([]string{"large", "deep", "chain", "template"}, name) { // only the file is left out
			expectFile(t, dir, name+"/main.tf", source(t, "loop-fixed"))
		} else {
			expectFile(t, dir, name+"/main.tf", source(t, "loop"))
		}
	}
	expectFile(t, dir, "good/main.tf", source(t, "loop-fixed"))

	// Once excluded, none is an error.
	runJSON(t, dir, 0, "--exclude", "bad.tf")
	expectFile(t, dir, "utf16/main.tf", source(t, "loop-fixed"))
	expectFile(t, dir, "pipe/main.tf", source(t, "loop-fixed"))
}

func TestOrdinaryVariants(t *testing.T) {
	for name, vary := range map[string]func(string) string{
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte order mark": func(s string) string { return "\ufeff" + s },
		"no last newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"tabs":            func(s string) string { return strings.ReplaceAll(s, "\n  ", "\n\t") },
		"accentué":        func(s string) string { return "# café, caf\xe9\n" + s },
	} {
		dir := t.TempDir()
		write(t, dir, name+"/main.tf", vary(source(t, "loop")))
		runJSON(t, dir, 0)
		expectFile(t, dir, name+"/main.tf", vary(source(t, "loop-fixed")))
	}
}

func TestKeysThatCannotBeWorkedOutAreRefused(t *testing.T) {
	doubling := "  l0 = [\"a\", \"b\"]\n"
	for i := range 60 {
		doubling += fmt.Sprintf("  l%d = concat(local.l%d, local.l%[2]d)\n", i+1, i)
	}
	block := strings.Replace(source(t, "position"), "var.names", "local.names", 1)
	dir := t.TempDir()
	cases := map[string]string{
		"cyclic":     "  names = local.other\n  other = local.names\n",
		"doubling":   doubling + "  names = local.l60\n",
		"range":      "  names = [for n in range(1e12) : \"n${n}\"]\n",
		"setproduct": "  names = [for p in setproduct(range(1000), range(1000), range(1000)) : join(\"-\", p)]\n",
	}
	for name, locals := range cases {
		write(t, dir, name+"/main.tf", block+"locals {\n"+locals+"}\n")
	}
	for name, other := range map[string]string{"ping": "pong", "pong": "ping"} {
		write(t, dir, name+"/main.tf", source(t, "position")+"module \"next\" {\n  source = \"../"+other+"\"\n  names  = var.names\n}\n")
	}
	for name, state := range map[string]string{"corrupt": `{"version": 4, "resources": [`, "encrypted": `{"encrypted_data": "AAAA", "encryption_version": "v0"}`} {
		write(t, dir, name+"/main.tf", source(t, "position"))
		write(t, dir, name+"/terraform.tfvars", `names = ["a"]`)
		write(t, dir, name+"/terraform.tfstate", state)
		if r := runJSON(t, dir, 2, "--rekey", "--state", "terraform.tfstate", name); r.Errors[0].Path != name+"/terraform.tfstate" {
			t.Errorf("%s state: %q", name, r.Errors)
		}
	}
	write(t, dir, "good/main.tf", source(t, "loop"))

	r := runJSON(t, dir, 0, "--rekey")
	for _, f := range r.Findings {
		if (f.Fix == "none") == (f.Path == "good/main.tf") {
			t.Errorf("%s: the fix is %s", f.Path, f.Fix)
		}
	}
	if len(r.Findings) < 8 { // cyclic locals need not be taken for a list
		t.Errorf("some blocks have no finding: %v", r.Findings)
	}
}
