package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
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
		s.today = today
	}
	s.columns = make([]attribute, len(use.Columns))
	var computed []plan.Item
	for i, c := range use.Columns {
		a := attribute{name: c.Name, foldable: c.FromFile}
		place := findRecorded(use, i, r, today)
		switch {
		case place >= 0 && sameType(today[place].column.Type, c.Type):
			a.column = today[place].column
		case !c.Read: // it is only a name, which no expression reaches
			a.column = b.factory.New(c.Name, c.Type)
			computed = append(computed, plan.Item{Column: a.column, Expr: plan.NewNull(c.Type)})
		case place >= 0 && c.Type == types.Text && wasText(today[place].column.Type):
			a.column = b.factory.New(c.Name, c.Type)
			computed = append(computed, plan.Item{Column: a.column, Expr: b.hidden("$to_stored", c.Type, today[place].column)})
		case place >= 0 && fits(today[place].column.Type, c.Type):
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

// sameType takes any two records as the same, since the catalog does not save the fields of an anonymous one.
func sameType(a, b types.Type) bool {
	return a == b || isRecord(a) && isRecord(b) && a.ID == b.ID || a.SameObject(b)
}

// wasText reports whether an earlier release read another server's column of a type as its text.
func wasText(t types.Type) bool { return t.IsNetwork() || t.HasRanges() || t.ID == types.EnumID }

func isRecord(t types.Type) bool { return t.ID == types.RecordID || t.Elem == types.RecordID }

// fits reports whether each value of one type is exactly a value of another.
func fits(from, to types.Type) bool {
	wholeFrom, scaleFrom, exactFrom := from.Digits()
	wholeTo, scaleTo, exactTo := to.Digits()
	switch {
	case from == to, from == types.Unknown:
		return true
	case from.ID == types.ArrayID && to.ID == types.ArrayID:
		return fits(from.Element(), to.Element())
	case exactFrom && exactTo:
		return (from.IsInteger() || !to.IsInteger()) && wholeFrom <= wholeTo && scaleFrom <= scaleTo
	case to == types.Numeric:
		return exactFrom
	case to == types.Float8:
		return from == types.Float4 || from == types.Int2 || from == types.Int4
	case to == types.Text:
		return from.ID == types.VarcharID
	case to == types.Timestamp:
		return from == types.Date || from.ID == types.TimestampID
	}
	return from.Base() == to
}

// hasWord reports whether SQL may name a column. It errs towards true.
func hasWord(sql, name string) bool {
	return strings.Contains(strings.ToLower(sql), strings.ToLower(name))
}
