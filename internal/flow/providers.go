package flow

import (
	"slices"
	"strings"
)

// planned lists attributes that are in the plan though the configuration leaves them out: they are
// null or have a default, or the provider works them out. A key is a resource type, a provider,
// or "" for every provider.
var planned = map[string][]string{
	"":                       {"tags", "labels", "description", "enabled", "triggers", "keepers", "timeouts"},
	"aws":                    {"region", "tags_all"},
	"google":                 {"project", "region", "zone", "effective_labels", "terraform_labels"},
	"google_service_account": {"email", "member"},
}

func plannedByProvider(resourceType, attr string) bool {
	provider, _, _ := strings.Cut(resourceType, "_")
	return slices.Contains(planned[""], attr) || slices.Contains(planned[provider], attr) || slices.Contains(planned[resourceType], attr)
}

// guessKind tells from its name whether an attribute is one string or a list of them.
func guessKind(attr string) kind {
	switch attr[strings.LastIndex(attr, "_")+1:] {
	case "id", "arn", "name":
		return scalar
	case "ids", "arns", "names", "addresses", "servers", "ips":
		return list
	}
	return unsure
}
