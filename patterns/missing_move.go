package patterns

// MissingMove finds an object that has another address than in an earlier version, and no moved block.
const MissingMove Rule = "missing-move"

// It compares whole roots, so it finds nothing in one module. Package missing finds it and fixes it.
var missingMove = Definition{Name: MissingMove, Find: func(*Analysis) []Match { return nil }}
