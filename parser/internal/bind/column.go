package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

func (b *Binder) columnRef(ref *pg.ColumnRef) plan.Expr {
	parts, at := syntax.Strings(ref.Fields), ref.Location
	name, qualifier := parts[len(parts)-1], parts[:len(parts)-1]
	b.namesTableOID = b.namesTableOID || name == tableOID || name == xmin
	b.namesFilePath = b.namesFilePath || name == table.FileColumn
	fold := !syntax.EndsQuoted(b.in.Source, at, len(parts))
	if b.level.clause == inDefault {
		return b.Errorf(at, sqlerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression")
	}
	if len(qualifier) == 0 {
		return b.bareName(name, fold, at)
	}
	if _, _, isTable := b.findSource("", qualifier[0], at); !isTable && len(qualifier) == 1 {
		if argument := b.argumentNamed(parts...); argument != nil {
			return argument
		}
		if row := b.argumentNamed(qualifier...); row != nil && row.ResultType().ID == types.RecordID {
			return b.namedField(typed(row), name)
		}
	}
	l, s := b.requireSource(qualifier, at)
	if isStar(ref.Fields) {
		return b.wholeRow(l, s, at)
	}
	if a, ok := b.findColumn([]source{s}, name, fold, at); ok {
		return b.reference(l, a, at)
	}
	err := sqlerr.New(sqlerr.UndefinedColumn, "column %s.%s does not exist", s.name, name)
	return b.Fail(at, b.suggestColumn(err, name))
}

func isStar(fields []*pg.Node) bool { return syntax.Last(fields).GetAStar() != nil }

// bareName binds a name with no qualifier: a column of the innermost level that has one, or else a FROM item.
func (b *Binder) bareName(name string, fold bool, at int32) plan.Expr {
	for l := b.level; l != nil; l = l.parent {
		if a, ok := b.findColumn(l.unqualified(), name, fold, at); ok {
			return b.reference(l, a, at)
		}
		for _, s := range l.unqualified() {
			b.requireAllColumns(s.columns, at)
		}
	}
	if l, s, ok := b.findSource("", name, at); ok {
		return b.wholeRow(l, s, at)
	}
	if argument := b.argumentNamed(name); argument != nil {
		return argument
	}
	return b.Fail(at, b.suggestColumn(sqlerr.New(sqlerr.UndefinedColumn, `column "%s" does not exist`, name), name))
}

// requireAllColumns is called where the meaning of a name depends on a FROM item not having such a column. It fails if
// the item's columns may come from a sample of its files. The engine then reads all footers, and binds the statement again.
func (b *Binder) requireAllColumns(columns []attribute, at int32) {
	if b.in.Sampled != nil && b.in.Sampled() && slices.ContainsFunc(columns, func(a attribute) bool { return a.foldable }) {
		b.Errorf(at, sqlerr.UndefinedColumn, "the columns of a large table are not all known")
	}
}

// unqualified returns the sources whose columns need no qualifier.
func (l *level) unqualified() []source {
	return slices.DeleteFunc(slices.Clone(l.visible), func(s source) bool { return s.qualifiedOnly })
}

func (b *Binder) findColumn(sources []source, name string, fold bool, at int32) (attribute, bool) {
	var found []attribute
	for _, s := range sources {
		for _, i := range findAttributes(s.columns, name, fold) {
			b.checkLateral(s, s.columns[i].qualifier, at)
			found = append(found, s.columns[i])
		}
	}
	if found == nil {
		return attribute{}, false
	}
	places := findAttributes(found, name, fold)
	if len(places) > 1 {
		b.Errorf(at, sqlerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
	}
	return found[places[0]], true
}

func (b *Binder) checkLateral(s source, name string, at int32) {
	if s.lateralForbidden {
		b.Fail(at, sqlerr.New(sqlerr.InvalidColumnReference, `invalid reference to FROM-clause entry for table "%s"`, name).
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."))
	}
}

func (b *Binder) findSource(schema, name string, at int32) (*level, source, bool) {
	named := func(s source) bool { return s.name == name && (schema == "" || s.schema == schema) }
	for l := b.level; l != nil; l = l.parent {
		i := slices.IndexFunc(l.visible, named)
		if i < 0 {
			continue
		}
		if slices.ContainsFunc(l.visible[i+1:], named) {
			b.Errorf(at, sqlerr.AmbiguousAlias, `table reference "%s" is ambiguous`, name)
		}
		b.checkLateral(l.visible[i], name, at)
		return l, l.visible[i], true
	}
	return b.level, source{name: name}, false
}

// requireSource finds the FROM item that a column's qualifier names.
func (b *Binder) requireSource(qualifier []string, at int32) (*level, source) {
	name := b.Qualified(qualifier, at)
	l, s, ok := b.findSource(name.Schema, name.Name, at)
	if !ok {
		b.Fail(at, b.missingSource(name.Name))
	}
	return l, s
}

func (b *Binder) missingSource(name string) *sqlerr.Error {
	invalid := sqlerr.New(sqlerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name)
	for l := b.level; l != nil; l = l.parent {
		for _, s := range l.seen {
			if s.name == name {
				return invalid.WithDetail(`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, name)
			}
			if s.relation == name {
				return invalid.WithHint(`Perhaps you meant to reference the table alias "%s".`, s.name)
			}
		}
	}
	return sqlerr.New(sqlerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name)
}

// reference uses a column of level l. A subquery sees the key that the column has become after grouping.
func (b *Binder) reference(l *level, a attribute, at int32) plan.Expr {
	b.noteRead(a.column)
	return b.referenceInRow(l, a, at)
}

// referenceInRow is reference for a field of a whole row, on which a view does not depend.
func (b *Binder) referenceInRow(l *level, a attribute, at int32) plan.Expr {
	l.references++
	b.demandColumn(a.column)
	if !l.clause.seesGroups() || l.inAggregate {
		return a.column
	}
	if i := l.grouping.find(a.column); l != b.level && i >= 0 {
		return l.grouping.keys[i].output
	}
	// A column that USING has made is covered if those that it is made of are.
	merged := l.grouping.merged
	if i := slices.IndexFunc(merged, func(item plan.Item) bool { return item.Column == a.column }); i >= 0 && l != b.level {
		return plan.Transform(merged[i].Expr, func(e plan.Expr) plan.Expr {
			if side, ok := e.(*plan.Column); ok {
				return b.referenceInRow(l, attribute{name: a.name, qualifier: a.qualifier, column: side}, at)
			}
			return e
		})
	}
	l.ungrouped = append(l.ungrouped, columnUse{attribute: a, at: at, fromSubquery: l != b.level})
	return a.column
}

// wholeRow is a FROM item as one value. A row that an outer join made up is null, not a row of nulls.
func (b *Binder) wholeRow(l *level, s source, at int32) plan.Expr {
	if s.scalar {
		return b.reference(l, s.columns[0], at)
	}
	var fields []types.Field
	var values []plan.Expr
	reference := b.reference
	if s.use != nil {
		s.use.WholeRow, reference = true, b.referenceInRow
	}
	for _, a := range s.row() {
		if a.isSystem() {
			continue
		}
		fields = append(fields, b.fieldFor(a.name, typed(a.column)))
		values = append(values, reference(l, a, at))
	}
	written := writtenRow{aliases: mapped(fields, func(f types.Field) string { return f.Name })}
	row := b.noteRow(b.internalCall("$row", b.rowType(s, fields), values...), written)
	if !s.nullable {
		return row
	}
	if s.present == nil {
		b.wholeRows[s.name] = true
		return row
	}
	present := b.reference(l, attribute{name: "*", qualifier: s.name, column: s.present}, at)
	return b.noteRow(ifElse(present, row, plan.NewNull(row.ResultType())), written)
}

// rowType is that of a FROM item's relation, if it has one. A view that knows other columns of it has an anonymous record.
func (b *Binder) rowType(s source, fields []types.Field) types.Type {
	if s.of != nil {
		same := func(a, b types.Field) bool { return a.Type == b.Type }
		if t := b.in.Catalog.RowType(s.of); slices.EqualFunc(t.Fields(), fields, same) {
			return t
		}
	}
	return types.RecordOf(fields)
}

// maxTypos is how far a column's name may be from what was written, to be suggested.
const maxTypos = 3

// suggestColumn adds the one or two columns that are nearest to a misspelt name.
func (b *Binder) suggestColumn(err *sqlerr.Error, name string) *sqlerr.Error {
	var nearest []string
	least := min(maxTypos, len(name)/2)
	for l := b.level; l != nil && !b.failed(); l = l.parent {
		for _, s := range l.seen {
			for _, a := range s.columns {
				typos := sqlerr.Typos(name, a.name)
				if typos < least {
					nearest, least = nil, typos
				}
				if typos == least {
					nearest = append(nearest, `the column "`+a.qualifier+"."+a.name+`"`)
				}
			}
		}
	}
	switch {
	case len(nearest) == 0 || len(nearest) > 2:
		return err
	case least == 0:
		return err.WithDetail(`There is a column named "%s", but it cannot be referenced from this part of the query.`, name)
	}
	return err.WithHint("Perhaps you meant to reference %s.", strings.Join(nearest, " or "))
}
