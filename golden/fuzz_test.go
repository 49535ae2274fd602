package golden

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/cmd"
	"tf-fixkeys/internal/config"
)

// FuzzRewrite checks that no file makes the command panic, and that it writes only what parses.
func FuzzRewrite(f *testing.F) {
	for _, c := range loadCases(f) {
		f.Add(c.files["main.tf"], c.files["terraform.tfvars"])
	}
	f.Fuzz(func(t *testing.T, main, tfvars string) {
		// A module call could lead out of the temporary directory.
		if strings.Contains(main, "..") && strings.Contains(main, "source") {
			t.Skip()
		}
		before := tree{"main.tf": main, "terraform.tfvars": tfvars}
		dir := before.write(filepath.Join(t.TempDir(), "tree"))
		var log strings.Builder
		code := cmd.Main(t.Context(), []string{"--rekey", "--unsafe", dir}, strings.NewReader(""), io.Discard, &log)
		if code != 0 && code != 2 || strings.Contains(log.String(), "runtime error") {
			t.Fatalf("exit %d:\n%s", code, &log)
		}
		for name, text := range readTree(dir) {
			if text == before[name] {
				continue
			}
			if err := config.CheckLimits([]byte(text)); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if _, diags := hclsyntax.ParseConfig([]byte(text), name, hcl.InitialPos); diags.HasErrors() {
				t.Fatalf("%v in\n%s", diags, text)
			}
		}
	})
}
