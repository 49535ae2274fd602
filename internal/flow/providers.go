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
	"aws":                    {"region"},
	"google":                 {"project", "region", "zone", "effective_labels", "terraform_labels"},
	"google_service_account": {"email", "member"},
}

func plannedByProvider(resourceType, attr string) bool {
	provider, _, _ := strings.Cut(resourceType, "_")
	return slices.Contains(planned[""], attr) || slices.Contains(planned[provider], attr) || slices.Contains(planned[resourceType], attr)
}

// The names of attributes that a provider makes up. Any other that the configuration leaves out may have
// a default, or be null: kms_key_id and role_arn usually are.
var (
	generatedNames = strings.Fields("id ids arn name result hex dec b64_url b64_std email number guid uuid uid etag generation " +
		"secret ip_address address public_ip private_ip public_dns private_dns dns_name name_servers latest_version " +
		"principal_id client_id object_id application_id unique_id owner_id hosted_zone_id allocation_id association_id version_id " +
		"invoke_arn execution_arn qualified_arn stream_arn arn_suffix writer_identity " +
		"zone_id node_id resource_id root_resource_id main_route_table_id network_interface_id network_interface_ids " +
		"private_ip_address private_ip_addresses ipv4_address bucket_domain_name dkim_tokens")
	generatedEndings = strings.Fields("_link _endpoint _endpoints _fqdn _hostname _fingerprint _thumbprint _ips _at _timestamp " +
		"_pem _openssh _connection_string _access_key _regional_domain_name _default_route_table_id")
	generatedWords = strings.Fields("url uri endpoint endpoints fqdn hostname fingerprint")
)

// isGenerated tells from its name whether a resource gets an attribute only when it is created.
func isGenerated(resourceType, attr string) bool {
	if slices.Contains(generatedNames, attr) || slices.Contains(generatedWords, attr) ||
		slices.ContainsFunc(generatedEndings, func(ending string) bool { return strings.HasSuffix(attr, ending) }) {
		return true
	}
	cut := strings.LastIndex(attr, "_")
	if cut < 0 || !slices.Contains([]string{"id", "arn", "url", "uri"}, attr[cut+1:]) {
		return false
	}
	// It names the resource itself, as key_id of aws_kms_key does, or what comes with it, as default_route_table_id does.
	// A default_redirect_uri is a setting.
	comesWithIt := strings.HasPrefix(attr, "default_") && attr[cut+1:] == "id" || strings.HasPrefix(attr, "primary_")
	return strings.HasSuffix(resourceType, "_"+attr[:cut]) || comesWithIt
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
