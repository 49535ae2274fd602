package funcs

import (
	"encoding/json"
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// checkJSON measures a document without recursion. Syntax errors are left to the decoder.
func checkJSON(args []cty.Value) error {
	decoder := json.NewDecoder(strings.NewReader(args[0].AsString()))
	decoder.UseNumber()
	depth, tokens := 0, 0
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if depth > maxDepth {
			return errDepth
		}
		// An element takes at most three tokens: its key and two delimiters.
		if tokens++; tokens > 3*maxElements {
			return errElements
		}
	}
	return nil
}

// checkYAML measures a document on its syntax tree, where aliases are not yet expanded.
// The decoder that the engines use has no limits and does not show its tree.
func checkYAML(args []cty.Value) error {
	text := args[0].AsString()
	if strings.Count(text, "\n")+strings.Count(text, ",") > 5*maxElements {
		return errElements
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return confirmBadYAML(text)
	}
	return new(size).addYAML(&document, -1)
}

// confirmBadYAML asks the engines' decoder, provided that the text cannot nest deep enough to stall it.
func confirmBadYAML(text string) error {
	openers := 0
	for _, opener := range []string{"[", "{", "- ", "? ", "*"} {
		openers += strings.Count(text, opener)
	}
	if openers > 50*maxDepth {
		return outOfSight("the document is malformed, or nested past the limit of %d levels", maxDepth)
	}
	if _, err := ctyyaml.Standard.Unmarshal([]byte(text), cty.DynamicPseudoType); err != nil {
		return err
	}
	return outOfSight("the document is not standard YAML")
}

func (s *size) addYAML(node *yaml.Node, depth int) error {
	node = unalias(node)
	if depth > maxDepth {
		return errDepth
	}
	if node.Value == "<<" {
		return disputed("<< anywhere but as the key that merges one mapping")
	}
	s.bytes += len(node.Value)
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			s.elements++
		} else if child.Value == "<<" && child.Style == 0 && unalias(node.Content[i+1]).Kind == yaml.MappingNode {
			continue
		}
		if err := s.addYAML(child, depth+1); err != nil {
			return err
		}
	}
	return s.err()
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
