package config

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// remoteSource is the source of a remote module, in the form that init records.
type remoteSource struct {
	isRegistry bool
	host       string // of a registry; "" if the source names none
	address    string // namespace/name/system, or a URL with its getter, as in git::https://…
	subdir     string
	query      string // with sorted arguments
}

const (
	terraformRegistry = "registry.terraform.io"
	tofuRegistry      = "registry.opentofu.org"
)

var (
	registryAddress = regexp.MustCompile(`^(?:([^/@]+\.[^/@]+)/)?([\w-]+/[\w-]+/[0-9a-z]+)$`)
	forcedGetter    = regexp.MustCompile(`^([A-Za-z0-9]+::)(.+)$`)
	hostedGit       = regexp.MustCompile(`^((?:github\.com|bitbucket\.org)/[^/]+/[^/]+?)(?:\.git)?(?:/(.*))?$`)
)

// shorthands are the other addresses that init turns into a URL, each with the getter that it implies.
var shorthands = []struct {
	pattern     *regexp.Regexp
	getter, url string
}{
	{regexp.MustCompile(`^git@([^:/]+):/?(.+)$`), "git::", "ssh://git@$1/$2"},
	{regexp.MustCompile(`^(www\.googleapis\.com/storage/.+)$`), "gcs::", "https://$1"},
	{regexp.MustCompile(`^([^./:]+\.amazonaws\.com/.+)$`), "s3::", "https://$1"},
	{regexp.MustCompile(`^([^./:]+)\.([^./]+\.amazonaws\.com)/(.+)$`), "s3::", "https://$2/$1/$3"},
	{regexp.MustCompile(`^([^./:]+)\.(s3\.[^./]+\.amazonaws\.com)/(.+)$`), "s3::", "https://$2/$1/$3"},
	{regexp.MustCompile(`^(/.*)$`), "", "file://$1"},
}

// parseRemoteSource takes a source as a call or as the manifest spells it.
func parseRemoteSource(text string) remoteSource {
	text, query, _ := strings.Cut(text, "?")
	if values, err := url.ParseQuery(query); err == nil {
		query = values.Encode()
	}
	address, subdir := cutSubdir(text)
	if found := registryAddress.FindStringSubmatch(address); found != nil && !hostedGit.MatchString(address) {
		return remoteSource{isRegistry: true, host: strings.ToLower(found[1]), address: found[2], subdir: path.Join(".", subdir), query: query}
	}
	address, below := expandShorthand(address)
	return remoteSource{address: address, subdir: path.Join(".", below, subdir), query: query}
}

// cutSubdir cuts at the first // that does not follow a scheme.
func cutSubdir(text string) (address, subdir string) {
	start := 0
	if at := strings.Index(text, "://"); at >= 0 {
		start = at + len("://")
	}
	address, subdir, _ = strings.Cut(text[start:], "//")
	return text[:start] + address, subdir
}

// expandShorthand turns github.com/acme/vpc/modules/nat into git::https://github.com/acme/vpc.git and
// modules/nat. An address that is no shorthand stays as it is.
func expandShorthand(address string) (expanded, subdir string) {
	getter := ""
	if found := forcedGetter.FindStringSubmatch(address); found != nil {
		getter, address = found[1], found[2]
	}
	if found := hostedGit.FindStringSubmatch(address); found != nil {
		return cmp.Or(getter, "git::") + "https://" + found[1] + ".git", found[2]
	}
	for _, s := range shorthands {
		if s.pattern.MatchString(address) {
			return cmp.Or(getter, s.getter) + s.pattern.ReplaceAllString(address, s.url), ""
		}
	}
	return getter + address, ""
}

// isRecordedAs reports whether init, by either engine, records a call's source as recorded.
func (s remoteSource) isRecordedAs(recorded remoteSource) bool {
	if s.host == "" && slices.Contains([]string{terraformRegistry, tofuRegistry}, recorded.host) {
		s.host = recorded.host
	}
	return s == recorded
}
