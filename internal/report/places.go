package report

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"tf-fixkeys/internal/edit"
)

const (
	maxPlaces      = 200
	minPatternUses = 4 // fewer paths are printed whole, so that a click opens them
)

// places lists sorted locations in few lines:
//
//	live/app/main.tf:12, also lines 30 and 41
//	live/*/ram.tf:7, where * is apex, ccms, nomis and oasys
func (p *page) places(all []edit.Location) {
	shown := all[:min(len(all), maxPlaces)]
	var files []placesInFile
	for _, file := range groupBy(shown, func(l edit.Location) string { return l.Path }) {
		files = append(files, placesInFile{Escape(p.relative(file[0].Path)), lineSuffix(file)})
	}
	// Copies in sibling directories have the shortest names, so they go first.
	files = p.patterns(files, func(f placesInFile) string { return path.Dir(path.Dir(f.path)) + "/" + path.Base(f.path) + f.lines })
	files = p.patterns(files, func(f placesInFile) string { return path.Base(f.path) + f.lines })
	for _, file := range files {
		p.item(file.path + file.lines)
	}
	if more := len(all) - len(shown); more > 0 {
		p.item(fmt.Sprintf("and %d more: --format concise lists them all", more))
	}
}

type placesInFile struct{ path, lines string }

// patterns prints each large group of files with one key as a pattern, and returns the other files.
func (p *page) patterns(files []placesInFile, key func(placesInFile) string) (rest []placesInFile) {
	for _, copies := range groupBy(files, key) {
		if len(copies) < minPatternUses {
			rest = append(rest, copies...)
			continue
		}
		var paths []string
		for _, file := range copies {
			paths = append(paths, file.path)
		}
		pattern, names := asPattern(paths)
		p.item(pattern + copies[0].lines + ", where * is " + joinWords(names))
	}
	return rest
}

// lineSuffix is what follows the path of some locations in one file.
func lineSuffix(file []edit.Location) string {
	var lines []string
	for _, l := range file {
		if l.Line > 0 {
			lines = append(lines, strconv.Itoa(l.Line))
		}
	}
	switch lines = slices.Compact(lines); len(lines) {
	case 0:
		return ""
	case 1:
		return ":" + lines[0]
	case 2:
		return ":" + lines[0] + ", also line " + lines[1]
	}
	return ":" + lines[0] + ", also lines " + joinWords(lines[1:])
}

// asPattern splits paths into the directories and the file name that they share, around a *, and what
// the * stands for in each.
func asPattern(paths []string) (pattern string, names []string) {
	first := strings.Split("./"+paths[0], "/") // with ./, a file in the working directory has a name too
	head, tail, shortest := len(first), len(first), len(first)
	for _, name := range paths {
		parts := strings.Split("./"+name, "/")
		sameHead, _ := sharedEnds(first, parts)
		sameTail, _ := sharedEnds(reversed(first), reversed(parts))
		head, tail, shortest = min(head, sameHead), min(tail, sameTail), min(shortest, len(parts))
	}
	// Leave each path at least one part for the *.
	tail = min(tail, shortest-1)
	head = min(head, shortest-tail-1)
	for _, name := range paths {
		parts := strings.Split("./"+name, "/")
		names = append(names, strings.TrimPrefix(strings.Join(parts[head:len(parts)-tail], "/"), "./"))
	}
	pattern = strings.Join(slices.Concat(first[:head], []string{"*"}, first[len(first)-tail:]), "/")
	return strings.TrimPrefix(pattern, "./"), names
}

func reversed(parts []string) []string {
	parts = slices.Clone(parts)
	slices.Reverse(parts)
	return parts
}
