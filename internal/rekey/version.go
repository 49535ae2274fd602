package rekey

import (
	"fmt"
	"regexp"

	"github.com/hashicorp/go-version"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
)

var versionNumber = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// CheckVersion refuses if the required_version of any of some modules rules out Terraform 1.minor and later. If one merely
// admits older engines, it returns a caution.
func CheckVersion(own *config.Module, modules []*config.Module, minor int, feature string) (caution string, refusal *reason.Reason) {
	needed := version.Must(version.NewVersion(fmt.Sprintf("1.%d.0", minor)))
	for _, m := range modules {
		for _, b := range m.OfType("terraform") {
			required := b.Attr("required_version")
			if required == nil {
				continue
			}
			text, _ := required.Root().StringLiteral()
			older, newer := admits(text, needed)
			where := fmt.Sprintf("required_version %q in %s", text, own.Relative(b.File.Path))
			if older && !newer {
				return "", reason.New(reason.EngineTooOld, "%s rules out Terraform 1.%d", where, minor).
					With("that is the version which %s", feature).
					Then("change required_version to allow 1.%d or later, then run tf-fixkeys again", minor)
			}
			if older && caution == "" {
				caution = fmt.Sprintf("%s allows versions older than 1.%d, which %s", where, minor, feature)
			}
		}
	}
	return caution, nil
}

// admits reports whether a constraint allows a version before needed, and one from needed on. Its
// answer can change only at a version that it names, so each of those and the next patch are tried.
func admits(constraint string, needed *version.Version) (older, newer bool) {
	allowed, err := version.NewConstraint(constraint)
	if err != nil {
		return false, false
	}
	for _, text := range append(versionNumber.FindAllString(constraint, -1), "0.12.0", needed.String()) {
		named, err := version.NewVersion(text)
		if err != nil {
			continue
		}
		parts := named.Segments()
		for patch := parts[2]; patch <= parts[2]+1; patch++ {
			if v, err := version.NewVersion(fmt.Sprintf("%d.%d.%d", parts[0], parts[1], patch)); err == nil && allowed.Check(v) {
				older, newer = older || v.LessThan(needed), newer || !v.LessThan(needed)
			}
		}
	}
	return older, newer
}
