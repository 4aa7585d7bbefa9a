package text

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// member is a file while its table is being decided.
type member struct {
	*surveyed
	// first is what the file showed on its own.
	first *surveyed
	err   error
}

// agreement makes the files of a table agree on their options. One file may show too little, as on a day with a single order.
// So if the guess for a file differs from that for its table, the file is surveyed again with the table's options.
type agreement struct {
	*Format
	ctx      context.Context
	members  []*member
	findings []Finding
}

func (a *agreement) agree() {
	if a.options.Delimiter == "" {
		a.agreeOnDelimiter()
	}
	if a.options.Header == nil {
		a.agreeOnHeader()
	}
	if a.options.RowTag == "" {
		a.agreeOnRowTag()
	}
}

// where returns the members that have not failed, and pass a test.
func (a *agreement) where(test func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(a.members), func(m *member) bool { return m.err != nil || !test(m) })
}

// again surveys a file with other options. The result is kept with the file's first survey.
func (a *agreement) again(m *member, o Options) (s *surveyed, err error) {
	defer sqlerr.Recover(&err)
	key := fmt.Sprintf("%q %t %t %q %q", o.Delimiter, o.Header == nil, o.Header != nil && *o.Header, o.Names, o.RowTag)
	if known, ok := m.first.others.Load(key); ok {
		return known.(*surveyed), nil
	}
	src, f := m.source, *a.Format
	src.opener, f.options = func() (storage.Handle, error) { return m.system.Open(a.ctx, m.stored) }, o
	if s, err = f.examine(a.ctx, m.system, src); err == nil {
		m.first.others.Store(key, s)
	}
	return s, err
}

// agreeOnDelimiter gives the delimiter of most rows to each file in which it cuts as many cells. Others keep their own.
func (a *agreement) agreeOnDelimiter() {
	rows := map[string]int64{}
	delimited := a.where(func(m *member) bool { return len(m.dialect.FirstRow) > 1 })
	for _, m := range delimited {
		rows[m.dialect.Delimiter] += m.rows + 1
	}
	if len(rows) < 2 {
		return
	}
	model := slices.MaxFunc(delimited, func(x, y *member) int {
		return cmp.Or(cmp.Compare(rows[x.dialect.Delimiter], rows[y.dialect.Delimiter]), cmp.Compare(x.rows, y.rows))
	}).dialect
	others := a.where(func(m *member) bool {
		has := func(cell string) bool { return strings.Contains(cell, model.Delimiter) }
		return m.dialect.Delimiter != model.Delimiter && slices.ContainsFunc(m.dialect.FirstRow, has)
	})
	parallel.For(len(others), func(i int) {
		m, o := others[i], others[i].options
		o.Delimiter = model.Delimiter
		if s, err := a.again(m, o); storage.Interrupted(err) {
			m.err = err
		} else if err == nil && len(s.dialect.FirstRow) == len(model.FirstRow) && s.flawed <= m.flawed {
			m.surveyed = s
		}
	})
}

// foldName spells a column's name as files are matched by it.
func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// nameCounts counts the files whose first row has each name.
type nameCounts map[string]int

func namesOf(members []*member) nameCounts {
	counts := nameCounts{}
	for _, m := range members {
		own := map[string]bool{"": true}
		for _, cell := range m.dialect.FirstRow {
			if name := foldName(cell); !own[name] {
				own[name], counts[name] = true, counts[name]+1
			}
		}
	}
	return counts
}

// share returns the fraction of the names in a file's first row that occur in at least the given number of files.
func (c nameCounts) share(m *member, files int) float64 {
	shared := 0
	for _, cell := range m.dialect.FirstRow {
		if c[foldName(cell)] >= files {
			shared++
		}
	}
	return float64(shared) / float64(len(m.dialect.FirstRow))
}

// agreeOnHeader lets the files that surely have a header, or surely have none, decide for the rest.
func (a *agreement) agreeOnHeader() {
	all := a.where(func(m *member) bool { return len(m.dialect.FirstRow) > 0 })
	firstRows := namesOf(a.where(func(m *member) bool { return m.dialect.Header != NoHeader }))
	var sure, rest []*member
	for _, m := range all {
		if h := m.dialect.Header; h == ProvenHeader || h == PresumedHeader && firstRows.share(m, 2) > 0.5 {
			sure = append(sure, m)
		} else {
			rest = append(rest, m)
		}
	}
	switch {
	case len(sure) > 0:
		a.followHeaders(all, sure, rest)
	case slices.ContainsFunc(all, func(m *member) bool { return m.dialect.Header == NoHeader }):
		presumed := a.where(func(m *member) bool { return m.dialect.Header == PresumedHeader })
		parallel.For(len(presumed), func(i int) { a.setHeader(presumed[i], false, nil) })
	case len(all) > 1 && !slices.ContainsFunc(all, func(m *member) bool { return !m.asWideAs(all[0]) }):
		a.fail(HeaderRule.undecided("files %q and %q begin with different words, which may be names or rows",
			all[0].stored.Path, all[1].stored.Path))
	default:
		for _, m := range all {
			a.findings = append(a.findings, HeaderRule.Found("the first row of file %q is taken as its header, "+
				"though nothing shows that it is one: %s", m.stored.Path, excerpt(strings.Join(m.dialect.FirstRow, ", "))))
		}
	}
}

