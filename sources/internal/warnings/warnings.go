// Package warnings tells a statement's client of the files and records that its scans leave out.
package warnings

import (
	"sync"

	"github.com/pail/pail/internal/sqlerr"
)

// Sender sends one statement's warnings, one at a time. It is safe for concurrent use.
type Sender struct {
	mu   sync.Mutex
	warn func(*sqlerr.Error)
	told map[string]bool
}

// NewSender returns one that calls warn, which may be nil.
func NewSender(warn func(*sqlerr.Error)) *Sender { return &Sender{warn: warn} }

func (s *Sender) send(warning *sqlerr.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.warn != nil {
		s.warn(warning)
	}
}

// SendOnce sends a message unless it has been sent before, as when a statement names a table twice.
func (s *Sender) SendOnce(warning *sqlerr.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.warn == nil || s.told[warning.Message] {
		return
	}
	if s.told == nil {
		s.told = map[string]bool{}
	}
	s.told[warning.Message] = true
	s.warn(warning)
}

// SkippedFile warns that the rest of a file is not read.
func (s *Sender) SkippedFile(path string, cause *sqlerr.Error) {
	s.SendOnce(sqlerr.New(sqlerr.Warning, "skipping the rest of file %q", path).WithDetail("%s", cause.Message))
}
