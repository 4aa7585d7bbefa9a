package text

import (
	"context"
	"slices"
	"strconv"
)

// cutTotals leaves out the rows of totals and notes, which can be recognized only once the whole file has been surveyed.
// They must not affect the columns' types, so a file that has some is surveyed again without them.
func (s *surveyed) cutTotals(ctx context.Context, by surveyor) error {
	rows := by.lastRows(s.survey)
	footer, undecided := by.findFooter(ctx, s.survey, rows)
	// Subtotals are looked for only if the survey has met one before the last rows, or those have one that no footer explains.
	isSubtotal := func(r lastRow) bool { return subtotalLabel(r.cells) != "" }
	early := len(rows) > 0 && s.labelledAt < rows[0].from
	if s.options.Footer == nil && (early || slices.ContainsFunc(rows[:len(rows)-len(footer)], isSubtotal)) {
		if err := s.cutSubtotals(ctx, by); err != nil {
			return err
		}
		if s.dialect.omitted != nil {
			footer, undecided = by.findFooter(ctx, s.survey, by.lastRows(s.survey))
		}
	}
	if undecided != nil {
		return undecided
	}
	if err := s.cutFooter(ctx, by, footer); err != nil || s.dialect.Total == nil {
		return err
	}
	return by.proveTotal(ctx, s.survey)
}

func (s *surveyed) cutSubtotals(ctx context.Context, by surveyor) (err error) {
	if s.dialect.omitted, err = by.findSubtotals(ctx); s.dialect.omitted == nil || err != nil {
		return err
	}
	s.dialect.Findings = append(s.dialect.Findings, subtotalRule.Found("the totals within file %q are left out: %d in all, from line %d on",
		s.stored.Path, len(s.dialect.omitted), by.source.lineAt(s.dialect.omitted[0])))
	s.survey, err = by.survey(ctx)
	return err
}

func (s *surveyed) cutFooter(ctx context.Context, by surveyor, footer []lastRow) (err error) {
	if len(footer) == 0 {
		return nil
	}
	if s.options.Footer == nil {
		s.dialect.Findings = append(s.dialect.Findings,
			footerRule.Found("the end of file %q is left out as a footer, from: %s", s.stored.Path, excerpt(footer[0].text)))
	}
	if s.dialect.omitted == nil { // stating the option would bring the subtotals back
		s.dialect.Options = append(s.dialect.Options, footerRule.Is(strconv.Itoa(len(footer))))
	}
	by.end = footer[0].from
	s.survey, err = by.survey(ctx)
	return err
}
