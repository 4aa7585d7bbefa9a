package history

import (
	"encoding/binary"
	"hash/crc32"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/sqlerr"
)

func open(t *testing.T, folder string, limit int64) *Log {
	t.Helper()
	l, err := Open(Config{Folder: folder, Limit: limit, Redact: strings.ToLower, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func entries(l *Log) (all []Entry) {
	for _, segment := range l.Segments() {
		for e := range segment.Entries() {
			all = append(all, *e)
		}
	}
	return all
}

func TestOnlyTheLatestEntriesStayWithinTheLimit(t *testing.T) {
	const limit, count = 64 << 10, 5000
	for _, folder := range []string{t.TempDir(), ""} {
		l := open(t, folder, limit)
		for i := range int64(count) {
			l.Add(&Entry{Rows: i, Query: "SELECT 1"})
		}
		kept, bytes := entries(l), int64(0)
		for i, e := range kept {
			if e.Rows != int64(count-len(kept)+i) {
				t.Fatalf("entry %d of %d is number %d", i, len(kept), e.Rows)
			}
		}
		for _, segment := range l.Segments() {
			bytes += segment.bytes
		}
		files, _ := os.ReadDir(folder)
		if bytes > limit || bytes < limit/2 || folder != "" && len(files) != len(l.Segments()) {
			t.Errorf("%d bytes in %d files", bytes, len(files))
		}
	}
}

func TestARestartContinuesAfterATornEntry(t *testing.T) {
	folder := t.TempDir()
	l := open(t, folder, 1<<20)
	first := Entry{time.UnixMicro(7), time.Second, "ann", "key", "::1", "psql", "table t", "00000", 1, 2, 3, 4, 5, 6, true, false, true, "public", "UTC", nil, ""}
	l.Add(new(first))
	l.Add(&Entry{Query: "torn"})
	last := l.Segments()[0]
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(last.path, last.bytes-1); err != nil {
		t.Fatal(err)
	}
	l = open(t, folder, 1<<20)
	l.Add(&Entry{Started: first.Started, Query: "REDACTED"})
	if got := entries(l); !slices.Equal(got, []Entry{first, {Started: first.Started, Query: "redacted", ID: 7}}) {
		t.Errorf("got %v", got)
	}
}

func TestARecordOfTheFirstFormatIsRead(t *testing.T) {
	body := "\x0e\x02\x04\x00\x00\x00\x00\x06ann\x00\x00\x00\x0etable t\x0a00000"
	record := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), crc32.ChecksumIEEE([]byte(body)))
	var got Entry
	got.decode(append(record, body...))
	if want := (Entry{Started: time.UnixMicro(7), Duration: 1, Rows: 2, User: "ann", Query: "table t", SQLState: "00000", ID: 7}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestAReportShowsNoValueThatTheSQLLacks(t *testing.T) {
	for _, c := range []struct{ sql, message, wantMessage, wantFilter string }{
		{`select 'hush'::int`, `invalid integer: "hush"`, `invalid integer: "hush"`, `(note = 'hush')`},
		{`select $1::int`, `invalid integer: "hush"`, `invalid integer: "?"`, `(note = ?)`},
		{`select $1::int`, `invalid integer: "in"hush"t"`, `invalid integer: "?"`, `(note = ?)`},
		{`select nothing, $1`, `column "nothing" does not exist`, `column "nothing" does not exist`, `(note = ?)`},
		{`alter role a pasword '?'`, `syntax error at or near "'hush'"`, `syntax error at or near "?"`, `(note = ?)`},
		{`alter role ...`, `unterminated string at or near "'a"hush"`, `unterminated string at or near "?"`, `(note = ?)`},
	} {
		l, report := open(t, "", 1<<20), &Report{Plan: &explain.Step{Inputs: []explain.Step{{Details: []explain.Detail{{Label: "Filter", Text: `(note = 'hush')`}}}}}}
		report.SetError(sqlerr.New(sqlerr.SyntaxError, "%s", c.message))
		l.Add(&Entry{Query: c.sql, Unsaved: report})
		if got := entries(l)[0].Report(); got.Error.Message != c.wantMessage || got.Plan.Inputs[0].Details[0].Text != c.wantFilter {
			t.Errorf("%s: got %q and %v", c.sql, got.Error.Message, got.Plan.Inputs[0].Details)
		}
	}
}

func TestOnlyQuickStatementsLoseTheirPlansOnABusyServer(t *testing.T) {
	l, start, kept := open(t, "", 1<<20), time.Now(), 0
	for range 2 * planBurst {
		if l.WantsPlan(&Entry{Started: start}) {
			kept++
		}
	}
	if kept != planBurst || !l.WantsPlan(&Entry{Started: start.Add(-time.Hour), Duration: time.Hour}) || !l.WantsPlan(&Entry{Started: start.Add(time.Second)}) {
		t.Errorf("kept %d", kept)
	}
}

func TestLongSQLIsCutBetweenCharacters(t *testing.T) {
	l := open(t, "", 1<<20)
	l.Add(&Entry{Query: strings.Repeat("€", MaxQueryBytes)})
	if got := entries(l)[0].Query; got != strings.Repeat("€", MaxQueryBytes/len("€")) {
		t.Errorf("kept %d bytes", len(got))
	}
}
