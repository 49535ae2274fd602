package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestCallersThatAreEasyToMiss(t *testing.T) {
	top := Resolve(t.TempDir())
	callee := filepath.Join(top, "m")
	call := func(source string) string { return "module \"m\" {\n  source = \"" + source + "\"\n}\n" }
	for dir, src := range map[string]string{
		"m":        "",
		"absolute": call(filepath.ToSlash(callee)),
		"large":    strings.Repeat("#\n", MaxFileSize/2-10) + call("../m"),
		"utf16":    "\xff\xfe" + strings.Join(strings.Split(call("../m"), ""), "\x00") + "\x00",
	} {
		if err := os.CopyFS(filepath.Join(top, dir), fstest.MapFS{"main.tf": {Data: []byte(src)}}); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{filepath.Join(top, "absolute"), filepath.Join(top, "large"), filepath.Join(top, "utf16")}
	if got := Index([]string{top}, 1).MayCall(callee); !slices.Equal(got, want) {
		t.Errorf("callers are %q, want %q", got, want)
	}
}

func TestCostlyLiteralsAreOverTheLimit(t *testing.T) {
	for src, want := range map[string]error{
		"1e9999":       nil,
		`"1e99999999"`: nil,
		"1e99999999":   errExponent,
		"1.5E-0010000": errExponent,
		"[" + strings.Repeat("1,", maxElements+1) + "]":    errElements,
		"{" + strings.Repeat("a = 1\n", maxElements) + "}": errElements,
	} {
		if got := CheckLimits([]byte("a = " + src)); !errors.Is(got, want) {
			t.Errorf("%.20s: got %v, want %v", src, got, want)
		}
	}
}
