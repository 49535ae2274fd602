package deploy

import "slices"

// backends finds the backend settings, each of which stands for a state, that no environment is named after.
func (r rootFiles) backends() (signs Signs) {
	for _, file := range r.backendFiles() {
		if !slices.ContainsFunc(r.environments, func(e Environment) bool { return r.goesWith(e, file.path, file.words) }) {
			signs = append(signs, r.sign(file.path, "configures a backend, and no tfvars file is named after it"))
		}
	}
	return signs
}

// goesWith reports whether an environment has the words that set a backend file apart, and no other stage.
func (r rootFiles) goesWith(e Environment, backend string, own []string) bool {
	name := r.root.Relative(r.root.Dir) + "/" + e.Inputs.Workspace
	for _, path := range e.VarFiles {
		name += "/" + r.root.Relative(path)
	}
	if e.Optional && len(e.Inputs.Vars) == 0 {
		return false // the root with only its defaults, beside files that give its real environments
	}
	words := wordsOf(name)
	lacks := func(word string) bool {
		return !slices.Contains(words, word) && (stages[word] == "" || stages[word] != stageOf(name))
	}
	return !slices.ContainsFunc(own, lacks) && !inOtherStages(name, r.root.Relative(backend))
}
