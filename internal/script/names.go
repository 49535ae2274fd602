package script

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
)

const maxName = 40

var (
	fileName  = regexp.MustCompile(`^moves-[a-z0-9_-]+\.sh$`)
	notInName = regexp.MustCompile(`[^a-z0-9_]+`)
	// filler is the words in the name of an environment that say nothing of which one it is.
	filler = regexp.MustCompile(`^workspace |\.auto\.tfvars(\.json)?|\.tfvars(\.json)?|/terragrunt(\.stack)?\.hcl|/terraform\.tfvars(\.json)?`)
)

// Name is a short word for an environment: dev for env/dev.tfvars, for the workspace dev, and for
// live/dev/terragrunt.hcl.
func Name(environment, workspace string) string {
	name := workspace
	if name == "" || name == "default" {
		_, files, _ := strings.Cut(environment, " with ")
		name = path.Base(filler.ReplaceAllString(cmp.Or(files, environment), ""))
	}
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	if name = strings.Trim(name[:min(len(name), maxName)], "-"); name == "" || name == "terraform" || name == "defaults" {
		return "default"
	}
	return name
}

// FileName is the nth choice for the file of a name, from 1 on.
func FileName(name string, n int) string {
	if n == 1 {
		return "moves-" + name + ".sh"
	}
	return fmt.Sprintf("moves-%s-%d.sh", name, n)
}

// IsFileName reports whether FileName can give a name. Only Read tells whether the file is ours.
func IsFileName(name string) bool { return fileName.MatchString(name) }
