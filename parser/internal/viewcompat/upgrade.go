package viewcompat

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
)

// maxTrials is how many choices of hidden columns are tried for one view, before no further column is hidden.
const maxTrials = 3000

// HiddenColumn is a column of the relation that a name or a call means.
type HiddenColumn struct {
	Written      statement.Name
	Call, Column string
}

// Use is a relation that a view's query names.
type Use struct {
	statement.Use
	// InFolders is true of the columns whose values are in the names of folders.
	InFolders map[string]bool
}

// Bound is the outcome of binding a view's query. After a failure it has only the Uses that were met until then.
type Bound struct {
	Uses  []Use
	View  *statement.View
	Query *plan.Query
}

// Binder binds a view's query as if its relations lacked some columns.
type Binder func(hidden map[HiddenColumn]bool) (Bound, error)

// Upgrade recovers the meaning of a view from a data directory of format 4 or earlier.
//
// Those formats have a view's SQL, and the names and types of its columns, but not which columns its tables had.
// The tables may have gained some since. So the query is bound with more and more of their columns hidden, until
// it gives the columns that the view was made with.
func Upgrade(view *statement.Relation, bind Binder) (*statement.View, error) {
	return (&search{bind: bind, of: view}).run()
}

// trial is a view's query, as it binds with some columns hidden.
type trial struct {
	view   *statement.View
	hidden int
	// renamed counts the outputs whose names are not the view's, as with CREATE VIEW v (a, b).
	renamed int
}

// search finds the trial that renames the fewest outputs, and among those hides the fewest columns.
type search struct {
	bind Binder
	of   *statement.Relation
	// uses are those that any trial has met, with all their columns.
	uses []Use
	best trial
	// tied is set if another trial is as good as the best. failure is why the first was no good.
	tied    bool
	failure *sqlerr.Error
	trials  int
}

func (s *search) try(hidden map[HiddenColumn]bool) {
	s.trials++
	bound, err := s.bind(hidden)
	// A trial that fails may stop before it meets every relation. A later one then meets more.
	s.uses = append(s.uses, bound.Uses[min(len(s.uses), len(bound.Uses)):]...)
	t := trial{hidden: len(hidden)}
	if err == nil {
		t.view = bound.View
		t.renamed, err = compareOutputs(s.of, t.view, bound.Query)
	}
	switch {
	case err != nil:
		s.failure = cmp.Or(s.failure, sqlerr.From(err))
	case s.best.view == nil || t.renamed < s.best.renamed:
		s.best, s.tied = t, false
	case t.renamed == s.best.renamed && t.hidden == s.best.hidden:
		s.tied = true
	}
}

// unreadable reports whether the query failed for a reason that hiding columns cannot mend, such as a server that is down.
func (s *search) unreadable() bool {
	return s.best.view == nil && s.failure != nil && !strings.HasPrefix(string(s.failure.Code), "42")
}

func (s *search) run() (*statement.View, error) {
	for count, before := 0, -1; s.trials > before && s.trials < maxTrials && !s.unreadable(); count++ {
		if s.best.view != nil && (s.best.renamed == 0 || !s.best.view.Positional) {
			break
		}
		before = s.trials
		for hidden := range choices(s.of, s.uses, count) {
			s.try(hidden)
		}
	}
	name, cause := s.of.Name.Name, "Its tables have gained columns, and nothing tells which."
	switch {
	case s.best.view != nil && !s.tied:
		return s.best.view, nil
	case s.unreadable():
		return nil, sqlerr.New(s.failure.Code, `view "%s": %v`, name, s.failure).WithDetail("%s", s.failure.Detail).WithHint("%s", s.failure.Hint)
	case s.best.view == nil:
		cause = "Its query no longer gives them: " + s.failure.Message + "."
	}
	return nil, sqlerr.New(sqlerr.InvalidObjectDefinition, `view "%s" cannot be given the columns that it was made with`, name).
		WithDetail("%s", cause).WithHint("Drop the view and make it again. pg_get_viewdef gives its query.")
}

// compareOutputs fails unless a query has a view's columns.
func compareOutputs(r *statement.Relation, view *statement.View, q *plan.Query) (renamed int, _ error) {
	if len(q.Output) != len(r.Columns) {
		return 0, sqlerr.New(sqlerr.InvalidObjectDefinition, "it gives %d columns, and not %d", len(q.Output), len(r.Columns))
	}
	// A column of files may vanish while another takes its place, which must not pass for an alias. Aliases come first.
	starsFiles := view.Positional && slices.ContainsFunc(view.Uses, func(u statement.Use) bool { return len(u.Columns) > 0 && u.Columns[0].ID == 0 })
	for i, c := range r.Columns {
		switch {
		case q.Names[i] != c.Name && starsFiles && (renamed < i || slices.Contains(q.Names, c.Name)):
			return 0, sqlerr.New(sqlerr.InvalidObjectDefinition, `it gives column "%s" in place of "%s"`, q.Names[i], c.Name)
		case !SameType(q.Output[i].Type, c.Type):
			return 0, sqlerr.New(sqlerr.InvalidObjectDefinition, `column "%s" is of type %s, and not %s`, c.Name, q.Output[i].Type.FullName(), c.Type.FullName())
		case q.Names[i] != c.Name:
			renamed++
		}
	}
	return renamed, nil
}

// choices yields each way to hide so many of the newest columns of some uses.
func choices(r *statement.Relation, uses []Use, count int) iter.Seq[map[HiddenColumn]bool] {
	return func(yield func(map[HiddenColumn]bool) bool) {
		hidden := map[HiddenColumn]bool{}
		var choose func(uses []Use, left int) bool
		choose = func(uses []Use, left int) bool {
			if len(uses) == 0 {
				return left > 0 || yield(hidden)
			}
			newest := newestFirst(r, uses[0])
			newest = newest[:min(left, len(newest))]
			more := choose(uses[1:], left)
			for i := 0; i < len(newest) && more; i++ {
				hidden[newest[i]] = true
				more = choose(uses[1:], left-i-1)
			}
			for _, c := range newest {
				delete(hidden, c)
			}
			return more
		}
		choose(uses, count)
	}
}

// newestFirst lists the columns that a relation may have gained. A table or a view gains them at its end. Files may bring
// them anywhere, so there the ones that the view shows no sign of knowing come first, and those of folders last.
func newestFirst(r *statement.Relation, use Use) (newest []HiddenColumn) {
	rank := func(c statement.UsedColumn) int {
		switch {
		case c.ID != 0:
			return 0
		case hasWord(r.View.SQL, c.Name) || slices.ContainsFunc(r.Columns, func(own statement.ColumnDefinition) bool { return own.Name == c.Name }):
			return 2
		case use.InFolders[c.Name]:
			return 1
		}
		return 0
	}
	columns := slices.Clone(use.Columns)
	slices.Reverse(columns)
	slices.SortStableFunc(columns, func(x, y statement.UsedColumn) int { return rank(x) - rank(y) })
	for _, c := range columns[:max(len(columns)-1, 0)] {
		newest = append(newest, HiddenColumn{use.Written, use.Call, c.Name})
	}
	return newest
}

// hasWord reports whether SQL may name a column. It errs towards true.
func hasWord(sql, name string) bool {
	return strings.Contains(strings.ToLower(sql), strings.ToLower(name))
}
