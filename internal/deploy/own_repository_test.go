package deploy

import (
	"path/filepath"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
)

func TestOwnDirectory(t *testing.T) {
	dir := configtest.Write(t, `-- main/.git/config --
[remote "origin"]
	url = git@github.com:Org/infra.git
[remote "azure"]
	url = git@ssh.dev.azure.com:v3/org/project/repo
[submodule "lib"]
	url = https://github.com/org/lib.git
-- main/.git/worktrees/linked/commondir --
../..
-- linked/.git --
gitdir: ../main/.git/worktrees/linked
`)
	for _, top := range []string{filepath.Join(dir, "main"), filepath.Join(dir, "linked")} {
		for source, want := range map[string]string{
			"git::../..//modules/m?ref=v1":                           "modules/m",
			"git::file://" + filepath.ToSlash(top) + "//m":           "m",
			"git@github.com:org/infra.git//m?ref=v1":                 "m",
			"git::https://github.com/org/infra//m?depth=1&ref=v1":    "m",
			"git::ssh://git@work-alias:22/org/infra.git?ref=v1":      ".",
			"github.com/org/infra/modules/m":                         "modules/m",
			"github.com/org/infra//modules/m?ref=v1":                 "modules/m",
			"git::https://dev.azure.com/org/project/_git/repo//m":    "m",
			"git::https://github.com/org/lib.git//m":                 "",
			"git::https://github.com/other/infra.git//m":             "",
			"git::../../../elsewhere//m":                             "",
			"../..//modules/m":                                       "",
			"tfr:///org/infra/aws?version=1.0.0":                     "",
			"https://example.com/org/infra.zip//m?archive=zip&x=ref": "",
		} {
			got := ""
			if found, ok := ownDirectory(top, filepath.Join(top, "live", "prod"), source); ok {
				got = config.Relative(top, found)
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", source, got, want)
			}
		}
	}
}
