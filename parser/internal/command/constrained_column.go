package command

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/bind"
	"github.com/pail/pail/parser/internal/syntax"
)

// renameInConstraints renames a column in all constraints, indexes and generated columns.
func (a *alteration) renameInConstraints(from, to string) {
	names := func(list []string) []string {
		list = slices.Clone(list)
		for i := range list {
			if list[i] == from {
				list[i] = to
			}
		}
		return list
	}
	c := &a.Constraints
	for i := range c.Indexes {
		x := &c.Indexes[i]
		x.Parts, x.Include, x.Reads, x.Where = slices.Clone(x.Parts), names(x.Include), names(x.Reads), a.withColumnRenamed(x.Where, from, to)
		for k, part := range x.Parts {
			x.Parts[k].Column, x.Parts[k].SQL = names([]string{part.Column})[0], a.withColumnRenamed(part.SQL, from, to)
		}
	}
	for i, check := range c.Checks {
		c.Checks[i].SQL, c.Checks[i].Reads = a.withColumnRenamed(check.SQL, from, to), names(check.Reads)
	}
	for i, k := range c.ForeignKeys {
		if c.ForeignKeys[i].Columns = names(k.Columns); k.Table == (statement.Name{}) {
			c.ForeignKeys[i].References = names(k.References)
		}
	}
	for i, column := range a.Columns {
		if column.Generated {
			a.Columns[i].Default = a.withColumnRenamed(column.Default, from, to)
		}
	}
}

// referencesIn parses the stored SQL of an expression, and returns it with its references to a column.
func (t translator) referencesIn(sql, column string) (*pg.Node, []*pg.ColumnRef) {
	if sql == "" {
		return nil, nil
	}
	tree, err := syntax.Expression(sql)
	if err != nil {
		t.Fail(nowhere, err)
		return nil, nil
	}
	return tree, slices.DeleteFunc(syntax.ColumnRefs(tree), func(ref *pg.ColumnRef) bool { return ref.Fields[0].GetString_().GetSval() != column })
}

func (t translator) withColumnRenamed(sql, from, to string) string {
	tree, refs := t.referencesIn(sql, from)
	if len(refs) == 0 {
		return sql
	}
	for _, ref := range refs {
		ref.Fields[0] = pg.MakeStrNode(to)
	}
	return t.deparse(syntax.Deparse, tree)
}

// generatedFrom returns the generated columns that read a column.
func (a *alteration) generatedFrom(name string) (columns []string) {
	for _, c := range a.Columns {
		if !c.Generated {
			continue
		}
		if _, refs := a.referencesIn(c.Default, name); len(refs) > 0 {
			columns = append(columns, c.Name)
		}
	}
	return columns
}

// dropFromConstraints drops the constraints and indexes that use a column. With cascade, it also drops the columns that are
// generated from it.
func (a *alteration) dropFromConstraints(name string, cascade bool) {
	for _, generated := range a.generatedFrom(name) {
		if !cascade {
			a.Fail(nowhere, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop column %s of table %s because other objects depend on it", name, a.AlterTable.Name.Name).
				WithDetail("column %s depends on it", generated).WithHint("Use DROP ... CASCADE to drop the dependent objects too."))
		}
		a.dropColumn(&pg.AlterTableCmd{Name: generated, Behavior: pg.DropBehavior_DROP_CASCADE})
	}
	c := &a.Constraints
	c.Indexes = slices.DeleteFunc(c.Indexes, func(x statement.Index) bool { return slices.Contains(slices.Concat(x.Reads, x.Include), name) })
	c.Checks = slices.DeleteFunc(c.Checks, func(x statement.Check) bool { return slices.Contains(x.Reads, name) })
	c.ForeignKeys = slices.DeleteFunc(c.ForeignKeys, func(x statement.ForeignKey) bool { return slices.Contains(x.Columns, name) })
	a.DropsReferences = a.DropsReferences || cascade
}

// recheckRetyped binds the checks that read a retyped column again, and has them validated.
// Keys need nothing here: they are validated whenever a table is rewritten.
func (a *alteration) recheckRetyped(name string) {
	if generated := a.generatedFrom(name); generated != nil {
		a.Fail(nowhere, sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a generated column").
			WithDetail(`Column "%s" is used by generated column "%s".`, name, generated[0]))
	}
	for _, check := range a.Constraints.Checks {
		if !slices.Contains(check.Reads, name) {
			continue
		}
		a.StoreRowExpression(bind.CheckUse, check.SQL, a.Definitions(), statement.ColumnDefinition{})
		if !check.NotValid {
			a.Added = append(a.Added, check.Name)
		}
	}
}

func (a *alteration) dropNotNull(c *statement.AlteredColumn) {
	for _, x := range a.Constraints.Indexes {
		if x.Kind == statement.PrimaryKey && slices.Contains(x.Reads, c.Name) {
			a.Errorf(nowhere, sqlerr.InvalidTableDefinition, `column "%s" is in a primary key`, c.Name)
		}
	}
	a.requireOrdinary(c, true)
	c.NotNull = false
}

// requireOrdinary fails for an identity column and, unless that is allowed, for a generated one.
func (a *alteration) requireOrdinary(c *statement.AlteredColumn, mayBeGenerated bool) {
	if c.Identity != "" {
		a.Errorf(nowhere, sqlerr.SyntaxError, `column "%s" of relation "%s" is an identity column`, c.Name, a.AlterTable.Name.Name)
	} else if c.Generated && !mayBeGenerated {
		a.Errorf(nowhere, sqlerr.SyntaxError, `column "%s" of relation "%s" is a generated column`, c.Name, a.AlterTable.Name.Name)
	}
}
