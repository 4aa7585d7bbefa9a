package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
	"github.com/pail/pail/parser/internal/viewcompat"
)

// maxViewDepth bounds how deeply views nest.
const maxViewDepth = 100

// view binds a view's query. Each relation in it has the columns that the view recorded, and not today's.
func (b *Binder) view(r *statement.Relation, at int32) (plan.Node, []attribute) {
	switch {
	case slices.ContainsFunc(b.views, func(v *statement.Relation) bool { return v.Name == r.Name }):
		b.Fail(at, endlessView(r))
	case len(b.views) >= maxViewDepth:
		b.Fail(at, syntax.TooDeep())
	case r.View.Unbound:
		r = b.upgrade(r, at)
	}
	bound := placeholderResult()
	b.views = append(b.views, r)
	b.inStoredText(r.View.SQL, at, func(s *pg.SelectStmt) {
		defer b.asOwner(r)()
		bound = b.query(s)
	})
	b.views = b.views[:len(b.views)-1]
	node, columns := b.derived(bound)
	if len(columns) != len(r.Columns) {
		b.Fail(at, sqlerr.Internal("view %q has %d columns, and its query %d", r.Name.Name, len(r.Columns), len(columns)))
		return node, nil
	}
	for i, c := range r.Columns {
		if columns[i].name != c.Name {
			columns[i].name, columns[i].foldable = c.Name, false
		}
	}
	return node, columns
}

func endlessView(r *statement.Relation) error {
	return sqlerr.New(sqlerr.InvalidObjectDefinition, `infinite recursion detected in rules for relation "%s"`, r.Name.Name)
}

// inStoredText binds a query from the catalog, which sees nothing of the statement.
// Its errors point at the place that uses it.
func (b *Binder) inStoredText(sql string, at int32, bind func(*pg.SelectStmt)) {
	if b.failed() {
		return
	}
	// A view that names another twice doubles its size, so a short statement may come to a vast plan.
	trees, err := syntax.Parse(sql, b.in.Footprint)
	if sqlerr.Is(err, sqlerr.OutOfMemory) {
		b.Fail(nowhere, err)
		return
	}
	if err != nil || len(trees) != 1 || trees[0].Node.GetSelectStmt() == nil {
		b.Errorf(at, sqlerr.InvalidObjectDefinition, "stored SQL is not a query: %s", sql)
		return
	}
	outer, source, stored := b.level, b.in.Source, b.isStoredText
	b.level, b.in.Source, b.isStoredText = nil, sql, true
	bind(trees[0].Node.GetSelectStmt())
	b.level, b.in.Source, b.isStoredText = outer, source, stored
	if b.failed() {
		b.err.Position = int(at) + 1
	}
}

// recordedUse returns what the view being bound knows of a name or a call. It is nil outside views.
func (b *Binder) recordedUse(written statement.Use) *statement.Use {
	var uses []statement.Use
	if len(b.views) > 0 {
		uses = b.views[len(b.views)-1].View.Uses
	} else if b.recording != nil {
		uses = b.recording.earlier
	}
	if i := slices.IndexFunc(uses, func(u statement.Use) bool { return u.Written == written.Written && u.Call == written.Call }); i >= 0 {
		return &uses[i]
	}
	return nil
}

// asRecorded gives a source, which has a relation's present columns, those that a view recorded: the same names, types and order.
func (b *Binder) asRecorded(use *statement.Use, r *statement.Relation, node plan.Node, s source, at int32) (plan.Node, source) {
	today := s.columns
	if use.WholeRow {
		s.current = today
	}
	s.columns = make([]attribute, len(use.Columns))
	var computed []plan.Item
	for i, c := range use.Columns {
		a := attribute{name: c.Name, foldable: c.FromFile}
		place := findRecorded(use, i, r, today)
		switch {
		case place >= 0 && viewcompat.SameType(today[place].column.Type, c.Type):
			a.column = today[place].column
		case !c.Read: // it is only a name, which no expression reaches
			a.column = b.factory.New(c.Name, c.Type)
			computed = append(computed, plan.Item{Column: a.column, Expr: plan.NewNull(c.Type)})
		case place >= 0 && c.Type == types.Text && viewcompat.WasText(today[place].column.Type):
			a.column = b.factory.New(c.Name, c.Type)
			computed = append(computed, plan.Item{Column: a.column, Expr: b.internalCall("$to_stored", c.Type, today[place].column)})
		case place >= 0 && viewcompat.Fits(today[place].column.Type, c.Type):
			a.column = b.factory.New(c.Name, c.Type)
			computed = append(computed, plan.Item{Column: a.column, Expr: b.convert(typed(today[place].column), c.Type, function.Assignment)})
			if read, ok := b.reads[today[place].column]; ok {
				b.reads[a.column] = read
			}
		default:
			b.Fail(at, b.lostColumn(cmp.Or(r.Name.Name, s.name), c, today, place))
			return node, source{}
		}
		if s.columns[i] = a; !use.WholeRow && (place != i || today[i].name != c.Name) {
			s.of = nil
		}
	}
	return plan.Extend(node, computed...), s
}

