// Package config reads Terraform configuration: files, modules, blocks, scopes, references and
// the graph of module calls. Expressions are parsed on first use, and only the byte offsets
// of their ranges mean anything: File.Position gives lines and columns.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Problem is a file that cannot be used.
type Problem struct {
	Path    string
	Line    int
	Message string
}

func (p *Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message) }

// File is one configuration file of a module.
type File struct {
	Path string // absolute, with symlinks resolved
	Name string // its name in the module's directory
	Src  []byte // native syntax; for a JSON file, its translation

	json  *jsonSource
	lines func() Lines
}

// JSON reports whether the file is in JSON syntax, which is never edited.
func (f *File) JSON() bool { return f.json != nil }

// Position returns the line and column of an offset into Src, and the text of that line.
func (f *File) Position(offset int) (line, column int, text string) {
	if f.json != nil {
		offset = f.json.original(offset)
	}
	return f.lines().Position(offset)
}

func newFile(path, name string, src []byte) *File {
	return &File{Path: path, Name: name, Src: src, lines: sync.OnceValue(func() Lines { return NewLines(src) })}
}

func (f *File) problem(offset int, message string) *Problem {
	line, _, _ := f.Position(offset)
	return &Problem{Path: f.Path, Line: line, Message: message}
}

func (f *File) diagnosed(diags hcl.Diagnostics) *Problem {
	for _, d := range diags {
		if d.Severity == hcl.DiagError && d.Subject != nil {
			return f.problem(d.Subject.Start.Byte, d.Summary+": "+d.Detail)
		}
	}
	return nil
}

// items outlines the file, or says why it cannot.
func (f *File) items() ([]item, *Problem) {
	if strings.HasSuffix(f.Name, ".json") {
		if problem := f.translateJSON(); problem != nil {
			return nil, problem
		}
	}
	if items, ok := outline(f.Src); ok {
		return items, nil
	}
	if problem := f.validate(); problem != nil {
		return nil, problem
	}
	return nil, f.problem(0, errMalformed.Error())
}

func (f *File) checkLimits() *Problem {
	if at, err := checkLimits(f.Src, func(s *scanner) { s.skipCode(false) }); err != nil {
		return f.problem(at, err.Error())
	}
	return nil
}

func (f *File) validate() *Problem {
	if problem := f.checkLimits(); problem != nil {
		return problem
	}
	_, diags := hclsyntax.ParseConfig(f.Src, f.Path, hcl.InitialPos)
	return f.diagnosed(diags)
}

// ReadFile reads a regular file within the size limit.
func ReadFile(path string) ([]byte, error) { return readUpTo(path, MaxFileSize) }

// readUpTo reads only a regular file: a named pipe would block for ever.
func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file; only regular files are read")
	case info.Size() > limit:
		return nil, errTooLarge
	}
	src := make([]byte, info.Size())
	_, err = io.ReadFull(f, src)
	return src, err
}

// Unreadable is the problem of a file that cannot be read.
func Unreadable(path string, err error) *Problem {
	return &Problem{Path: path, Line: 1, Message: Cause(err).Error()}
}

// Cause is an error of the system without the path, which a message gives in its own way.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Lines turns byte offsets into lines and columns.
type Lines struct {
	src    []byte
	starts []int
}

// NewLines indexes src.
func NewLines(src []byte) Lines {
	starts := []int{0}
	for line := range bytes.Lines(src) {
		if line[len(line)-1] == '\n' {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
	}
	return Lines{src, starts}
}

// Position counts from 1, and counts columns in characters. The text has no line end.
func (l Lines) Position(offset int) (line, column int, text string) {
	offset = min(offset, len(l.src))
	line, _ = slices.BinarySearch(l.starts, offset+1)
	start := l.starts[line-1]
	if start == 0 && bytes.HasPrefix(l.src, bom) {
		start = len(bom)
	}
	content, _, _ := bytes.Cut(l.src[start:], []byte("\n"))
	column = 1 + utf8.RuneCount(l.src[start:max(start, offset)])
	return line, column, strings.TrimSuffix(string(content), "\r")
}

// Span is a range of bytes in a top-level block.
type Span struct {
	File       *File
	Start, End int
	Block      *Block // the innermost block around it
}

// Text is the source of the span.
func (s Span) Text() string { return string(s.File.Src[s.Start:s.End]) }

// Between returns another range of the same block.
func (s Span) Between(start, end int) Span {
	s.Start, s.End = start, end
	return s
}

// Contains reports whether other lies within s.
func (s Span) Contains(other Span) bool {
	return s.File == other.File && s.Start <= other.Start && other.End <= s.End
}

// LineStart is the offset of the line on which the span starts.
func (s Span) LineStart() int { return bytes.LastIndexByte(s.File.Src[:s.Start], '\n') + 1 }

// ParseExpression reads an expression that stands in no file, such as that of --key.
func ParseExpression(text string) (hclsyntax.Expression, error) {
	if err := CheckLimits([]byte(text)); err != nil {
		return nil, err
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, errors.New(diags[0].Summary + ": " + diags[0].Detail)
	}
	return expr, nil
}
