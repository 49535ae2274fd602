// Package rekey is the one mechanism that changes instance keys. A rule supplies candidates for
// the new key; this package pairs old keys with new in every environment, follows the keys to
// everything that inherits or observes them, and writes the moves.
package rekey

import (
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/env"
)

// Options are the user's evidence and choices.
type Options struct {
	Environments *env.Finder
	// Update lets an edit update an object in place, where its old key would have replaced it.
	Update bool
	// NoState says that nothing is deployed, so no moves are needed.
	NoState bool
	// Key returns the identity that the user chose for a block, or "".
	Key func(*config.Block) string
	// Writable reports whether the run may change a module's directory.
	Writable func(dir string) bool
}
