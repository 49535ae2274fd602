package script

import (
	"bytes"
	"encoding/json"
	"strings"
)

const recordMark = "# tf-fixkeys record: "

// Record is what a script says of itself, for later runs. Its format is a contract.
type Record struct {
	File        string   `json:"file"` // a copy under another name is the user's
	Root        string   `json:"root"` // relative to the script
	Environment string   `json:"environment"`
	Blocks      []string `json:"blocks"` // those that it gives new keys, as the root names them, without keys
	Earlier     string   `json:"earlier,omitempty"`
}

// Read finds the record in a file of some name. It is false unless tf-fixkeys wrote the file.
func Read(name string, src []byte) (r Record, isOurs bool) {
	if !IsFileName(name) {
		return r, false
	}
	_, rest, found := bytes.Cut(src, []byte("\n"+recordMark))
	line, _, _ := strings.Cut(string(rest), "\n")
	isOurs = found && json.Unmarshal([]byte(line), &r) == nil && r.File == name
	return r, isOurs
}

func (r Record) comment() string {
	encoded, _ := json.Marshal(r) // it holds nothing that can fail
	return recordMark + string(encoded)
}
