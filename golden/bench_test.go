package golden

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/enginetest"
)

var (
	benchTree = flag.String("tree", "../example", "the directory that BenchmarkTree and BenchmarkSince read")
	binary    = flag.String("binary", "tf-fixkeys", "the built command to measure, in place of the test's own copy")
)

// BenchmarkTree compares the command with two other ways to read every file of a tree.
func BenchmarkTree(b *testing.B) {
	b.Run("tf-fixkeys", func(b *testing.B) {
		measure(b, *benchTree, 2, *binary, "--dry-run", "--rekey", "--unsafe") // 2: some file is broken
	})
	b.Run("bare-parse", func(b *testing.B) {
		b.Setenv("GOGC", "400")
		measure(b, *benchTree, 0, "bare-parse")
	})
	b.Run("engine-fmt", func(b *testing.B) {
		measure(b, *benchTree, 3, string(enginetest.Find(b)), "fmt", "-check", "-recursive") // 3: some file is unformatted
	})
}

// BenchmarkSince gates a change to one file of a copy of the tree. That should take at most a twentieth
// of the time in which the engine checks the copy's format.
func BenchmarkSince(b *testing.B) {
	const probe = "\nresource \"terraform_data\" %q {\n  input = \"benchmark\"\n}\n"
	files, dir := readTreeWithout(*benchTree, ".git"), b.TempDir()
	name := middleFile(b, files)
	original := files[name]
	files[name] = original + fmt.Sprintf(probe, "benchmark_before")
	commitAll(files.write(dir))
	tree{name: original + fmt.Sprintf(probe, "benchmark_after")}.write(dir)

	b.Run("tf-fixkeys", func(b *testing.B) {
		args := []string{"--check", "--since", "HEAD"}
		command := exec.Command(*binary, args...)
		command.Dir = dir
		if out, _ := command.CombinedOutput(); !strings.Contains(string(out), "terraform_data.benchmark_before is now") {
			b.Fatalf("the rename in %s is not reported:\n%s", name, out)
		}
		measure(b, dir, 1, *binary, args...)
	})
	b.Run("engine-fmt", func(b *testing.B) {
		measure(b, dir, 3, string(enginetest.Find(b)), "fmt", "-check", "-recursive")
	})
}

var notDeployed = regexp.MustCompile(`(^|/)\.|example|test|override`)

// middleFile picks a file with resources, the same on every run.
func middleFile(b *testing.B, files tree) string {
	names := slices.DeleteFunc(files.names(), func(name string) bool {
		return filepath.Ext(name) != ".tf" || notDeployed.MatchString(name) || !strings.Contains(files[name], `resource "`)
	})
	if len(names) == 0 {
		b.Fatalf("%s has no file with a resource", *benchTree)
	}
	return names[len(names)/2]
}

// BenchmarkPairing gives every instance another key. Ten times as many should take at most 15 times as long.
func BenchmarkPairing(b *testing.B) {
	b.Run("equal", func(b *testing.B) { pairAll(b, "small", "--rekey") })
	b.Run("changed", func(b *testing.B) { pairAll(b, "large", "--rekey", "--unsafe") })
}

// pairAll measures two sizes, once it has seen that each instance gets its own move. All had the class "small".
func pairAll(b *testing.B, class string, flags ...string) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			dir := tree{"main.tf": manyDoors(size, "old", "small")}.write(b.TempDir())
			commitAll(dir)
			tree{"main.tf": manyDoors(size, "new", class)}.write(dir)
			args := append([]string{"--dry-run", "--since", "HEAD"}, flags...)
			command := exec.Command(*binary, args...)
			command.Dir = dir
			diff, err := command.Output()
			moves := doorMove.FindAllSubmatch(diff, -1)
			if moves = slices.DeleteFunc(moves, func(m [][]byte) bool { return !bytes.Equal(m[1], m[2]) }); err != nil || len(moves) != size {
				b.Fatalf("the diff has %d right moves, want %d (%v)", len(moves), size, err)
			}
			measure(b, dir, 0, *binary, args...)
		})
	}
}

var doorMove = regexp.MustCompile(`from = terraform_data.door\["old(\d+)"\]\n\+ +to += terraform_data.door\["new(\d+)"\]`)

