package commit

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A re-key in a child module, whose moves go in the root.
var (
	oldTree = map[string]string{
		"main.tf":   `module "m" { source = "./m" }` + "\n",
		"m/main.tf": "resource \"terraform_data\" \"r\" {\n  for_each = { old = 1 }\n}\n",
		"m/gone.tf": "",
	}
	newTree = map[string]string{
		"main.tf":   oldTree["main.tf"],
		"m/main.tf": "resource \"terraform_data\" \"r\" {\n  for_each = { new = 1 }\n}\n",
		"moved.tf":  "moved {\n  from = module.m.terraform_data.r[\"old\"]\n  to = module.m.terraform_data.r[\"new\"]\n}\n",
	}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t *testing.T) (string, []Change) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	child := filepath.Join(dir, "m")
	must(t, os.Mkdir(child, 0o755))
	for name, content := range oldTree {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir, []Change{
		{Path: filepath.Join(child, "main.tf"), Old: []byte(oldTree["m/main.tf"]), New: []byte(newTree["m/main.tf"]), Dirs: []string{child}},
		{Path: filepath.Join(child, "gone.tf"), Old: []byte{}, Dirs: []string{child}},
		{Path: filepath.Join(dir, "moved.tf"), New: []byte(newTree["moved.tf"]), First: true, Dirs: []string{dir}},
	}
}

func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func expect(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := tree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func TestWriteAndPutBack(t *testing.T) {
	dir, changes := fixture(t)
	must(t, Write(changes))
	expect(t, dir, newTree)
	for i, c := range changes {
		changes[i].Old, changes[i].New = c.New, c.Old
	}
	must(t, Write(changes))
	expect(t, dir, oldTree)
}

func TestRefusalsChangeNothing(t *testing.T) {
	for name, c := range map[string]struct {
		file  string
		spoil func(path string) error
		want  error
	}{
		"edited":    {"m/main.tf", func(p string) error { return os.WriteFile(p, []byte("#"), 0o644) }, errChanged},
		"deleted":   {"m/gone.tf", os.Remove, errChanged},
		"appeared":  {"moved.tf", func(p string) error { return os.WriteFile(p, nil, 0o644) }, errChanged},
		"read-only": {"m/main.tf", func(p string) error { return os.Chmod(p, 0o444) }, errReadOnly},
		"symlink":   {"moved.tf", func(p string) error { return os.Symlink("main.tf", p) }, errIrregular},
		"marked":    {Marker, func(p string) error { return os.WriteFile(p, nil, 0o644) }, errUnfinished},
	} {
		t.Run(name, func(t *testing.T) {
			dir, changes := fixture(t)
			path := filepath.Join(dir, c.file)
			must(t, c.spoil(path))
			want := tree(t, dir)
			var got *Error
			if err := Write(changes); !errors.As(err, &got) || got.Path != path || !errors.Is(err, c.want) {
				t.Errorf("got %v", err)
			}
			expect(t, dir, want)
		})
	}
}

func TestFailureAtEveryStep(t *testing.T) {
	for n := 1; ; n++ {
		dir, changes := fixture(t)
		steps, whole := 0, false
		err := write(changes, func() error {
			if steps++; steps != n {
				return nil
			}
			whole = maps.Equal(visible(tree(t, dir)), newTree)
			return syscall.ENOSPC
		})
		if whole || steps < n {
			if n < 10 {
				t.Fatalf("only %d steps", n)
			}
			return
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("step %d: got %v", n, err)
		}
		expect(t, dir, oldTree)
	}
}

func TestEditDuringWriteSurvives(t *testing.T) {
	dir, changes := fixture(t)
	err := write(changes, func() error { return os.WriteFile(changes[0].Path, []byte("# mine"), 0o644) })
	if !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
	want := maps.Clone(oldTree)
	want["m/main.tf"] = "# mine"
	expect(t, dir, want)
}

// visible is a tree less our own files.
func visible(files map[string]string) map[string]string {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, "tf-fixkeys") })
	return files
}
