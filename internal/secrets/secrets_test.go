package secrets

import (
	"strings"
	"testing"
)

func TestRecognises(t *testing.T) {
	for _, c := range []struct {
		name    string
		test    func(string) bool
		yes, no string
	}{
		{"InName", InName, "u.password u.API_KEY u.private_key token u.pass ${u.db_pw}:x u.dbPass", "u.bypass pass.pool webhook.event u.name u.secret_name u.access_key_id"},
		{"EndsName", EndsName, "db_password var.passwords sort(var.api_keys) local.token_list var.slack_webhooks secret_string", "var.passes var.private_subnets var.secret_names"},
		{"InText", InText, "postgres://app:pw@db Server=db;Pwd=x https://a/b?sig=x https://a/b?k=1 https://hooks.a/b/c https://a/aB1cD2eF3gH ghp_0123456789", "https://host:8080/a@b git@host:repo https://a/b/c"},
		{"IsKeyMaterial", IsKeyMaterial, "aB1cD2eF3gH 0123456789abcdef0123", "Environment app123456789 CostCentre1"},
	} {
		for text := range strings.FieldsSeq(c.yes + " " + c.no) {
			if want := strings.Contains(" "+c.yes+" ", " "+text+" "); c.test(text) != want {
				t.Errorf("%s(%s) is %t", c.name, text, !want)
			}
		}
	}
}
