package edit

import "tf-fixkeys/internal/addrs"

// ScriptedMove is a move for terraform state mv.
type ScriptedMove struct {
	addrs.Move
	// Evidence tells the object from the one that another environment has at the same address.
	Evidence []Evidence
	// Rivals has the environments that move the same address elsewhere. It is true for one whose state
	// cannot be mistaken for this one's: by the evidence, or by its workspace, backend or unit.
	Rivals map[string]bool
	// Instances is how many the block has, or 0 if that is not known.
	Instances int
	// MayBeAbsent is an instance of a module call that is not known to hold any object.
	MayBeAbsent bool
}

// Evidence is a value somewhere in an attribute of an object, or of an object in a module call. It is no secret.
type Evidence struct{ Attribute, Value string }

// ScriptTarget is how a script reaches the state of one environment. Its paths are absolute.
type ScriptTarget struct {
	Name string // for the file, such as dev
	Home string // the directory of the file
	// Dir is where the engine runs. It is "" for a unit of a Terragrunt stack whose place is not known.
	Dir           string
	IsUnit        bool
	Workspace     string // "" for the selected one
	VarFiles      []string
	BackendConfig []string // files, and KEY=VALUE
	StatePath     string   // of a state that is this environment's alone, or ""
}
