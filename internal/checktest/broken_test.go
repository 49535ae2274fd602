package checktest

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"tf-fixkeys/internal/config/configtest"
)

var runBroken = flag.Bool("broken", false, "break the rewriters on purpose")

// mistake puts a wrong Go expression in the place of a right one.
type mistake struct {
	name, file   string
	right, wrong string
	golden       string // the case that it gives a wrong fix
}

var mistakes = []mistake{
	{"ignore the order of a list", "patterns/index_by_config_key.go", "refs.ShowsOrder(m.Loop)", "false", "loop-list-order"},
	{"guard with a number", "internal/hclgen/hclgen.go", "!isString", "false", "loop-number-keys"},
	{"drop a dependency", "patterns/index_by_config_key.go", "m.droppedWait(a.View, it) == nil", "true", "check-loop-drops-dependency"},
	{"empty a branch that is not taken", "rewrite/index_by_config_key.go", "m.UntakenBranch != nil", "false", "check-branch-not-taken"},
	{"leave each.value in a chained block", "rewrite/parallel_for_each.go", "len(settings) > 0", "false", "block-value-still-used"},
	{"look up in null", "rewrite/try_hides_keys.go", "!hasNullOnTheWay(n)", "true", "check-lookup-of-null"},
	{"leave out a move", "internal/hclgen/hclgen.go", `strings.Join(blocks, "\n")`, `strings.Join(blocks[1:], "\n")`, "count-with-readers"},
	{"move the wrong way", "internal/hclgen/hclgen.go", `"moved {\n  from = %s\n  to   = %s\n}\n"`, `"moved {\n  to   = %s\n  from = %s\n}\n"`, "count-with-readers"},
	{"show the new key as data", "internal/rekey/keyed.go", "!stays[use.node]", "false", "hash-key-used-as-data"},
	{"show an output the new keys", "internal/rekey/keyed.go", "e.oldKeyOf(key)", "key", "guard-rekey-readers-see-old-keys"},
	{"leave a splat on a map", "internal/rekey/counted_readers.go", "!ignoresKeys(n)", "false", "count-with-readers"},
	{"close a cycle through a caller", "internal/rekey/ordering.go", "!p.isFedBack(call)", "true", "count-output-closes-a-cycle"},
}

// eitherSource lets one binary make any of the mistakes.
const eitherSource = `package %s

import "os"

func either[T any](name string, right, wrong T) T {
	if os.Getenv("TF_FIXKEYS_MISTAKE") == name {
		return wrong
	}
	return right
}
`

// TestBrokenRewriters requires that each mistake gives a refusal with the code plan-differs. That is
// the last step of a fix, so nothing else has stopped it.
func TestBrokenRewriters(t *testing.T) {
	if !*runBroken {
		t.Skip("run it with make broken")
	}
	binary := filepath.Join(t.TempDir(), "tf-fixkeys")
	runGo(t, []string{"build", "-buildvcs=false", "-overlay", writeOverlay(t, withMistakes(t)), "-o", binary, "./cmd/tf-fixkeys"})
	for _, m := range mistakes {
		t.Run(m.name, func(t *testing.T) {
			archive, err := txtar.ParseFile(filepath.Join(root, "golden", "cases", m.golden+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			dir := configtest.Write(t, string(txtar.Format(archive)))
			if why := refusalByPlan(t, binary, dir, ""); why != "" {
				t.Fatalf("refused without the mistake: %s", why)
			}
			why := refusalByPlan(t, binary, dir, m.name)
			if why == "" {
				t.Fatal("the offline plan did not stop it")
			}
			t.Log(why)
		})
	}
}

// TestMistakesFitTheCode keeps the list up to date in an ordinary run of the tests.
func TestMistakesFitTheCode(t *testing.T) { withMistakes(t) }

func withMistakes(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, m := range mistakes {
		file, err := filepath.Abs(filepath.Join(root, m.file))
		src, readErr := os.ReadFile(file)
		if err != nil || readErr != nil || strings.Count(string(src), m.right) != 1 {
			t.Fatalf("%s must have %s once (%v, %v)", m.file, m.right, err, readErr)
		}
		if files[file] == "" {
			files[file] = string(src)
		}
		files[file] = strings.Replace(files[file], m.right, fmt.Sprintf("either(%q, %s, %s)", m.name, m.right, m.wrong), 1)
		files[filepath.Join(filepath.Dir(file), "mistake.go")] = fmt.Sprintf(eitherSource, path.Base(path.Dir(m.file)))
	}
	return files
}

type finding struct {
	Code   string `json:"reason_code"`
	Reason string
}

func refusalByPlan(t *testing.T, binary, dir, mistake string) string {
	t.Helper()
	command := exec.Command(binary, "--dry-run", "--rekey", "--unsafe", "--format", "json")
	command.Dir, command.Env = dir, append(os.Environ(), "TF_FIXKEYS_MISTAKE="+mistake)
	out, err := command.Output()
	var report struct{ Findings []finding }
	if err != nil || json.Unmarshal(out, &report) != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if i := slices.IndexFunc(report.Findings, func(f finding) bool { return f.Code == "plan-differs" }); i >= 0 {
		return report.Findings[i].Reason
	}
	return ""
}
