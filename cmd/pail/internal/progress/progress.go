// Package progress shows a status line on a terminal during long work, and erases it afterwards.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	// silence is how long nothing must have been printed before the line appears.
	silence  = 500 * time.Millisecond
	interval = 100 * time.Millisecond
	erase    = "\r\x1b[K"
)

// Line is a line of progress. A nil Line shows nothing.
type Line struct {
	terminal io.Writer
	done     chan struct{}

	mutex sync.Mutex
	shown bool
	// printed is when other output last came. midLine is set if that did not end its line.
	printed time.Time
	midLine bool
}

// Start shows what describe says until Stop, if w is a terminal.
func Start(w io.Writer, describe func() string) *Line {
	if !isTerminal(w) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	start := time.Now()
	l := &Line{terminal: w, done: make(chan struct{}), printed: start}
	go func() {
		ticks := time.NewTicker(interval)
		defer ticks.Stop()
		for {
			select {
			case now := <-ticks.C:
				l.draw(now, fmt.Sprintf("%s (%.1f s)", describe(), now.Sub(start).Seconds()))
			case <-l.done:
				return
			}
		}
	}()
	return l
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (l *Line) draw(now time.Time, text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.midLine && now.Sub(l.printed) >= silence {
		fmt.Fprint(l.terminal, erase, text)
		l.shown = true
	}
}

// clear takes the line back, before other output.
func (l *Line) clear(midLine bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.shown {
		fmt.Fprint(l.terminal, erase)
	}
	l.shown, l.printed, l.midLine = false, time.Now(), midLine
}

// Stop takes the line back for good.
func (l *Line) Stop() {
	if l != nil {
		close(l.done)
		l.clear(true)
	}
}

// Around returns w, made to clear the line first if it writes to a terminal.
func (l *Line) Around(w io.Writer) io.Writer {
	if l == nil || !isTerminal(w) {
		return w
	}
	return clearing{l, w}
}

type clearing struct {
	line *Line
	next io.Writer
}

func (c clearing) Write(p []byte) (int, error) {
	c.line.clear(len(p) > 0 && p[len(p)-1] != '\n')
	return c.next.Write(p)
}
