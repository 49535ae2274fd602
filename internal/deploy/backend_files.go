package deploy

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

// backendFile is a file for -backend-config, with the words in its path that set it apart from the root's others.
type backendFile struct {
	path  string
	words []string
}

// backendFiles lists those that may be meant for the root.
func (r rootFiles) backendFiles() (found []backendFile) {
	if _, declared := backendBlock(r.root); !declared || len(r.Units(r.root.Dir)) > 0 {
		return nil
	}
	files := slices.DeleteFunc(slices.Clone(r.loose().backends), func(path string) bool { return !r.mayBeOwn(path) || r.isAnothers(path) })
	for _, path := range files {
		// What all the files have in their paths tells none of them apart.
		own := slices.DeleteFunc(wordsOf(r.root.Relative(path)), func(word string) bool {
			return !slices.ContainsFunc(files, func(other string) bool { return !slices.Contains(wordsOf(r.root.Relative(other)), word) })
		})
		// If it is the only one of its stage, the stage is enough: dev-eu.tfbackend goes with dev.tfvars.
		stage := stageOf(r.root.Relative(path))
		if stage != "" && !slices.ContainsFunc(files, func(other string) bool { return other != path && stageOf(r.root.Relative(other)) == stage }) {
			own = slices.DeleteFunc(own, func(word string) bool { return stages[word] == "" })
		}
		found = append(found, backendFile{path, own})
	}
	return found
}

// pairBackends gives each environment with tfvars files, and no backend settings, the one backend file of its name.
func (f *Finder) pairBackends(root *config.Module, environments []Environment) {
	if !slices.ContainsFunc(environments, func(e Environment) bool { return e.VarFiles != nil }) {
		return
	}
	r := rootFiles{Finder: f, root: root, environments: environments}
	files := r.backendFiles()
	for i, e := range environments {
		own := slices.DeleteFunc(slices.Clone(files), func(b backendFile) bool { return !r.isNamedFor(e, b) })
		if len(own) == 1 && e.BackendConfig == nil && e.VarFiles != nil {
			environments[i].BackendConfig = []string{own[0].path}
		}
	}
}

// isNamedFor is false for a lone backend.hcl, which goes with every environment and is no one's own.
func (r rootFiles) isNamedFor(e Environment, b backendFile) bool {
	sharesStem := func(path string) bool {
		name, _ := stem(path)
		return slices.Contains(wordsOf(config.Relative(r.root.Dir, b.path)), strings.ToLower(name))
	}
	return r.goesWith(e, b.path, b.words) && (len(b.words) > 0 || slices.ContainsFunc(e.VarFiles, sharesStem))
}

// absoluteBackendConfig makes the files among the arguments of -backend-config absolute. The others are KEY=VALUE.
func absoluteBackendConfig(dir string, arguments []string) (all []string) {
	for _, argument := range arguments {
		if !strings.Contains(argument, "=") {
			argument = config.Absolute(dir, argument)
		}
		all = append(all, argument)
	}
	return all
}
