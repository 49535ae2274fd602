package enginetest

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// Need skips a test unless some programs are on PATH, as Missing does.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			Missing(t, name)
		}
	}
}

// Mirror returns a file for TF_CLI_CONFIG_FILE with which init takes only one provider, from the
// directory in TF_FIXKEYS_PLUGINS. It is offered under the host that each engine assumes.
func Mirror(t testing.TB, provider string) string {
	t.Helper()
	plugins, _ := filepath.Abs(os.Getenv("TF_FIXKEYS_PLUGINS"))
	builds, _ := filepath.Glob(filepath.Join(plugins, "*", "hashicorp", provider, "*", "*"))
	if builds == nil {
		Missing(t, "TF_FIXKEYS_PLUGINS, a plugin directory with the provider "+provider)
	}
	mirror, path, build := t.TempDir(), filepath.Join(t.TempDir(), "mirror.tfrc"), builds[0]
	err := os.WriteFile(path, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror), 0o644)
	for _, host := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		version := filepath.Join(mirror, host, "hashicorp", provider, filepath.Base(filepath.Dir(build)))
		err = errors.Join(err, os.MkdirAll(version, 0o755), os.Symlink(build, filepath.Join(version, filepath.Base(build))))
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// Moto runs a mock of AWS until the test ends, with one S3 bucket. It returns the environment variables
// that send the aws provider and the S3 backend there, and nowhere else. It takes any free port, or
// the one in TF_FIXKEYS_MOTO_PORT.
func Moto(t testing.TB, bucket string) []string {
	t.Helper()
	Need(t, "moto_server")
	endpoint := startMoto(t)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, endpoint+"/"+bucket, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("creating the bucket: %s", response.Status)
	}
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// startMoto returns only once the server itself has said that it has the port.
func startMoto(t testing.TB) (endpoint string) {
	t.Helper()
	server := exec.Command("moto_server", "--host", "127.0.0.1", "--port", cmp.Or(os.Getenv("TF_FIXKEYS_MOTO_PORT"), "0"))
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	var said string
	for lines := bufio.NewScanner(log); lines.Scan(); said += lines.Text() + "\n" {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }() // it logs each request, and would stop on a full pipe
			return match[1]
		}
	}
	t.Fatalf("moto_server did not start:\n%s", said)
	return ""
}
