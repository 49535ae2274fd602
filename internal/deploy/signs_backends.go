package deploy

import "slices"

// backends finds the backend settings, each of which stands for a state, that no environment is named after.
func (r rootFiles) backends() (signs Signs) {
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
		if !slices.ContainsFunc(r.environments, func(e Environment) bool { return r.goesWith(e, path, own) }) {
			signs = append(signs, r.sign(path, "is the backend of an environment whose values are in no file of that name"))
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
