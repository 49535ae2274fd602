package funcs

// Mark is a cty mark that records what a value has to do with secrets.
type Mark string

const (
	// Sensitive is the engine's sensitive mark.
	Sensitive Mark = "sensitive"
	// Disclosed replaces Sensitive in nonsensitive(). It changes no result,
	// and lets a caller refuse to turn a former secret into a key.
	Disclosed Mark = "disclosed"
)

// OutOfSight marks an unknown value that the engine could compute and we cannot, and says why.
// It is no error, because try() would swallow one and pick a fallback that the engine does not.
type OutOfSight string
