package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval/funcs"
)

// dataFile is where some text was read, so that an error in the text can name it.
type dataFile struct {
	name       string // "" if it is not known
	isVerbatim bool   // the text is the file's own, line for line
}

// at is the file's name with a line, unless that is 0 or is one of other text.
func (f dataFile) at(line int) string {
	if line == 0 || !f.isVerbatim {
		return f.name
	}
	return fmt.Sprintf("%s:%d", f.name, line)
}

// fileAt names the file at a path, unless the path may be a secret.
func (s *scope) fileAt(path cty.Value) dataFile {
	name, isText := knownString(path)
	switch {
	case !isText || path.IsMarked():
		return dataFile{}
	case filepath.IsAbs(name) && s.in.Module != nil:
		name = s.in.Module.Relative(name)
	case filepath.IsAbs(name):
		name = filepath.Base(name)
	}
	return dataFile{filepath.ToSlash(filepath.Clean(name)), true}
}

func (ev *evaluator) noteText(v cty.Value, file dataFile) {
	if text, isText := knownString(v); isText && file.name != "" {
		put(&ev.texts, text, file)
	}
}

var (
	decoders   = []string{"yamldecode", "jsondecode", "csvdecode"}
	textFilter = []string{"trimspace", "chomp", "replace", "trimprefix", "trimsuffix", "base64decode"}
)

// nameFile takes the result of a function. If that reads a file or a file's text, and fails or has no
// answer, the reason gets the file's name.
func (s *scope) nameFile(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value, v cty.Value, diags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
	ev, isDecoder := s.in.ev, slices.Contains(decoders, name)
	var file dataFile
	switch {
	case len(args) == 0:
	case strings.HasPrefix(name, "file") && name != "fileset":
		file = s.fileAt(args[0])
	case isDecoder || slices.Contains(textFilter, name):
		if text, isText := knownString(args[0]); isText {
			file = ev.texts[text]
		}
	}
	switch {
	case file.name == "":
	case diags != nil && isDecoder:
		return fileProblem(name, file.at(ev.lineOfError(name, args[0])), e)
	case diags != nil && !slices.Contains(textFilter, name):
		return fileProblem(name, file.name, e)
	case !v.IsKnown():
		v = withFileName(v, name, file.name)
	case name == "file":
		ev.noteText(v, file)
	case !isDecoder && v.Type() == cty.String && !v.RawEquals(args[0]):
		ev.noteText(v, dataFile{name: file.name})
	}
	return v, diags
}

func fileProblem(function, place string, at hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	return problem(function+"() cannot read "+place, at)
}

func withFileName(v cty.Value, function, file string) cty.Value {
	v, marks := v.Unmark()
	for mark := range marks {
		if why, ok := mark.(funcs.Unanswered); ok && why.Function == function {
			mark = funcs.Unanswered{Function: function, Why: funcs.OutOfSight(file + ": " + string(why.Why))}
		}
		v = v.Mark(mark)
	}
	return v
}

// lineInError is how the YAML and CSV libraries give a line. The rest of their errors may quote a secret.
var lineInError = regexp.MustCompile(`\bline (\d+)`)

// lineOfError decodes some text again, and is 0 if the error has no line.
func (ev *evaluator) lineOfError(decoder string, arg cty.Value) (line int) {
	text, _ := knownString(arg)
	if decoder == "jsondecode" {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
			line, _, _ = config.NewLines([]byte(text)).Position(max(0, int(syntax.Offset)-1))
		}
		return line
	}
	decode, _ := ev.function(decoder)
	_, err := decode.Call([]cty.Value{cty.StringVal(text)})
	if found := lineInError.FindStringSubmatch(fmt.Sprint(err)); found != nil {
		line, _ = strconv.Atoi(found[1])
	}
	return line
}
