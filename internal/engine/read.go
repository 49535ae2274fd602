package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"

	"tf-fixkeys/internal/config"
)

// DefaultWorkspace is the only one of a backend that has no others.
const DefaultWorkspace = "default"

var (
	workspaceList = regexp.MustCompile(`(?m)(^[* ] \S+\r?\n)+\r?$`)
	errNoAnswer   = errors.New("the engine's answer cannot be read")
)

// Workspaces lists those of the root's backend.
func (r *Runner) Workspaces(ctx context.Context, root Root) ([]string, error) {
	out, err := r.run(ctx, root, []string{"workspace", "list"})
	switch list := workspaceList.Find(out); {
	case IsKind(err, noWorkspaces):
		return []string{DefaultWorkspace}, nil
	case err != nil:
		return nil, err
	case list == nil:
		return nil, errNoAnswer
	default:
		return strings.Fields(strings.ReplaceAll(string(list), "* ", "")), nil
	}
}

// State is that of the root's workspace, or nil if it has none. Some backends create a workspace
// when it is read, so it must be one that Workspaces gives.
func (r *Runner) State(ctx context.Context, root Root) ([]byte, error) {
	out, err := r.run(ctx, root, []string{"state", "pull"})
	if err != nil || !bytes.Contains(out, []byte(`"lineage"`)) {
		return nil, err
	}
	return document(out, "lineage")
}

// lockedSchemas says whether the schemas of the providers in one lock file have been given.
type lockedSchemas struct {
	sync.Mutex
	isGiven bool
}

// Schemas gives those of the root's providers. It is nil if it has none, or if a root with the same
// lock file has given them already. It opens the state, so the workspace must be one that Workspaces gives.
func (r *Runner) Schemas(ctx context.Context, root Root) (*tfjson.ProviderSchemas, error) {
	lock, _ := config.ReadFile(filepath.Join(root.Dir, lockFile))
	if lock == nil && !root.IsUnit {
		return nil, nil
	}
	if lock == nil {
		lock = []byte(root.Dir) // a unit may keep its lock file in its cache
	}
	entry, _ := r.schemas.LoadOrStore(string(lock), &lockedSchemas{})
	locked := entry.(*lockedSchemas)
	locked.Lock()
	defer locked.Unlock()
	if locked.isGiven {
		return nil, nil
	}
	out, err := r.run(ctx, root, []string{"providers", "schema", "-json"})
	schemas := &tfjson.ProviderSchemas{}
	if err == nil {
		err = decode(out, "format_version", schemas)
	}
	locked.isGiven = err == nil
	return schemas, err
}

// document finds the JSON object that has a field, among what hooks and wrappers print.
func document(out []byte, field string) ([]byte, error) {
	for start := 0; start < len(out); {
		var fields map[string]skipped
		if dec := json.NewDecoder(bytes.NewReader(out[start:])); out[start] == '{' && dec.Decode(&fields) == nil {
			if _, ok := fields[field]; ok {
				return out[start : start+int(dec.InputOffset())], nil
			}
		}
		line, _, _ := bytes.Cut(out[start:], []byte("\n"))
		start += len(line) + 1
	}
	return nil, errNoAnswer
}

type skipped struct{}

func (skipped) UnmarshalJSON([]byte) error { return nil }

// decode drops the decoder's error, which may quote a value.
func decode[T any](out []byte, field string, into *T) error {
	src, err := document(out, field)
	if err != nil || json.Unmarshal(src, into) != nil {
		return errNoAnswer
	}
	return nil
}
