package edit

import "tf-fixkeys/internal/config"

// Task is something that is left to do by hand.
type Task struct {
	Path    string // absolute
	Line    int    // in the file as the run leaves it
	Message string
}

// TaskAt is a task in a file to which no fix adds a line, such as a test file.
func TaskAt(s config.Span, message string) Task {
	line, _, _ := s.File.Position(s.Start)
	return Task{s.File.Path, line, message}
}