// findRecorded returns the place that a use's column has among today's, or -1.
func findRecorded(use *statement.Use, column int, r *statement.Relation, today []attribute) int {
	c := use.Columns[column]
	is := func(place int) bool {
		return use.Is(c, r.OID, statement.ColumnDefinition{ID: columnID(r, place), Name: today[place].name})
	}
	if column < len(today) && is(column) {
		return column
	}
	for place := range today {
		if is(place) {
			return place
		}
	}
	// A newer file may spell the name in another letter case.
	if folded := findAttributes(today, c.Name, true); c.FromFile && len(folded) == 1 &&
		!slices.ContainsFunc(use.Columns, func(other statement.UsedColumn) bool { return other.Name == today[folded[0]].name }) {
		return folded[0]
	}
	return -1
}

func (b *Binder) lostColumn(table string, c statement.UsedColumn, today []attribute, place int) error {
	stored, noun := b.views[len(b.views)-1], "view"
	if stored.OID == 0 {
		noun = "policy"
	}
	err := sqlerr.New(sqlerr.UndefinedColumn, `%s "%s" needs column "%s" of "%s", which no longer exists`, noun, stored.Name.Name, c.Name, table)
	if place >= 0 {
		err = sqlerr.New(sqlerr.DatatypeMismatch, `%s "%s" needs column "%s" of "%s" to be of type %s, but it is now of type %s`,
			noun, stored.Name.Name, c.Name, table, c.Type.FullName(), today[place].column.Type.FullName())
	}
	return err.WithHint("Drop the %s and make it again, or restore the column.", noun)
}

// upgrades has the outcome for each view. It is zero while the view is being upgraded.
type upgrades map[statement.Name]upgraded

type upgraded struct {
	view *statement.View
	err  error
}

func (b *Binder) upgrades() upgrades {
	if b.upgraded == nil {
		b.upgraded = upgrades{}
	}
	return b.upgraded
}

// UpgradeView binds a view that is Unbound.
func UpgradeView(in Input, r *statement.Relation) (*statement.View, error) {
	view, _, err := Run(in, func(b *Binder) *statement.View { return b.upgrade(r, nowhere).View })
	return view, err
}

// upgrade returns r with its view bound, unless that fails.
func (b *Binder) upgrade(r *statement.Relation, at int32) *statement.Relation {
	outcome, known := b.upgrades()[r.Name]
	if !known {
		b.upgraded[r.Name] = upgraded{}
		outcome.view, outcome.err = viewcompat.Upgrade(r, b.bindingWithout(r.View))
		b.upgraded[r.Name] = outcome
	}
	switch {
	case outcome.err != nil:
		b.Fail(at, outcome.err)
	case outcome.view == nil:
		b.Fail(at, endlessView(r))
	default:
		r = new(*r)
		r.View = outcome.view
	}
	return r
}

// bindingWithout returns the function that binds an unbound view with some columns hidden.
func (b *Binder) bindingWithout(old *statement.View) viewcompat.Binder {
	return func(hidden map[viewcompat.HiddenColumn]bool) (bound viewcompat.Bound, _ error) {
		recorded, q, err := b.record(old.SQL, recording{earlier: old.Uses, hidden: hidden}, (*Binder).Query)
		if err == nil {
			bound.View, bound.Query = new(recorded.view(old.SQL, q.Output)), q
		}
		for _, use := range recorded.uses {
			bound.Uses = append(bound.Uses, viewcompat.Use{Use: use.Use, InFolders: use.inFolders})
		}
		return bound, err
	}
}
