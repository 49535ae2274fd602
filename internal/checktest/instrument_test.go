package checktest

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// switchSource is added to each package that has checks. The time limit lies in the instrumented
// program itself, so that a command in an endless loop does not outlive the test that started it.
const switchSource = `
import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"time"
)

var checkOff, checkLog = os.Getenv("TF_FIXKEYS_CHECK_OFF"), os.Getenv("TF_FIXKEYS_CHECK_LOG")

func init() {
	debug.SetMaxStack(100 << 20)
	if checkOff != "" {
		time.AfterFunc(10*time.Second, func() { panic("timed out with a check switched off") })
	}
}

// checkIsOff is called only when the check is true.
func checkIsOff(id int) bool {
	if checkLog != "" {
		if err := os.WriteFile(fmt.Sprintf("%s/%d", checkLog, id), nil, 0o644); err != nil {
			panic(err)
		}
	}
	return checkOff == strconv.Itoa(id)
}
`

// instrument gives the files that replace or join the repository's. A check's id is its index,
// and every line keeps its number.
func instrument(checks []check) map[string]string {
	type insertion struct {
		at   int
		text string
	}
	insertions := map[*sourceFile][]insertion{}
	for id, c := range checks {
		insertions[c.file] = append(insertions[c.file], insertion{c.start, "("}, insertion{c.end, fmt.Sprintf(") && !checkIsOff(%d)", id)})
	}
	files := map[string]string{}
	for file, list := range insertions {
		slices.SortFunc(list, func(a, b insertion) int { return b.at - a.at })
		text := file.text
		for _, insert := range list {
			text = text[:insert.at] + insert.text + text[insert.at:]
		}
		files[file.path] = text
		files[path.Join(path.Dir(file.path), "check_switch.go")] = "package " + file.packageName + "\n" + switchSource
	}
	return files
}

// writeOverlay returns a file for the go command's -overlay flag, to be used in the root.
func writeOverlay(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	write := func(name string, content []byte) string {
		file := filepath.Join(dir, name)
		if err := os.WriteFile(file, content, 0o644); err != nil {
			t.Fatal(err)
		}
		return file
	}
	replacements := map[string]string{}
	for name, text := range files {
		replacements[name] = write(fmt.Sprintf("%d.go", len(replacements)), []byte(text))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", overlay)
}
