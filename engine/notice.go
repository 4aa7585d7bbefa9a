package engine

import (
	"github.com/pail/pail/internal/sqlerr"
)

type notice struct {
	severity Severity
	content  *sqlerr.Error
}

// inform and warn may be called from any goroutine. The notice waits for sendNotices.
func (s *Session) inform(e *sqlerr.Error) {
	if !s.settings.Current().HideNotices {
		s.queue(notice{Notice, e})
	}
}

func (s *Session) warn(e *sqlerr.Error) {
	if !s.settings.Current().HideWarnings {
		s.queue(notice{Warning, e})
	}
}

func (s *Session) queue(n notice) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.login.Notify != nil {
		s.notices = append(s.notices, n)
	}
}

func (s *Session) takeNotices() (notices []notice) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	notices, s.notices = s.notices, nil
	return notices
}

func (s *Session) sendNotices() {
	for _, n := range s.takeNotices() {
		s.login.Notify(n.severity, n.content)
	}
}

// complete ends a statement, after its notices.
func (s *Session) complete(w ResultWriter, tag string) error {
	s.sendNotices()
	s.completeEntry(tag)
	return w.Complete(tag)
}
