package config

import "testing"

func TestSourceIsRecordedAs(t *testing.T) {
	for _, c := range []struct {
		call, recorded string
		want           bool
	}{
		{"acme/vpc/aws", "registry.terraform.io/acme/vpc/aws", true},
		{"acme/vpc/aws", "registry.opentofu.org/acme/vpc/aws", true},
		{"acme/vpc/aws", "acme/vpc/aws", true},
		{"acme/vpc/aws//nat", "registry.terraform.io/acme/vpc/aws//nat", true},
		{"Reg.Example.com/acme/vpc/aws//a/b/", "reg.example.com/acme/vpc/aws//a/b", true},
		{"acme/vpc/aws", "reg.example.com/acme/vpc/aws", false},
		{"acme/vpc/aws", "registry.terraform.io/acme/vpc/aws//nat", false},
		{"acme/vpc/aws", "registry.terraform.io/acme/vpc/google", false},
		{"registry.terraform.io/acme/vpc/aws", "registry.opentofu.org/acme/vpc/aws", false},

		{"github.com/acme/vpc", "git::https://github.com/acme/vpc.git", true},
		{"git::github.com/acme/vpc?ref=v1", "git::https://github.com/acme/vpc.git?ref=v1", true},
		{"github.com/acme/vpc/nat", "git::https://github.com/acme/vpc.git//nat", true},
		{"github.com/acme/vpc.git//nat?ref=fix/x", "git::https://github.com/acme/vpc.git//nat?ref=fix/x", true},
		{"bitbucket.org/acme/vpc", "git::https://bitbucket.org/acme/vpc.git", true},
		{"git@github.com:acme/vpc.git//nat?ref=fix/x&depth=1", "git::ssh://git@github.com/acme/vpc.git//nat?depth=1&ref=fix%2Fx", true},
		{"git::git@github.com:acme/vpc?ref=v1", "git::ssh://git@github.com/acme/vpc?ref=v1", true},
		{"git::/srv/vpc", "git::file:///srv/vpc", true},
		{"git::file:///srv/vpc//a/./b/?ref=v1", "git::file:///srv/vpc//a/b?ref=v1", true},
		{"github.com/acme/vpc?ref=v2", "git::https://github.com/acme/vpc.git?ref=v1", false},
		{"github.com/acme/vpc", "git::https://github.com/acme/vpc.git?ref=v1", false},
		{"github.com/acme/vpc", "git::https://github.com/acme/vpc2.git", false},
		{"git::https://example.com/vpc.git//a", "git::https://example.com/vpc.git//b", false},
		{"git::https://example.com/vpc?ref=a;b", "git::https://example.com/vpc?ref=a;c", false},
		{"hg::https://example.com/vpc", "git::https://example.com/vpc", false},

		{"https://example.com/vpc.zip", "https://example.com/vpc.zip", true},
		{"s3::https://s3.amazonaws.com/acme/vpc.zip", "s3::https://s3.amazonaws.com/acme/vpc.zip", true},
		{"acme.s3-eu-west-1.amazonaws.com/vpc.zip", "s3::https://s3-eu-west-1.amazonaws.com/acme/vpc.zip", true},
		{"www.googleapis.com/storage/v1/acme/vpc.zip", "gcs::https://www.googleapis.com/storage/v1/acme/vpc.zip", true},
	} {
		if got := parseRemoteSource(c.call).isRecordedAs(parseRemoteSource(c.recorded)); got != c.want {
			t.Errorf("%s is recorded as %s: %v, want %v", c.call, c.recorded, got, c.want)
		}
	}
}
