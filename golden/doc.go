// Package golden tests the whole command: against the cases in cases/, against a real engine, and
// on generated configurations. It also holds the benchmarks.
//
// A case is a txtar archive. Its comment is HCL, in which everything is optional:
//
//	args           = ["--rekey"]     # {state} stands for the first deployment's state file
//	windows        = true            # the files are saved with a byte order mark and CRLF
//	original_fails = "Invalid index" # the error of a first plan before the rewrite
//	adds_triggers  = true            # the plan may create resources that the rewrite declared
//	incomplete     = true            # a file cannot be read, so the exit code is 2
//	providers      = ["cloudinit"]   # taken from the plugin directory in TF_FIXKEYS_PLUGINS
//	terraform_only = true            # OpenTofu rejects the original, so TestEngine skips it there
//	links          = { b = "../a" }  # symlinks to add to the files, each with its target
//	git            = true            # the earlier version is the last commit of a repository
//	added          = ["b/main.tf"]   # files that the earlier version does not have
//	default_severity = true          # the findings are as a user sees them, with no --min-severity note
//
//	deployment {                     # applied before the rewrite, and planned after it
//	  root      = "live/a"
//	  flags     = ["-var-file=a.tfvars"]
//	  bootstrap = ["-target=a.b"]    # flags of a first apply, for an original that fails
//	  addresses = ["a.b[\"web\"]"]   # what the plan must move or create
//	  changes   = ["delete a.b[*]"]  # what else it must do: a pattern for each change, with * for any text
//	  unseen    = true               # it gets no moves: its plan may fail or update, but not destroy
//	  stops     = "cannot be"        # the error that the plan of an unseen one must give
//	  script    = "moves-a.sh --trust" # in its root: the plan must stop before it runs, and a second run do nothing
//	}
//
//	probe {                          # a plan of the first deployment that must work afterwards
//	  flags       = ["-refresh-only"]
//	  failed_with = "Invalid index"  # its error before the rewrite
//	  replaces    = []               # all that it destroys, once the migration is applied
//	}
//
// A result that is protected is applied and given to --finish before any probe, and what --finish
// leaves must be what --no-protect writes.
//
// Files under deployed/ make an earlier version, for the rule missing-move: they are laid over the
// others, and those in added are left out. A file that is only under deployed/ has since been deleted.
// The engine applies the earlier version, and the command sees the present one. The plan is then
// judged even if nothing was written, so the changes of a refused case are the harm that it warns of.
//
// A root with a .terraform/modules/modules.json among the files counts as initialised. The manifest
// must then list its local calls too. Nothing under .terraform is committed.
//
// Its files are the configuration, except those under deployed/ and want/. "make golden" writes the
// latter: the findings, their reason codes, the diff and, for a case that reads state, a state to use
// where there is no engine.
package golden
