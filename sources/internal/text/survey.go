package text

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/pail/pail/internal/cores"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/spell"
)

const (
	// surveyRows is few, so that a wide file's cells stay in the processor's cache.
	surveyRows = 128
	// nowhere is the offset of the record after the last.
	nowhere = math.MaxInt64
)

// survey is what one pass learns of a stretch of a file, or of all of it.
type survey struct {
	// first is the offset of the stretch's first record, and next that of the one after its last.
	first, next int64
	blocks      []block
	// names are the fields', if records name them.
	names []string
	// apart are the folded names that one record spells in two ways. aliases are other spellings of a field's name.
	apart    map[string]bool
	aliases  map[string]int
	evidence []evidence
	// damaged says that some record has bytes that are not text. The first such record is at damagedAt.
	damaged   bool
	damagedAt int64

	rows, flawed int64
	// problem describes the first flaw, which is at problemAt.
	problem   *sqlerr.Error
	problemAt int64
	// tail is empty unless the text is delimited.
	tail        []tailRecord
	headerAgain bool
	// labelledAt is the offset of the first record within reportBytes that may be a subtotal, or nowhere.
	labelledAt int64
}

// block is a run of records that is read on its own.
type block struct{ offset, rows int64 }

// surveyor surveys one file in one dialect.
type surveyor struct {
	*Format
	source  *source
	dialect *Dialect
	// end is the offset of the footer, or nowhere.
	end int64
}

// tailLength is the number of last records that footerRule needs.
func (s surveyor) tailLength() int {
	switch {
	case len(s.dialect.Names) == 0:
		return 0
	case s.options.Footer != nil:
		return *s.options.Footer
	}
	return tailRows
}

// survey cuts a file into stretches, and surveys them in parallel, each from
// where a record seems to begin. A quoted line end can deceive that guess. The
// stretch before shows the truth, and a wrong stretch is surveyed again.
func (s surveyor) survey(ctx context.Context) (*survey, error) {
	all := &survey{next: int64(s.dialect.Start), labelledAt: nowhere, apart: map[string]bool{}}
	if !s.source.seekable() || s.source.stored.Size <= s.blockSize {
		return s.stretch(ctx, all.next, nowhere, false)
	}
	guesses, places := make([]*survey, 8*cores.Count()), map[string]int{}
	for round := all.next; all.next != nowhere; round += int64(len(guesses)) * s.blockSize {
		start := func(i int) int64 { return round + int64(i)*s.blockSize }
		parallel.For(len(guesses), func(i int) {
			if guesses[i] = nil; start(i) < s.source.stored.Size && s.dialect.Opening != "" {
				guesses[i], _ = s.stretch(ctx, max(start(i)-1, 0), start(i+1), true)
			}
		})
		for i, part := range guesses {
			if all.next >= start(i+1) {
				continue
			}
			if part == nil || part.first != all.next {
				var err error
				if part, err = s.stretch(ctx, all.next, start(i+1), false); err != nil {
					return nil, err
				}
			}
			if all.extend(part, places); len(all.evidence) > MaxFields {
				return nil, s.source.tooWide()
			}
			all.tail = all.tail[max(len(all.tail)-s.tailLength(), 0):]
		}
	}
	return all, nil
}

func (s *source) tooWide() error {
	return sqlerr.New(sqlerr.TooManyColumns, "file %q has more than %d columns", s.stored.Path, MaxFields)
}