func (m *member) asWideAs(other *member) bool {
	return len(m.dialect.FirstRow) == len(other.dialect.FirstRow)
}

// followHeaders decides the rest of the files. One that begins with the table's names has a header.
// Any other borrows the names of the file before it, as when only the first part of an export has them.
func (a *agreement) followHeaders(all, sure, rest []*member) {
	known := namesOf(sure)
	var tasks []func()
	for _, m := range rest {
		share, headerSource := known.share(m, 1), headerSourceFor(m, sure)
		switch {
		case m.dialect.Header == PresumedHeader && share > 0:
		case share > 0.5:
			tasks = append(tasks, func() { a.setHeader(m, true, nil) })
		case headerSource == nil && a.inferred:
			m.err = sqlerr.New(sqlerr.DataCorrupted, "file %q has none of the columns of file %q",
				m.stored.Path, sure[0].stored.Path).
				WithHint("Move it, declare the table with a glob that leaves it out, or state the option header.")
		case headerSource == nil:
		case m == all[0] && len(sure) == 1 && a.inferred: // a stray word above numbers would look just so
			a.fail(HeaderRule.undecided("file %q seems to have a header, but file %q before it has none",
				headerSource.stored.Path, m.stored.Path))
			return
		default:
			a.findings = append(a.findings,
				HeaderRule.Found("file %q has no header, and takes that of file %q", m.stored.Path, headerSource.stored.Path))
			tasks = append(tasks, func() { a.setHeader(m, false, headerSource.dialect.FirstRow) })
		}
	}
	parallel.For(len(tasks), func(i int) { tasks[i]() })
}

// headerSourceFor returns the last file before m that is as wide, or else the first after it, or nil.
func headerSourceFor(m *member, sure []*member) (headerSource *member) {
	for _, other := range sure {
		if other.asWideAs(m) && (headerSource == nil || other.stored.Path < m.stored.Path) {
			headerSource = other
		}
	}
	return headerSource
}

func (a *agreement) setHeader(m *member, header bool, names []string) {
	o := m.options
	o.Header, o.Names = &header, names
	a.adopt(m, o)
}

func (a *agreement) adopt(m *member, o Options) {
	if s, err := a.again(m, o); err != nil {
		m.err = err
	} else {
		m.surveyed = s
	}
}

// fail gives the error to all the files, so that no setting can skip some of them and leave only a part of the table.
func (a *agreement) fail(err error) {
	for _, m := range a.members {
		m.err = err
	}
}

// agreeOnRowTag takes the outermost element that repeats in some file. If none does, it takes the innermost guess.
func (a *agreement) agreeOnRowTag() {
	tagged := a.where(func(m *member) bool { return m.dialect.Row.Tag != "" })
	if len(tagged) == 0 {
		return
	}
	rank := func(m *member) int {
		if m.dialect.Row.Repeats {
			return 2*MaxDepth - m.dialect.Row.Depth
		}
		return m.dialect.Row.Depth
	}
	model := slices.MaxFunc(tagged, func(x, y *member) int { return cmp.Compare(rank(x), rank(y)) })
	tag := model.dialect.Row.Tag
	others := a.where(func(m *member) bool { return m.dialect.Row.Tag != tag })
	parallel.For(len(others), func(i int) {
		o := others[i].options
		o.RowTag = tag
		a.adopt(others[i], o)
	})
	for _, m := range others {
		switch own := m.first.dialect.Row; {
		case m.err != nil || m.rows > 0:
		case own.Repeats:
			a.fail(RowTagRule.undecided("the rows of file %q seem to be <%s>, but those of file %q <%s>",
				model.stored.Path, tag, m.stored.Path, own.Tag))
		case own.Depth > 1:
			a.findings = append(a.findings, RowTagRule.Found("file %q has no <%s>, and so no rows", m.stored.Path, tag))
		}
	}
}
