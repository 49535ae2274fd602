package deploy

import "tf-fixkeys/internal/config"

// IsSampleCall reports whether a module call is in an example or a test of the module that it calls.
func IsSampleCall(call *config.Block) bool { return isSample(call.Module.Dir, call.CalleeDir()) }
