package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// jsonSource translates a .tf.json file to native syntax, so that the rules know one syntax only.
type jsonSource struct {
	dec      *json.Decoder
	out      bytes.Buffer
	from, to []int // offsets in the original and in the translation
}

// jsonValue is JSON with its properties in order, repeats included.
type jsonValue struct {
	token  json.Token
	offset int
	names  []string
	items  []jsonValue
}

// jsonLabels gives the number of labels of each block type. Without a provider's schema any other
// nested block reads as an attribute, which has the same references.
var jsonLabels = map[string]int{
	"resource": 2, "data": 2, "ephemeral": 2, "action": 2, "module": 1, "variable": 1, "output": 1, "provider": 1, "check": 1,
	"locals": 0, "terraform": 0, "moved": 0, "import": 0, "removed": 0,
}

var jsonNestedLabels = map[string]int{"lifecycle": 0, "dynamic": 1, "provisioner": 1}

// jsonOwnBlocks are blocks in one type of block only. Elsewhere their names are common arguments.
var jsonOwnBlocks = []string{"dynamic.content", "variable.validation", "lifecycle.action_trigger", "check.data"}

// jsonBare lists the attributes whose strings hold an expression, not a template.
var jsonBare = []string{
	"variable.type", "output.type", "moved.from", "moved.to", "import.to", "removed.from", "dynamic.iterator", "provisioner.when",
	"resource.depends_on", "data.depends_on", "module.depends_on", "output.depends_on", "lifecycle.replace_triggered_by",
	"ephemeral.depends_on", "action.depends_on", "action_trigger.actions",
}

// jsonLiteral lists the attributes that the engines read before there is anything to refer to, so that
// "${" in them is just text. So is all of a variable but for its type and its validations.
var jsonLiteral = []string{
	"output.description", "output.deprecated", "provider.alias", "provider.version",
	"terraform.required_version", "terraform.required_providers", "terraform.provider_meta",
}

// jsonEither lists the attributes that are text to one engine or version, and templates to another.
var jsonEither = []string{"terraform.backend", "terraform.cloud", "module.source", "module.version"}

// jsonProviders lists the attributes that name a provider, which under OpenTofu may have a key: aws.by_region[each.key].
var jsonProviders = []string{"resource.provider", "data.provider", "ephemeral.provider", "action.provider", "import.provider", "module.providers"}

func (f *File) translateJSON() *Problem {
	if problem := f.checkJSON(); problem != nil {
		return problem
	}
	j := &jsonSource{dec: json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(f.Src, bom)))}
	j.dec.UseNumber()
	j.file(j.decode())
	j.dec = nil
	f.Src, f.json = j.out.Bytes(), j
	return nil
}

func (f *File) checkJSON() *Problem {
	err := json.Unmarshal(bytes.TrimPrefix(f.Src, bom), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return f.problem(int(syntax.Offset), "invalid JSON: "+syntax.Error())
	}
	return nil
}

func (j *jsonSource) original(offset int) int {
	if i, _ := slices.BinarySearch(j.to, offset+1); i > 0 {
		return j.from[i-1]
	}
	return 0
}

// decode reads input that checkJSON has accepted.
func (j *jsonSource) decode() jsonValue {
	token, _ := j.dec.Token()
	v := jsonValue{token: token, offset: int(j.dec.InputOffset()) - 1}
	if _, ok := token.(json.Delim); !ok {
		return v
	}
	for j.dec.More() {
		if token == json.Delim('{') {
			name, _ := j.dec.Token()
			v.names = append(v.names, fmt.Sprint(name))
		}
		v.items = append(v.items, j.decode())
	}
	_, _ = j.dec.Token()
	return v
}

func (j *jsonSource) mark(v jsonValue) {
	j.from, j.to = append(j.from, v.offset), append(j.to, j.out.Len())
}

// file takes an object, or a list of them.
func (j *jsonSource) file(v jsonValue) {
	for i, item := range v.items {
		if v.token == json.Delim('[') {
			j.file(item)
		} else if labels, ok := jsonLabels[v.names[i]]; ok {
			j.block(v.names[i], v.names[i], labels, item)
		} else if hclsyntax.ValidIdentifier(v.names[i]) {
			j.unknownBlock(v.names[i], item)
		}
	}
}

