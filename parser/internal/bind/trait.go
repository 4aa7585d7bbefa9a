package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/guard"
)

// A plan knows neither domains nor collations. The binder keeps them for each column, and marks an expression that has
// its own with a call of a label function. Those of any other expression follow from its operands.

// trait is what the binder knows of a column's values, besides their type.
type trait struct {
	collation derivation
	// domain is Unknown unless the values have one, or are arrays of one.
	domain types.Type
}

func (b *Binder) setTrait(c *plan.Column, t trait) *plan.Column {
	if t != (trait{}) {
		b.noteTraits()
		b.traits[c] = t
	}
	return c
}

// noteTraits allocates the map of traits. While that is nil, as in most statements, all work on domains and collations is skipped.
func (b *Binder) noteTraits() {
	if b.traits == nil {
		b.traits = map[*plan.Column]trait{}
	}
}

// label applies one of the label functions.
func (b *Binder) label(name string, e plan.Expr, what *plan.Const) plan.Expr {
	b.noteTraits()
	return b.internalCall(name, e.ResultType(), e, what)
}

// columnFor defines a column that holds the value of one of some expressions, and inherits their collation, domain and shape.
func (b *Binder) columnFor(name string, t types.Type, arms ...plan.Expr) *plan.Column {
	c := b.setTrait(b.factory.New(name, t), trait{b.commonCollation(t, arms), b.commonDomain(arms)})
	b.shapes.NoteCommon(c, arms)
	return c
}

// resultOf defines a column that holds a function's result.
func (b *Binder) resultOf(name string, t types.Type, args []plan.Expr) *plan.Column {
	return b.setTrait(b.factory.New(name, t), trait{collation: b.commonCollation(t, args)})
}

// Describe defines a column of a table or a view, to hold the values of one of a query.
func (b *Binder) Describe(name string, c *plan.Column) statement.ColumnDefinition {
	d := b.traits[c].collation
	b.requireCollation(derivation{conflicts: d.conflicts, name: d.conflicts}, nowhere)
	return statement.ColumnDefinition{Name: name, Collation: d.stored()}.WithType(b.declaredType(typed(c)))
}

// declaredType is an operand's domain, or else its type.
func (b *Binder) declaredType(o operand) types.Type { return cmp.Or(b.domainOf(o.expr), o.typ) }

func (b *Binder) domainOf(e plan.Expr) types.Type {
	if b.traits == nil {
		return types.Unknown
	}
	switch e := e.(type) {
	case *plan.Column:
		return b.traits[e].domain
	case *plan.Call:
		return b.domainOfCall(e)
	case *plan.Let:
		return b.domainOf(e.Body)
	case *plan.Subquery:
		return b.traits[e.Result].domain
	case *plan.Case, *plan.Coalesce:
		return b.commonDomain(armsOf(e))
	}
	return types.Unknown
}

func (b *Binder) domainOfCall(e *plan.Call) types.Type {
	switch name := e.Function.Name; {
	case name == plan.DomainLabel:
		serial, _ := e.Args[1].(*plan.Const)
		if serial.Value.Int == 0 {
			return types.Unknown
		}
		domain := types.Type{ID: types.DomainID}.WithSerial(uint32(serial.Value.Int))
		if e.Type.ID == types.ArrayID && domain.Underlying().ID != types.ArrayID {
			return types.ArrayOf(domain)
		}
		return domain
	case e.IsLabel():
		return b.domainOf(e.Args[0])
	case name == "$subscript" && b.domainOf(e.Args[0]).ID == types.ArrayID:
		return b.domainOf(e.Args[0]).Element()
	}
	return types.Unknown
}

func (b *Binder) commonDomain(arms []plan.Expr) types.Type {
	if b.traits == nil {
		return types.Unknown
	}
	if domains := slices.Compact(mapped(arms, b.domainOf)); len(domains) == 1 {
		return domains[0]
	}
	return types.Unknown
}

// armsOf returns the expressions of which a CASE or a COALESCE takes one.
func armsOf(e plan.Expr) []plan.Expr {
	if c, ok := e.(*plan.Case); ok {
		return append(mapped(c.Whens, func(w plan.When) plan.Expr { return w.Result }), c.Else)
	}
	coalesce, _ := e.(*plan.Coalesce)
	return coalesce.Args
}

// declaredAs labels a value with the domain and the collation that were declared for it.
func (b *Binder) declaredAs(e plan.Expr, t types.Type, collationName string) plan.Expr {
	if guard.IsDomain(t) {
		e = b.label(plan.DomainLabel, e, plan.NewInt8(int64(t.Serial())))
	} else if b.domainOf(e) != types.Unknown {
		e = b.label(plan.DomainLabel, e, plan.NewInt8(0))
	}
	if name := cmp.Or(collationName, domainCollation(t)); name != "" {
		e = b.label(plan.ImplicitCollation, e, text(name))
	}
	return e
}

func domainCollation(t types.Type) string {
	for ; guard.IsDomain(t); t = t.Definition().Base {
		if name := t.Definition().Collation; name != "" {
			return name
		}
	}
	return ""
}

// asDeclared gives the columns of a table's scan the types and the collations that SQL declared for them.
func (b *Binder) asDeclared(r *statement.Relation, node plan.Node, columns []attribute) plan.Node {
	var read []plan.Item
	for i := 0; i < len(columns) && r.Declared != nil; i++ {
		a := &columns[i]
		c := r.Declaration(a.name, a.column.Type)
		if t := c.SQLType().Underlying(); t.Definition() != nil {
			stored := a.column
			a.column = b.factory.New(a.name, t)
			read = append(read, plan.Item{Column: a.column, Expr: b.internalCall(plan.FromStored, t, stored)})
		}
		labeled := b.declaredAs(a.column, c.SQLType(), c.Collation)
		b.setTrait(a.column, trait{b.collationOf(labeled), b.domainOf(labeled)})
	}
	return plan.Extend(node, read...)
}

// toStored converts the first outputs of a query to the types that a table holds for them.
func (b *Binder) toStored(targets []target, count int) {
	for i, t := range targets[:min(count, len(targets))] {
		if t.value.typ.Definition() != nil {
			targets[i].value = typed(b.internalCall("$to_stored", types.Text, t.value.expr))
		}
	}
}

// StoredQuery binds a query whose rows a new table or a file is to hold. It also returns the query's own outputs.
func (b *Binder) StoredQuery(s *pg.SelectStmt) (_ *plan.Query, outputs []*plan.Column) {
	node, columns := b.derived(b.query(s))
	r := resultOf(node, columns)
	b.toStored(r.targets, len(columns))
	q := b.finish(r)
	q.Shapes = func(output int) table.Shape {
		shape, _ := b.shapes.Of(columns[output].column) // a file that cannot be read fails the query too, unless that does without it
		return shape
	}
	return q, columnsOf(columns)
}
