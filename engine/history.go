package engine

import (
	"strconv"
	"strings"
	"time"

	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/parser"
)

// historyText hides the strings of a statement that takes a password. The history looks through the others later, off the statement's path.
func historyText(parsed *parser.Statement) string {
	if parsed.MayHoldSecret() {
		return parsed.RedactedText()
	}
	return parsed.Text()
}

// beginEntry starts the history's entry of a statement, which ends with the statement or with its request.
func (s *Session) beginEntry(sql string) {
	if s.engine.history != nil && !s.own {
		s.entry = &history.Entry{
			Started: time.Now(), User: s.login.User, UserKey: s.key, Client: s.clientAddress,
			Application: s.settings.Current().Show("application_name"), Query: sql, SQLState: string(sqlerr.SuccessfulCompletion),
		}
	}
}

// recordIfFailed is for the steps before Execute, which leave an entry only if they fail. It returns their error.
func (s *Session) recordIfFailed(parsed *parser.Statement, err error) error {
	if err != nil && parsed != nil {
		s.beginEntry(historyText(parsed))
	}
	return err
}

// endEntry adds the running statement's entry to the history, if there is one.
func (s *Session) endEntry(err error) {
	e := s.entry
	if e == nil {
		return
	}
	if err != nil {
		e.SQLState = string(sqlerr.From(err).Code)
	}
	s.entry, e.Duration = nil, time.Since(e.Started)
	s.engine.history.Add(e)
}

// completeEntry is endEntry for a statement that has succeeded. Its tag may end in a number of rows.
func (s *Session) completeEntry(tag string) {
	if blank := strings.LastIndexByte(tag, ' '); s.entry != nil && blank >= 0 {
		rows, _ := strconv.ParseInt(tag[blank+1:], 10, 64)
		s.entry.Rows += rows
	}
	s.endEntry(nil)
}

// resumeEntry starts or continues that of a portal, whose time runs from its Bind, where a query is planned.
func (s *Session) resumeEntry(p *portal) {
	if s.entry, p.entry = p.entry, nil; s.entry != nil {
		return
	}
	if s.beginEntry(historyText(p.parsed)); s.entry != nil && p.prepared != nil {
		s.entry.Started = p.created
	}
}

func (s *Session) suspendEntry(p *portal, rows int64) {
	if p.entry, s.entry = s.entry, nil; p.entry != nil {
		p.entry.Rows += rows
	}
}

// closingEntry closes a portal's rows. If it was left unfinished, that ends its entry.
func (s *Session) closingEntry(p *portal, closeRows func()) {
	if p.entry == nil {
		closeRows()
		return
	}
	running := s.entry
	s.entry = p.entry
	closeRows()
	s.endEntry(nil)
	s.entry = running
}

func (s *Session) recordPlan(p *physical.Plan) {
	for i := 0; s.entry != nil && i < len(p.Decisions); i++ {
		switch p.Decisions[i].Kind {
		case physical.Merged:
			s.entry.Merges++
		case physical.MergeDeclined:
			s.entry.Declines++
		case physical.ExchangeSkipped:
			s.entry.ShufflesSkipped++
		default:
		}
	}
}

func (s *Session) recordScanned(bytes int64) {
	if s.entry != nil {
		s.entry.ScannedBytes += bytes
	}
}
