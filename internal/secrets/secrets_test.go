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
		{"InName", InName, "u.password u.API_KEY u.private_key token", "u.name u.secret_name u.access_key_id"},
		{"EndsName", EndsName, "db_password var.passwords sort(var.api_keys) local.token_list", "var.private_subnets var.secret_names"},
		{"InText", InText, "postgres://app:pw@db Server=db;Pwd=x https://a/b?sig=x", "https://host:8080/a@b git@host:repo"},
	} {
		for text := range strings.FieldsSeq(c.yes + " " + c.no) {
			if want := strings.Contains(" "+c.yes+" ", " "+text+" "); c.test(text) != want {
				t.Errorf("%s(%s) is %t", c.name, text, !want)
			}
		}
	}
}
