package history

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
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
	first := Entry{time.UnixMicro(7), time.Second, "ann", "key", "::1", "psql", "table t", "00000", 1, 2, 3, 4, 5}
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
	if got := entries(l); !slices.Equal(got, []Entry{first, {Started: first.Started, Query: "redacted"}}) {
		t.Errorf("got %v", got)
	}
}

func TestLongSQLIsCutBetweenCharacters(t *testing.T) {
	l := open(t, "", 1<<20)
	l.Add(&Entry{Query: strings.Repeat("€", MaxQueryBytes)})
	if got := entries(l)[0].Query; got != strings.Repeat("€", MaxQueryBytes/len("€")) {
		t.Errorf("kept %d bytes", len(got))
	}
}