func manyDoors(size int, prefix, class string) string {
	var doors strings.Builder
	for i := range size {
		fmt.Fprintf(&doors, "    %s%d = { name = \"door%d\", host = \"host%[3]d.test\" }\n", prefix, i, size+i)
	}
	return "locals {\n  doors = {\n" + doors.String() + `  }
}

resource "terraform_data" "door" {
  for_each = local.doors
  input    = { name = each.value.name, host = each.value.host, class = "` + class + `" }
}
`
}

func BenchmarkBlocks(b *testing.B) { scale(b, manyBlocks) }
func BenchmarkKeys(b *testing.B)   { scale(b, manyKeys) }

// scale measures a module at two sizes, once it has seen that the fixes are really made.
func scale(b *testing.B, module func(size int) (source, mark string, marks int)) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			source, mark, marks := module(size)
			dir := tree{"main.tf": source}.write(b.TempDir())
			args := []string{"--dry-run", "--rekey", "--unsafe"}
			command := exec.Command(*binary, args...)
			command.Dir = dir
			if diff, err := command.Output(); err != nil || strings.Count(string(diff), mark) != marks {
				b.Fatalf("the diff has %q %d times, want %d (%v)", mark, strings.Count(string(diff), mark), marks, err)
			}
			measure(b, dir, 0, *binary, args...)
		})
	}
}

// group is ten blocks, which get two loop fixes, a chain and three re-keys of two instances each.
const group = `
variable "queues_N" {
  type    = map(number)
  default = { mail = 1, jobs = 2 }
}

locals {
  zones_N = ["west", "east"]
}

resource "terraform_data" "queue_N" {
  for_each = var.queues_N
}

resource "terraform_data" "policy_N" {
  for_each = var.queues_N
  input    = terraform_data.queue_N[each.key].id
}

resource "terraform_data" "grant_N" {
  for_each = { for z in local.zones_N : "${z}-${md5(z)}" => z }
  input    = each.value
}

resource "terraform_data" "route_N" {
  for_each = { for i, z in local.zones_N : i => z }
  input    = each.value
}

resource "terraform_data" "subnet_N" {
  count = length(local.zones_N)
  input = local.zones_N[count.index]
}

output "ids_N" {
  value = { for k, v in var.queues_N : k => terraform_data.queue_N[k].id }
}

output "sizes_N" {
  value = [for k, v in var.queues_N : "${terraform_data.queue_N[k].id}/${v}"]
}

output "subnets_N" {
  value = terraform_data.subnet_N[*].id
}
`

func manyBlocks(size int) (source, mark string, marks int) {
	var text strings.Builder
	for i := range size / 10 {
		text.WriteString(strings.ReplaceAll(group, "_N", fmt.Sprint("_", i)))
	}
	return text.String(), "+moved {", size / 10 * 6
}

func manyKeys(size int) (source, mark string, marks int) {
	var doors strings.Builder
	for i := range size {
		fmt.Fprintf(&doors, "    { name = \"door%d\", port = %d },\n", i, i)
	}
	return "locals {\n  doors = [\n" + doors.String() + `  ]
}

resource "terraform_data" "door" {
  for_each = { for d in local.doors : "${d.name}-${md5(d.port)}" => d }
  input    = each.value.port
}
`, "+moved {", size
}

// measure times a process, which may exit with any status up to worst.
func measure(b *testing.B, dir string, worst int, name string, args ...string) {
	var peak float64
	for b.Loop() {
		command := exec.Command(name, args...)
		command.Dir, command.Env = dir, enginetest.Environ()
		err := command.Run()
		if code := command.ProcessState.ExitCode(); code < 0 || code > worst {
			b.Fatalf("%s: %v", name, err)
		}
		peak = max(peak, peakMiB(command.ProcessState))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
	b.ReportMetric(peak, "peak-MiB")
}

// bareParse parses every file under the working directory on all cores, and keeps nothing.
func bareParse() {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	check(filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch ext := filepath.Ext(path); {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular() && (ext == ".tf" || ext == ".tofu"):
			workers.Go(func() error {
				src, err := os.ReadFile(path)
				_, _ = hclsyntax.ParseConfig(src, path, hcl.InitialPos) // a broken file costs its time too
				return err
			})
		}
		return nil
	}))
	check(workers.Wait())
}
