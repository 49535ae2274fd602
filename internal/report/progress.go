package report

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// Progress is one line of a terminal that counts modules. It is safe for concurrent use.
type Progress struct {
	w io.Writer

	mu    sync.Mutex
	drawn time.Time // zero while the line is empty
}

// NewProgress draws nothing until the first Update.
func NewProgress(w io.Writer) *Progress { return &Progress{w: w} }

// Update redraws the line, at most ten times a second.
func (p *Progress) Update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.drawn) >= progressInterval {
		p.drawn = time.Now()
		fmt.Fprintf(p.w, "%sChecked %d of %s", eraseLine, done, counted(total, "module"))
	}
}

// Clear erases the line, so that other output can follow.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.drawn.IsZero() {
		p.drawn = time.Time{}
		fmt.Fprint(p.w, eraseLine)
	}
}
