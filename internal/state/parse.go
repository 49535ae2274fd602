package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// MaxSize is the size of the largest state that is read.
const MaxSize = 512 << 20

var (
	errEmpty     = errors.New("the state is empty; if it comes from `state pull`, check that the command succeeded")
	errTooLarge  = errors.New("the state is larger than the limit of 512 MB")
	errPlan      = errors.New("this is a plan, not a state; pass the output of `state pull`")
	errEncrypted = errors.New("the state is encrypted; pass the output of `tofu state pull`")
	errNotState  = errors.New("this is neither a state file nor the output of `show -json`")
	errCorrupt   = errors.New("the state is corrupt")
)

// document has the top-level fields of a state file, of show's output, and of what is mistaken for them.
type document struct {
	Version   *int            `json:"version"`
	Resources []fileResource  `json:"resources"`
	Outputs   json.RawMessage `json:"outputs"`
	Lineage   *string         `json:"lineage"`

	FormatVersion string `json:"format_version"`
	Values        *struct {
		Root    shownModule     `json:"root_module"`
		Outputs json.RawMessage `json:"outputs"`
	} `json:"values"`

	Encrypted     present `json:"encrypted_data"`
	Planned       present `json:"planned_values"`
	Configuration present `json:"configuration"`
}

// present records that a field is there, without keeping it.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

type resource struct {
	Mode string `json:"mode"`
	Type string `json:"type"`
	Name string `json:"name"`
}

type fileResource struct {
	resource
	Module    string `json:"module"`
	Instances []struct {
		Key        json.RawMessage `json:"index_key"`
		Deposed    string          `json:"deposed"`
		Attributes json.RawMessage `json:"attributes"`
		Sensitive  json.RawMessage `json:"sensitive_attributes"`
	} `json:"instances"`
}

type shownModule struct {
	Address   string `json:"address"`
	Resources []struct {
		resource
		Key       json.RawMessage `json:"index"`
		Deposed   string          `json:"deposed_key"`
		Values    json.RawMessage `json:"values"`
		Sensitive json.RawMessage `json:"sensitive_values"`
	} `json:"resources"`
	Children []shownModule `json:"child_modules"`
}

// ReadFile parses a regular file, which errors call name. A named pipe would block for ever.
func ReadFile(name, path string) (*State, error) {
	info, err := os.Stat(path)
	var src []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("not a regular file; to pipe a state, use --state -")
	case info.Size() > MaxSize:
		err = errTooLarge
	default:
		src, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, config.Cause(err))
	}
	return Parse(name, src)
}

// Read parses a stream.
func Read(name string, r io.Reader) (*State, error) {
	src, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return Parse(name, src)
}

// Parse reads a state file of version 4, or what `show -json` prints for one. Errors start with name.
func Parse(name string, src []byte) (*State, error) {
	doc, err := decode(src)
	b := newBuilder(name)
	switch {
	case err != nil:
	case doc.Values != nil:
		b.outputs, err = doc.Values.Outputs, b.addShown(&doc.Values.Root)
	default:
		b.outputs, err = doc.Outputs, b.addFile(doc.Resources)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if doc.Lineage != nil {
		b.Lineage = *doc.Lineage
	}
	b.sort()
	return b.State, nil
}

func decode(src []byte) (*document, error) {
	if len(src) > MaxSize {
		return nil, errTooLarge
	}
	// PowerShell saves what it redirects as UTF-16, with a byte order mark.
	src, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), src)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errCorrupt, err)
	case len(bytes.TrimSpace(src)) == 0:
		return nil, errEmpty
	case bytes.HasPrefix(src, []byte("PK\x03\x04")):
		return nil, errPlan
	}
	doc := &document{}
	err = json.Unmarshal(src, doc)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%w: it is not valid JSON at byte %d", errCorrupt, syntax.Offset)
	}
	if err := doc.identify(src); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w: a field has the wrong type", errCorrupt)
	}
	return doc, nil
}

// identify is strict, since any other JSON would read as a state in which nothing is deployed.
func (d *document) identify(src []byte) error {
	switch {
	case bool(d.Encrypted):
		return errEncrypted
	case bool(d.Planned || d.Configuration):
		return errPlan
	case d.FormatVersion != "":
		if d.Values == nil && !onlyVersions(src) {
			return errNotState
		}
		if !strings.HasPrefix(d.FormatVersion, "0.") && !strings.HasPrefix(d.FormatVersion, "1.") {
			return errors.New("this format of `show -json` is too new to read; pass the output of `state pull`")
		}
	case d.Version == nil:
		return errNotState
	case *d.Version != 4:
		return fmt.Errorf("the state has version %d, and only version 4 is read; pass the output of `state pull`", *d.Version)
	case d.Resources == nil && d.Lineage == nil:
		return errNotState
	}
	return nil
}

// onlyVersions recognises what show prints for an empty state.
func onlyVersions(src []byte) bool {
	var fields map[string]present
	err := json.Unmarshal(src, &fields)
	delete(fields, "terraform_version")
	delete(fields, "checks")
	return err == nil && len(fields) == 1
}

func parseKey(src json.RawMessage) (addrs.Key, error) {
	if len(src) == 0 || string(src) == "null" {
		return addrs.NoKey, nil
	}
	if i, err := strconv.Atoi(string(src)); err == nil {
		return addrs.IntKey(i), nil
	}
	var text string
	if json.Unmarshal(src, &text) != nil {
		return addrs.NoKey, fmt.Errorf("%w: an instance key is neither a string nor a whole number", errCorrupt)
	}
	return addrs.StringKey(text), nil
}
