package deploy

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

var (
	gitSource = regexp.MustCompile(`^(?:git::|git@|(?:ssh|git)://|(?:github\.com|gitlab\.com|bitbucket\.org)/)|\.git(?://|\?|$)|[?&]ref=`)
	// On these hosts a single slash also starts the directory: github.com/org/repo/modules/users.
	shorthand = regexp.MustCompile(`^((?:github\.com|bitbucket\.org)/[^/]+/[^/]+)/+(.*)`)
	urlHost   = regexp.MustCompile(`^(?:[a-z+]+://[^/]*/|[^/]{2,}:|(?:github\.com|gitlab\.com|bitbucket\.org)/)`)
	remoteURL = regexp.MustCompile(`^\s*(?:push)?url\s*=\s*"?([^"\s]+)`)
)

// ownDirectory finds the directory of the repository at top that a git source names, at whatever
// ref. The source is written in a file of dir, and names the repository by a path or by a remote:
//
//	git::../..//modules/users?ref=v1
//	git@github.com:org/infra.git//modules/users?ref=v1
//
// It is false for any other source, also for a plain local path. The directory need not exist.
func ownDirectory(top, dir, source string) (string, bool) {
	if !gitSource.MatchString(source) {
		return "", false
	}
	repository, subdir := splitGitSource(source)
	if urlHost.MatchString(repository) {
		isSame := func(remote string) bool { return repositoryName(remote) == repositoryName(repository) }
		return filepath.Join(top, subdir), slices.ContainsFunc(remotes(top), isSame)
	}
	local := config.Absolute(dir, repository)
	if resolved, err := filepath.EvalSymlinks(local); err == nil {
		local = resolved
	}
	return filepath.Join(top, subdir), local == top || local == filepath.Join(top, ".git") || slices.Contains(remotes(top), local)
}

func splitGitSource(source string) (repository, subdir string) {
	source, _, _ = strings.Cut(source, "?")
	source = strings.TrimPrefix(strings.TrimPrefix(source, "git::"), "file://")
	if parts := shorthand.FindStringSubmatch(source); parts != nil {
		return parts[1], parts[2]
	}
	host := urlHost.FindString(source)
	repository, subdir, _ = strings.Cut(source[len(host):], "//")
	return host + repository, subdir
}

// repositoryName is the owner and name in a URL. The host is left out, since one repository goes
// by several: an alias in ssh's configuration, a mirror, or one host for ssh and one for https.
func repositoryName(url string) string {
	name := strings.Trim(strings.ToLower(urlHost.ReplaceAllString(url, "")), "/")
	name = strings.Replace(strings.TrimSuffix(name, ".git"), "/_git/", "/", 1) // Azure's https form
	return path.Join(path.Base(path.Dir(name)), path.Base(name))
}

// remotes lists the URLs of a repository's remotes. It does not ask git, which may be missing or
// distrust the checkout.
func remotes(top string) (urls []string) {
	gitDir := filepath.Join(top, ".git")
	// In a linked work tree or a submodule, these two files lead to the real directory.
	if link, err := config.ReadFile(gitDir); err == nil {
		gitDir = config.Absolute(top, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	}
	if link, err := config.ReadFile(filepath.Join(gitDir, "commondir")); err == nil {
		gitDir = config.Absolute(gitDir, strings.TrimSpace(string(link)))
	}
	src, _ := config.ReadFile(filepath.Join(gitDir, "config")) // no repository, so no remotes
	inRemote := false
	for line := range strings.Lines(string(src)) {
		if section, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			inRemote = strings.HasPrefix(section, "remote")
		} else if found := remoteURL.FindStringSubmatch(line); found != nil && inRemote {
			urls = append(urls, found[1])
		}
	}
	return urls
}
