package config

import (
	"cmp"
	"slices"
	"strings"
)

// Dialect is the engine whose choice of files is followed.
type Dialect int

// The dialects.
const (
	Terraform Dialect = iota // reads .tf and .tf.json
	OpenTofu                 // also reads .tofu and .tofu.json, which shadow the file of their name
)

func (d Dialect) String() string { return [...]string{"Terraform", "OpenTofu"}[d] }

// splitName cuts a configuration file's name before its extension.
func splitName(name string) (stem, ext string, ok bool) {
	for _, ext := range []string{".tf", ".tofu", ".tf.json", ".tofu.json"} {
		if stem, ok := strings.CutSuffix(name, ext); ok && !strings.HasPrefix(name, ".") {
			return stem, ext, true
		}
	}
	return "", "", false
}

// IsConfigFile reports whether either engine loads a file of this name.
func IsConfigFile(name string) bool {
	_, _, ok := splitName(name)
	return ok
}

func isOverride(name string) bool {
	stem, _, _ := splitName(name)
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// reads reports whether the dialect loads name, in a directory that holds all.
func (d Dialect) reads(name string, all []string) bool {
	stem, ext, _ := splitName(name)
	if strings.HasPrefix(ext, ".tofu") {
		return d == OpenTofu
	}
	return d == Terraform || !slices.Contains(all, stem+strings.Replace(ext, ".tf", ".tofu", 1))
}

// loadOrder sorts names as the engines apply them: override files last.
func loadOrder(a, b string) int {
	switch {
	case isOverride(a) == isOverride(b):
		return cmp.Compare(a, b)
	case isOverride(a):
		return 1
	}
	return -1
}