// unknownBlock keeps the references in a type of block that a later engine may add. Nothing tells its
// labels from its arguments, so all of it becomes one argument.
func (j *jsonSource) unknownBlock(kind string, v jsonValue) {
	j.mark(v)
	j.out.WriteString(kind + " {\nbody = ")
	j.expression(v, addressOrTemplate)
	j.out.WriteString("\n}\n")
}

var indexedAddress = regexp.MustCompile(`^[\w-]+(\.[\w-]+)+\[.*\](\.[\w-]+)*$`)

// addressOrTemplate reads a string that may be either as an expression, if it is an address with a key.
func addressOrTemplate(s string) string {
	if !indexedAddress.MatchString(s) {
		return templateOrText(s)
	}
	if _, err := ParseExpression(s); err != nil {
		return templateOrText(s)
	}
	return s
}

// templateOrText reads a string that may be either as a template, if it is a valid one.
func templateOrText(s string) string { return orText(jsonTemplate)(s) }

func (j *jsonSource) block(kind, header string, labels int, v jsonValue) {
	switch {
	case v.token == json.Delim('['):
		for _, each := range v.items {
			j.block(kind, header, labels, each)
		}
	case labels > 0:
		for i, name := range v.names {
			j.block(kind, header+" "+Quote(name), labels-1, v.items[i])
		}
	default:
		j.mark(v)
		j.out.WriteString(header + " {\n")
		for i, name := range v.names {
			j.member(kind, name, v.items[i])
		}
		j.out.WriteString("}\n")
	}
}

// isJSONBlock reports whether a property of a block of some kind is a nested block, and no argument.
func isJSONBlock(kind, name string) bool {
	_, nested := jsonNestedLabels[name]
	takesAnyName := kind == "locals" || kind == "module"
	return nested && !takesAnyName || slices.Contains(jsonOwnBlocks, kind+"."+name)
}

func (j *jsonSource) member(kind, name string, v jsonValue) {
	if _, compound := v.token.(json.Delim); compound && isJSONBlock(kind, name) {
		j.block(name, name, max(jsonNestedLabels[name], jsonLabels[name]), v)
		return
	}
	if !hclsyntax.ValidIdentifier(name) {
		return
	}
	text := jsonTemplate
	switch {
	case slices.Contains(jsonBare, kind+"."+name):
		text = func(s string) string { return s }
	case slices.Contains(jsonProviders, kind+"."+name):
		text = addressOrTemplate
	case kind == "variable" || slices.Contains(jsonLiteral, kind+"."+name):
		text = Quote
	case slices.Contains(jsonEither, kind+"."+name):
		text = templateOrText
	}
	j.mark(v)
	j.out.WriteString(name + " = ")
	j.expression(v, text)
	j.out.WriteString("\n")
}

func (j *jsonSource) expression(v jsonValue, text func(string) string) {
	switch token := v.token.(type) {
	case json.Delim:
		j.out.WriteString(token.String())
		for i, item := range v.items {
			if token == '{' {
				j.out.WriteString(text(v.names[i]) + " = ")
			}
			if _, isText := item.token.(string); isText && token == '{' && v.names[i] == "//" {
				// It is a comment in a nested block, but an entry in a map. Only a schema tells which this is.
				j.expression(item, orText(text))
			} else {
				j.expression(item, text)
			}
			j.out.WriteString(", ")
		}
		j.out.WriteByte(closing[token])
	case string:
		j.out.WriteString(text(token))
	case nil:
		j.out.WriteString("null")
	default:
		fmt.Fprint(&j.out, token)
	}
}

// orText reads a string in some way, or as literal text if that gives no valid expression.
func orText(text func(string) string) func(string) string {
	return func(s string) string {
		if _, err := ParseExpression(text(s)); err != nil {
			return Quote(s)
		}
		return text(s)
	}
}

var escapeLiteral = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// jsonTemplate quotes a template, escaping its literal text but not its interpolations.
func jsonTemplate(s string) string {
	tokens, _ := hclsyntax.LexTemplate([]byte(s), "", hcl.InitialPos)
	var out strings.Builder
	depth, done := 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenTemplateSeqEnd:
			depth--
		case hclsyntax.TokenStringLit:
			if depth == 0 {
				out.WriteString(s[done:token.Range.Start.Byte] + escapeLiteral.Replace(string(token.Bytes)))
				done = token.Range.End.Byte
			}
		}
	}
	return `"` + out.String() + s[done:] + `"`
}

// Quote writes a string literal.
func Quote(s string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes())
}
