package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

// constraint is one of a table's. Exactly one of key, check and foreign is set.
type constraint struct {
	table         *relation
	oid           uint32
	name, comment string
	columns       []string
	timing        statement.Timing

	key     *statement.Index
	check   *statement.Check
	foreign *statement.ForeignKey
}

func (r *relation) constraints() (all []constraint) {
	add := func(c constraint) {
		c.table, c.oid = r, r.partOIDOf("constraint", c.name)
		all = append(all, c)
	}
	for _, x := range r.Constraints.Indexes {
		if x.Kind != "" {
			add(constraint{name: x.Name, comment: x.KeyComment, columns: x.Columns(), timing: x.Timing, key: &x})
		}
	}
	for _, check := range r.Constraints.Checks {
		add(constraint{name: check.Name, comment: check.Comment, columns: check.Reads, check: &check})
	}
	for _, k := range r.Constraints.ForeignKeys {
		add(constraint{name: k.Name, comment: k.Comment, columns: k.Columns, timing: k.Timing, foreign: &k})
	}
	return all
}

// constraintWithOID has no table if there is none.
func (v *View) constraintWithOID(oid uint32) constraint {
	o := v.loaded()
	o.indexingConstraints.Do(func() {
		o.constraints = map[uint32]constraint{}
		for _, r := range o.relations {
			for _, c := range r.constraints() {
				o.constraints[c.oid] = c
			}
		}
	})
	return o.constraints[oid]
}

// kind is as SQL spells it.
func (c constraint) kind() string {
	if c.key != nil {
		return string(c.key.Kind)
	}
	return choose(c.check != nil, "CHECK", "FOREIGN KEY")
}

// referenced returns the table that a foreign key refers to, and the index there.
func (c constraint) referenced() (*relation, statement.Index) {
	parent := c.table.view.loaded().byName[c.foreign.Parent(c.table.name)]
	i := slices.IndexFunc(parent.Constraints.Indexes, func(x statement.Index) bool {
		return statement.Constraints{Indexes: []statement.Index{x}}.HasKey(c.foreign.References)
	})
	return parent, parent.Constraints.Indexes[i]
}

func (c constraint) definition(pretty bool) string {
	timing := choose(c.timing == "", "", " "+string(c.timing))
	switch {
	case c.check != nil:
		return "CHECK (" + choose(pretty, c.check.SQL, "("+c.check.SQL+")") + ")" + choose(c.check.NotValid, " NOT VALID", "")
	case c.key != nil:
		return c.kind() + choose(c.key.NullsEqual, " NULLS NOT DISTINCT ", " ") + quotedList(c.columns) + included(c.key) + timing
	}
	parent, _ := c.referenced()
	k := c.foreign
	return "FOREIGN KEY " + quotedList(c.columns) + " REFERENCES " + parent.view.ObjectName(types.Regclass, parent.oid) + quotedList(k.References) +
		choose(k.OnUpdate == "", "", " ON UPDATE "+string(k.OnUpdate)) + choose(k.OnDelete == "", "", " ON DELETE "+string(k.OnDelete)) + timing
}

// ofConstraints has the parts of the catalog that tell of the constraints of tables.
func ofConstraints(name string) source {
	each := func(fill func(constraint, *rows)) source {
		return whole(4, func(v *View, out *rows) {
			for _, r := range v.loaded().relations {
				for _, c := range r.constraints() {
					fill(c, out)
				}
			}
		})
	}
	switch name {
	case "pg_constraint":
		return func(v *View) []part { return append(each(constraintRow)(v), ofTypes(name)(v)...) }
	case "table_constraints":
		return each(standardConstraint)
	case "key_column_usage":
		return each(keyColumnUsage)
	case "check_constraints":
		return each(standardCheck)
	case "referential_constraints":
		return each(standardReference)
	case "constraint_column_usage", "constraint_table_usage":
		return each(constraintUsage)
	}
	return nil
}

var actionLetters = map[statement.Action]string{"": "a", statement.Restrict: "r", statement.Cascade: "c", statement.SetNull: "n"}

func constraintRow(c constraint, out *rows) {
	r := c.table
	out.add().oid("oid", c.oid).text("conname", c.name).oid("connamespace", r.schema.oid).text("contype", strings.ToLower(c.kind()[:1])).
		bool("condeferrable", c.timing != "").bool("condeferred", c.timing == statement.Deferred).
		bool("convalidated", c.check == nil || !c.check.NotValid).oid("conrelid", r.oid).bool("conislocal", true).bool("connoinherit", c.check == nil).
		each(types.Value{String: " "}, "confupdtype", "confdeltype", "confmatchtype")
	if len(c.columns) > 0 {
		out.text("conkey", array.List(r.attnums(c.columns)).Encode(types.Int2))
	}
	switch {
	case c.check != nil:
		out.text("conbin", "("+c.check.SQL+")")
	case c.key != nil:
		out.oid("conindid", r.partOIDOf("index", c.name))
	default:
		parent, x := c.referenced()
		out.oid("conindid", parent.partOIDOf("index", x.Name)).oid("confrelid", parent.oid).
			text("confkey", array.List(parent.attnums(c.foreign.References)).Encode(types.Int2)).
			text("confupdtype", actionLetters[c.foreign.OnUpdate]).text("confdeltype", actionLetters[c.foreign.OnDelete]).text("confmatchtype", "s")
	}
}

func (c constraint) named(out *rows) *rows {
	return named(out, "constraint", c.table.view.Server.Database(), c.table.schema.name, c.name)
}

func standardConstraint(c constraint, out *rows) {
	if !c.table.known() {
		return
	}
	c.named(c.table.addRow(out)).text("constraint_type", c.kind()).yes("is_deferrable", c.timing != "").
		yes("initially_deferred", c.timing == statement.Deferred).yes("enforced", true)
	if c.kind() == string(statement.UniqueKey) {
		out.yes("nulls_distinct", !c.key.NullsEqual)
	}
}

func keyColumnUsage(c constraint, out *rows) {
	for i := 0; i < len(c.columns) && c.check == nil && c.table.known(); i++ {
		c.named(c.table.addRow(out)).text("column_name", c.columns[i]).int("ordinal_position", i+1)
		if c.foreign != nil {
			_, x := c.referenced()
			out.int("position_in_unique_constraint", slices.Index(x.Columns(), c.foreign.References[i])+1)
		}
	}
}

func standardCheck(c constraint, out *rows) {
	if c.check != nil && c.table.owned() {
		c.named(out.add()).text("check_clause", strings.TrimPrefix(c.definition(false), "CHECK "))
	}
}

func standardReference(c constraint, out *rows) {
	if c.foreign == nil || !c.table.known() {
		return
	}
	rule := func(a statement.Action) string { return cmp.Or(string(a), "NO ACTION") }
	c.named(out.add()).text("match_option", "NONE").text("update_rule", rule(c.foreign.OnUpdate)).text("delete_rule", rule(c.foreign.OnDelete))
	if parent, x := c.referenced(); x.Kind != "" {
		named(out, "unique_constraint", parent.view.Server.Database(), parent.schema.name, x.Name)
	}
}

// constraintUsage names, for a foreign key, what it refers to.
func constraintUsage(c constraint, out *rows) {
	table, columns := c.table, c.columns
	if c.foreign != nil {
		table, _ = c.referenced()
		columns = c.foreign.References
	}
	switch {
	case !table.owned():
	case out.definition.name.Name == "constraint_column_usage":
		for _, name := range columns {
			c.named(table.addRow(out)).text("column_name", name)
		}
	case c.check == nil:
		c.named(table.addRow(out))
	}
}
