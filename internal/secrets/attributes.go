package secrets

import (
	"regexp"
	"slices"
)

// sensitiveAttributes has, for a type of resource or data source, those that its provider marks as sensitive.
var sensitiveAttributes = map[string][]string{
	"aws_iam_access_key":                   {"secret", "ses_smtp_password_v4"},
	"aws_kms_secrets":                      {"plaintext"},
	"aws_secretsmanager_secret_version":    {"secret_binary", "secret_string"},
	"aws_ssm_parameter":                    {"value"},
	"aws_ssm_parameters_by_path":           {"values"},
	"azurerm_key_vault_secret":             {"value"},
	"google_secret_manager_secret_version": {"secret_data"},
	"kubernetes_secret":                    {"data"},
	"kubernetes_secret_v1":                 {"data"},
	"local_sensitive_file":                 {"content", "content_base64"},
	"random_password":                      {"bcrypt_hash", "result"},
	"sops_file":                            {"data", "raw"},
	"tfe_outputs":                          {"values"},
	"tls_private_key":                      {"private_key_openssh", "private_key_pem", "private_key_pem_pkcs8"},
	"vault_generic_secret":                 {"data", "data_json"},
	"vault_kv_secret":                      {"data", "data_json"},
	"vault_kv_secret_v2":                   {"data", "data_json"},
}

// IsSensitiveAttribute knows the commonest attributes that a provider's schema marks as sensitive.
func IsSensitiveAttribute(resourceType, attribute string) bool {
	return slices.Contains(sensitiveAttributes[resourceType], attribute)
}

var (
	codes       = regexp.MustCompile(`(?i)(^|[\W_])(pin|otp|auth|authorization|bearer|jwt|pat|sas|cookie|signature|mnemonic|ssn|iban|cvv)s?\W*$`)
	contents    = regexp.MustCompile(`(?i)(^|_)(value|key|phrase|code|hash|salt|seed|cert|pem|content|data|url|uri|secret_id)s?$`)
	plurals     = regexp.MustCompile(`(?i)(password|passphrase|secret|token|api_?key)s$`)
	identifiers = regexp.MustCompile(`(?i)(name|(^|_)(account|alias|database|domain|email|env|environment|group|host|label|login|role|slug|team|user))s?$`)
)

// IsSecretField is wider than EndsName: it also takes pin, jwt, ssn and the like.
func IsSecretField(name string) bool { return EndsName(name) || codes.MatchString(name) }

// MayHoldSecret is wider than InName. It is for an attribute of a value that is known to be sensitive.
func MayHoldSecret(attribute string) bool {
	return InName(attribute) || codes.MatchString(attribute) || contents.MatchString(attribute)
}

// HoldsOnlySecrets recognises a map such as passwords, in which passwords.admin_user is no name.
func HoldsOnlySecrets(name string) bool { return plurals.MatchString(name) }

// Identifies is wider than HoldsNames: it also takes username, email, host and the like.
func Identifies(attribute string) bool {
	return HoldsNames(attribute) || identifiers.MatchString(attribute)
}
