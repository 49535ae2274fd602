package deploy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// proposeBlocks is the best guess at a root's environments. Where there is no doubt, it is those
// that the files show.
func (r rootSurvey) proposeBlocks() []proposedBlock {
	var environments []Environment
	for _, files := range r.layerFiles() {
		environments = append(environments, Environment{Root: r.root.Dir, VarFiles: files})
	}
	r.pairBackends(r.root, environments)
	var blocks []proposedBlock
	for _, e := range environments {
		blocks = append(blocks, r.blockOfFiles(e))
	}
	blocks = append(blocks, r.blocksOfBackends(blocks)...)
	if r.isBareDeployed(blocks) {
		bare := proposedBlock{name: defaultWorkspace}
		if r.bare.Inputs.State != nil {
			bare.workspaces = []string{defaultWorkspace}
		}
		blocks = slices.Insert(blocks, 0, bare)
	}
	return withDistinctNames(r.withWorkspaces(blocks))
}

// isBareDeployed reports whether the root with none of its extra files gets a block. Variable defaults
// are no sign of a deployment, but state and terraform.tfvars are.
func (r rootSurvey) isBareDeployed(others []proposedBlock) bool {
	lacksValue := func(name string) bool {
		_, isSet := r.bare.Inputs.Vars[name]
		variable := r.root.Block("var." + name)
		return !isSet && variable != nil && variable.Attr("default") == nil
	}
	mayBe := r.bareDoubts() != nil || r.extras == nil && r.strayFiles != nil
	isComplete := len(r.bare.Inputs.Vars) > 0 && !slices.ContainsFunc(r.needed, lacksValue)
	return r.bare.Inputs.State != nil || others != nil && mayBe && isComplete
}

// layerFiles guesses which tfvars files are passed together, and in which order.
func (r rootSurvey) layerFiles() (lists [][]string) {
	files := filesWhere(slices.Concat(r.extras, r.strayFiles), func(path string) bool { return len(r.sets(path)) > 0 })
	layered := r.layered().paths()
	// Files that the signs do not take for layers stay apart, as they are without settings.
	mayBeLayer := func(path string) bool { return r.strayFiles != nil || isShared(path) || slices.Contains(layered, path) }
	var bases []string
	for _, file := range files {
		if mayBeLayer(file) && slices.ContainsFunc(files, func(other string) bool { return r.liesUnder(file, other) }) {
			bases = append(bases, file)
			continue
		}
		i := slices.IndexFunc(lists, func(list []string) bool { return r.completes(file, list) })
		if i >= 0 && mayBeLayer(file) {
			lists[i] = append(lists[i], file)
		} else {
			lists = append(lists, []string{file})
		}
	}
	for i, list := range lists {
		lists[i] = append(filesWhere(bases, func(base string) bool { return r.liesUnder(base, list[0]) }), list...)
	}
	return lists
}

// liesUnder recognises a file that is passed before another: common.tfvars before dev.tfvars, or one
// that is named for no stage and sets only other variables.
func (r rootSurvey) liesUnder(base, file string) bool {
	a, b := r.fromRoot(base), r.fromRoot(file)
	if isShared(file) || inOtherStages(a, b) {
		return false
	}
	return isShared(base) || stageOf(a) == "" && stageOf(b) != "" && len(common(r.sets(base), r.sets(file))) == 0
}

// completes recognises prod/users.tfvars after prod/network.tfvars: one stage, and other variables.
func (r rootSurvey) completes(file string, list []string) bool {
	return !slices.ContainsFunc(list, func(other string) bool {
		return stageOf(r.fromRoot(file)) != stageOf(r.fromRoot(other)) || len(common(r.sets(file), r.sets(other))) > 0
	})
}

func (r rootSurvey) blockOfFiles(e Environment) proposedBlock {
	var block proposedBlock
	for _, file := range e.VarFiles {
		block.varFiles = append(block.varFiles, r.fromRoot(file))
	}
	for _, file := range e.BackendConfig {
		block.backendConfig = append(block.backendConfig, r.fromRoot(file))
	}
	block.name = environmentName(block.varFiles[len(block.varFiles)-1])
	for _, known := range r.environments {
		if known.VarFiles != nil && known.VarFiles[0] == e.VarFiles[len(e.VarFiles)-1] && known.Inputs.Workspace != "" {
			block.workspaces = []string{known.Inputs.Workspace}
		}
	}
	return block
}

// blocksOfBackends gives a block to each backend file that stands for a state, and that no block has.
func (r rootSurvey) blocksOfBackends(others []proposedBlock) (blocks []proposedBlock) {
	for _, sign := range r.backends() {
		file := r.fromRoot(sign.path)
		if !slices.ContainsFunc(others, func(b proposedBlock) bool { return slices.Contains(b.backendConfig, file) }) {
			blocks = append(blocks, proposedBlock{name: environmentName(file), backendConfig: []string{file}, lacksVarFiles: len(r.needed) > 0})
		}
	}
	return blocks
}

// withWorkspaces gives each block the workspace of its name, and adds one block for the other workspaces.
func (r rootSurvey) withWorkspaces(blocks []proposedBlock) []proposedBlock {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.localWorkspaces(), r.workspace.names))))
	var taken []string
	for i := range blocks {
		block := &blocks[i]
		if block.workspaces == nil && slices.Contains(names, block.name) {
			block.workspaces = []string{block.name}
		}
		block.lacksWorkspaces = block.workspaces == nil && r.workspace.isUsed
		taken = append(taken, block.workspaces...)
	}
	rest := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(taken, name) })
	if len(rest) == 0 && blocks != nil {
		return blocks
	}
	// Code often names only the workspaces that are special, such as prod.
	isPartial := len(rest) == 0 || len(common(rest, r.localWorkspaces())) < len(rest)
	return append(blocks, proposedBlock{name: "workspace", workspaces: rest, lacksWorkspaces: isPartial, lacksVarFiles: r.extras != nil})
}

// environmentName is dev for dev.tfvars, envs/dev/terraform.tfvars, dev.s3.tfbackend and backend-dev.conf.
func environmentName(file string) string {
	name := strings.TrimSuffix(path.Base(file), ".json")
	name = strings.TrimSuffix(name, path.Ext(name))
	if path.Ext(file) == ".tfbackend" {
		name, _, _ = strings.Cut(name, ".")
	}
	name = strings.Trim(strings.TrimSuffix(strings.TrimPrefix(name, "backend"), "backend"), "-_.")
	dir := path.Base(path.Dir(file))
	if dir != "." && dir != ".." && (name == "" || name == "terraform" || stageOf(name) == "" && stageOf(dir) != "") {
		return dir
	}
	return cmp.Or(name, defaultWorkspace)
}

// withDistinctNames names blocks after their whole path where the short names clash, and numbers them if those do.
func withDistinctNames(blocks []proposedBlock) []proposedBlock {
	uses, taken := map[string]int{}, map[string]bool{}
	for _, block := range blocks {
		uses[block.name]++
	}
	for i, block := range blocks {
		if files := slices.Concat(block.backendConfig, block.varFiles); uses[block.name] > 1 && len(files) > 0 {
			block.name = strings.TrimSuffix(strings.TrimLeft(files[len(files)-1], "./"), ".tfvars")
		}
		name := block.name
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d", block.name, n)
		}
		blocks[i].name, taken[name] = name, true
	}
	return blocks
}
