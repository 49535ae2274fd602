package golden

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"tf-fixkeys/internal/enginetest"
)

// maxGrowth is how many times the processor time ten times the input may take.
const maxGrowth = 15

// workload is one writing run of the command.
type workload struct {
	files   tree
	args    []string
	answers string // for -i
	mark    string // text that the files must hold afterwards
	marks   int    // and how often
}

// grow reports the ratio of processor time between two sizes. Unlike wall time, that hardly depends
// on what else the machine does.
func grow(b *testing.B, build func(size int) workload) {
	const small = 100
	var spent [2]time.Duration
	for b.Loop() {
		for i, size := range []int{small, 10 * small} {
			spent[i] += build(size).run(b)
		}
	}
	ratio := float64(spent[1]) / float64(spent[0])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(spent[0].Seconds()/float64(b.N), fmt.Sprintf("cpu-s@%d", small))
	b.ReportMetric(spent[1].Seconds()/float64(b.N), fmt.Sprintf("cpu-s@%d", 10*small))
	b.ReportMetric(ratio, "ratio")
	if ratio > maxGrowth {
		b.Errorf("ten times the input takes %.1f times the processor time, want at most %d", ratio, maxGrowth)
	}
}

// run returns the processor time, once it has seen that the fixes are really made.
func (w workload) run(t testing.TB) time.Duration {
	command := exec.Command(*binary, w.args...)
	command.Dir, command.Env, command.Stdin = w.files.write(t.TempDir()), enginetest.Environ(), strings.NewReader(w.answers)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	marks := 0
	for _, text := range readTree(command.Dir) {
		marks += strings.Count(text, w.mark)
	}
	if marks != w.marks {
		t.Fatalf("the files have %q %d times, want %d", w.mark, marks, w.marks)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// numbered is some text with a number for each N after an underscore.
func numbered(text string, i int) string { return strings.ReplaceAll(text, "_N", fmt.Sprint("_", i)) }

const countedBlock = `
locals {
  zones_N = ["west", "east"]
}

resource "terraform_data" "subnet_N" {
  count = length(local.zones_N)
  input = local.zones_N[count.index]
}
`

// BenchmarkReader re-keys blocks that are all read in one place.
func BenchmarkReader(b *testing.B) {
	const output = "output \"ids\" {\n  value = {\n%s  }\n}\n"
	for _, reader := range []struct{ name, format, text string }{
		{"output", "text", output},
		{"json", "json", output},
		{"local", "text", "locals {\n  ids = {\n%s  }\n}\n\noutput \"ids\" {\n  value = local.ids\n}\n"},
		{"resource", "text", "resource \"terraform_data\" \"ids\" {\n  input = {\n%s  }\n}\n"},
	} {
		b.Run(reader.name, func(b *testing.B) {
			grow(b, func(size int) workload {
				var blocks, entries strings.Builder
				for i := range size {
					blocks.WriteString(numbered(countedBlock, i))
					entries.WriteString(numbered("    subnet_N = terraform_data.subnet_N[*].id\n", i))
				}
				files := tree{"main.tf": blocks.String(), "reader.tf": fmt.Sprintf(reader.text, &entries)}
				return workload{files: files, args: []string{"--rekey", "--unsafe", "--format", reader.format}, mark: "moved {", marks: 2 * size}
			})
		})
	}
}

const sharedModule = `variable "zones" {
  type = list(string)
}

resource "terraform_data" "subnet" {
  count = length(var.zones)
  input = var.zones[count.index]
}
`

// BenchmarkRoots writes one re-key of a shared module, with other moves in each root.
func BenchmarkRoots(b *testing.B) {
	const root = `module "network" {
  source = "../../network"
  zones  = ["west_N", "east_N"]
}
`
	grow(b, func(size int) workload {
		files := tree{"network/main.tf": sharedModule}
		for i := range size {
			files[numbered("live/root_N/main.tf", i)] = numbered(root, i)
		}
		return workload{files: files, args: []string{"--rekey", "--unsafe"}, mark: "moved {", marks: 2 * size}
	})
}

// BenchmarkDeployedRoots is BenchmarkRoots with a tfvars file and a state in each root.
func BenchmarkDeployedRoots(b *testing.B) {
	const root = `variable "zones" {}

module "network" {
  source = "../../network"
  zones  = var.zones
}
`
	const state = `{"version": 4, "lineage": "root_N", "resources": [{"module": "module.network", "mode": "managed", "type": "terraform_data", "name": "subnet",
  "instances": [{"index_key": 0, "attributes": {"input": "west_N"}}, {"index_key": 1, "attributes": {"input": "east_N"}}]}]}`
	grow(b, func(size int) workload {
		files := tree{"network/main.tf": sharedModule}
		for i := range size {
			dir := numbered("live/root_N/", i)
			files[dir+"main.tf"], files[dir+"terraform.tfstate"] = root, numbered(state, i)
			files[dir+"terraform.tfvars"] = numbered(`zones = ["west_N", "east_N"]`, i)
		}
		return workload{files: files, args: []string{"--rekey", "--unsafe"}, mark: "moved {", marks: 2 * size}
	})
}

const indexedLoop = `
variable "queues_N" {
  type = map(number)
}

resource "terraform_data" "queue_N" {
  for_each = var.queues_N
}

output "ids_N" {
  value = { for k, v in var.queues_N : k => terraform_data.queue_N[k].id }
}
`

// BenchmarkReview answers every prompt of -i, with yes and no in turn.
func BenchmarkReview(b *testing.B) {
	for _, layout := range []struct{ name, path string }{{"file", "main.tf"}, {"module", "main_N.tf"}, {"modules", "root_N/main.tf"}} {
		b.Run(layout.name, func(b *testing.B) {
			grow(b, func(size int) workload {
				files := tree{}
				for i := range size / 2 {
					files[numbered(layout.path, i)] += numbered(countedBlock+indexedLoop, i)
				}
				// Every other group gets both its fixes, and so two moved blocks.
				answers := strings.Repeat("y\ny\nn\nn\n", size/4)
				return workload{files: files, args: []string{"-i"}, answers: answers, mark: "moved {", marks: size / 2}
			})
		})
	}
}