// stretch surveys the records that begin between two offsets. If it is to guess and cannot, it returns nil.
func (s surveyor) stretch(ctx context.Context, from, until int64, guess bool) (_ *survey, err error) {
	defer sqlerr.Recover(&err)
	w, err := openWindow(s.source, s.dialect, from, format.Unmetered{})
	if err != nil {
		return nil, err
	}
	defer w.close()
	if guess && !w.seekOpening(s.dialect.Opening) {
		return nil, nil
	}
	b := NewBatch(len(s.dialect.Names), surveyRows)
	b.fields, b.growing = map[string]int{}, true
	result := &survey{first: nowhere, next: nowhere, labelledAt: nowhere, apart: map[string]bool{}}
	observer := observer{spell.NewTemplate(s.options.DateFormat), s.dialect.Markup}
	twins := twins{fields: map[string][]int{}}
	for more := true; more; more = len(b.Records) > 0 && result.next == nowhere {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := w.next(b); err != nil {
			return nil, err
		}
		if len(b.Columns) > MaxFields {
			return nil, s.source.tooWide()
		}
		rows := result.admit(w, b, min(until, s.end))
		if twins.watch(b, rows, result.apart); rows > 0 && s.tailLength() > 0 {
			result.remember(w, b.Records[:rows], s.dialect, s.tailLength())
		}
		result.evidence = append(result.evidence, make([]evidence, len(b.Columns)-len(result.evidence))...)
		for field, cells := range b.Columns {
			observer.observe(&result.evidence[field], cells[:rows])
		}
		if s.tailLength() > 0 {
			result.watchForSubtotals(w, b, rows)
		}
	}
	if result.next >= s.end {
		result.next = nowhere
	}
	if result.names, result.headerAgain = b.names, b.HeaderAgain; result.rows > 0 {
		result.blocks = []block{{result.first, result.rows}}
	}
	return result, nil
}

// admit counts the records of a batch that begin before until, and returns their number.
func (s *survey) admit(w *window, b *Batch, until int64) int {
	records := b.Records
	if len(records) == 0 {
		return 0
	}
	s.first = min(s.first, w.offset+int64(records[0].From))
	if beyond := slices.IndexFunc(records, func(r Record) bool { return w.offset+int64(r.From) >= until }); beyond >= 0 {
		s.next, records = w.offset+int64(records[beyond].From), records[:beyond]
	}
	for i := range records {
		r := &records[i]
		if r.Flaw == Sound {
			continue
		}
		if s.flawed++; s.flawed == 1 {
			s.problem, s.problemAt = w.source.flawOf(r, w.text), w.offset+int64(r.At)
		}
		if r.Flaw == TooMany { // its cells are probably in the wrong columns
			b.Forget(i)
		}
	}
	if len(records) > 0 {
		s.findDamage(w, records)
	}
	s.rows += int64(len(records))
	return len(records)
}

// findDamage notes the first record that has bytes that are not text. It ignores the bytes between records,
// since whether a block has those depends on where it was cut.
func (s *survey) findDamage(w *window, records []Record) {
	if s.damaged || w.source.isText(w.text[records[0].From:records[len(records)-1].To]) {
		return
	}
	if i := slices.IndexFunc(records, func(r Record) bool { return !w.source.isText(w.text[r.From:r.To]) }); i >= 0 {
		s.damaged, s.damagedAt = true, w.offset+int64(records[i].From)
	}
}

// extend adds the stretch that follows. places numbers the names so far.
func (s *survey) extend(part *survey, places map[string]int) {
	for field := range part.evidence {
		e := &part.evidence[field]
		if part.names != nil {
			name := part.names[field]
			if _, known := places[name]; !known {
				places[name], s.names = len(s.names), append(s.names, name)
			}
			field = places[name]
		}
		if field == len(s.evidence) {
			s.evidence = append(s.evidence, evidence{})
		}
		s.evidence[field].add(e)
	}
	if s.flawed == 0 {
		s.problem, s.problemAt = part.problem, part.problemAt
	}
	if !s.damaged {
		s.damaged, s.damagedAt = part.damaged, part.damagedAt
	}
	maps.Copy(s.apart, part.apart)
	s.labelledAt = min(s.labelledAt, part.labelledAt)
	s.tail, s.headerAgain = append(s.tail, part.tail...), s.headerAgain || part.headerAgain
	s.next, s.blocks, s.rows, s.flawed = part.next, append(s.blocks, part.blocks...), s.rows+part.rows, s.flawed+part.flawed
}
