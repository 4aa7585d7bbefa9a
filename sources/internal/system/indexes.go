package system

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
)

// SequenceColumns are those that a sequence has as a table.
var SequenceColumns = []statement.ColumnDefinition{
	{Name: "last_value", Type: types.Int8, NotNull: true}, {Name: "log_cnt", Type: types.Int8, NotNull: true}, {Name: "is_called", Type: types.Bool, NotNull: true},
}

// accessMethods has the OIDs that PostgreSQL fixes for those of indexes.
var accessMethods = map[string]uint32{"btree": 403, "hash": 405, "gist": 783, "gin": 2742, "spgist": 4000, "brin": 3580}

// partOIDOf numbers a table's index, or with the kind "constraint" one of those.
func (r *relation) partOIDOf(kind, name string) uint32 {
	return r.view.IDs.ForKey(fmt.Sprintf("%s of %d %s", kind, r.oid, name))
}

// describeIndex returns one of a table's as the relation that pg_class shows.
func (r *relation) describeIndex(x *statement.Index) *relation {
	own := &catalog.Relation{ID: r.partOIDOf("index", x.Name), Kind: statement.IndexObject, Name: statement.Name{Schema: r.name.Schema, Name: x.Name}}
	add := func(name string) {
		c := statement.ColumnDefinition{Name: "expr", Type: types.Text}
		if original, number := r.columnNamed(name); number > 0 {
			c = statement.ColumnDefinition{Name: name, Collation: original.Collation}.WithType(original.SQLType())
		}
		own.Columns = append(own.Columns, c)
	}
	for _, part := range x.Parts {
		add(part.Column)
	}
	for _, name := range x.Include {
		add(name)
	}
	return &relation{Relation: own, view: r.view, name: own.Name, schema: r.schema, oid: own.ID, index: x, table: r}
}

// columnNamed returns a declared column with its attnum, which is 0 if there is none.
func (r *relation) columnNamed(name string) (statement.ColumnDefinition, int) {
	for place, c := range r.Columns {
		if c.Name == name {
			return c, attnum(c, place)
		}
	}
	return statement.ColumnDefinition{}, 0
}

func (r *relation) attnums(names []string) []types.Value {
	numbers := make([]types.Value, len(names))
	for i, name := range names {
		_, number := r.columnNamed(name)
		numbers[i].Int = int64(number)
	}
	return numbers
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = textual.QuoteIdentifier(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func (r *relation) qualifiedName() string {
	return textual.QuoteIdentifier(choose(r.Temporary(), catalog.TemporarySchema, r.schema.name)) + "." + textual.QuoteIdentifier(r.name.Name)
}

// isCall matches an expression that an index can have without brackets around it.
var isCall = regexp.MustCompile(`^[\w.]+\([^()]*\)$`)

func spellPart(part statement.IndexPart) string {
	if part.Column != "" {
		return textual.QuoteIdentifier(part.Column)
	}
	return choose(isCall.MatchString(part.SQL), part.SQL, "("+part.SQL+")")
}

// IndexDefinition implements function.Relation.
func (r *relation) IndexDefinition(column int, pretty bool) string {
	x := r.index
	switch {
	case x == nil || column < 0 || column > len(r.Columns):
		return ""
	case column > len(x.Parts):
		return textual.QuoteIdentifier(r.Columns[column-1].Name)
	case column > 0:
		return spellPart(x.Parts[column-1])
	}
	parts := make([]string, len(x.Parts))
	for i, part := range x.Parts {
		parts[i] = spellPart(part) + choose(part.Collation == "", "", " COLLATE "+textual.QuoteIdentifier(part.Collation)) +
			choose(part.Class == "", "", " "+textual.QuoteIdentifier(part.Class)) + choose(part.Descending, " DESC", "") +
			choose(part.NullsFirst == part.Descending, "", choose(part.NullsFirst, " NULLS FIRST", " NULLS LAST"))
	}
	table := choose(pretty, r.view.ObjectName(types.Regclass, r.table.oid), r.table.qualifiedName())
	return "CREATE " + choose(x.Unique, "UNIQUE ", "") + "INDEX " + textual.QuoteIdentifier(x.Name) + " ON " + table +
		" USING " + x.Method + " (" + strings.Join(parts, ", ") + ")" + included(x) + choose(x.NullsEqual, " NULLS NOT DISTINCT", "") +
		choose(x.Where == "", "", " WHERE "+choose(pretty, x.Where, "("+x.Where+")"))
}

func included(x *statement.Index) string {
	return choose(len(x.Include) == 0, "", " INCLUDE "+quotedList(x.Include))
}

// ofIndexes has the parts of the catalog that tell of indexes and sequences.
func ofIndexes(name string) source {
	switch name {
	case "pg_index":
		return eachOfKind(statement.IndexObject, indexRow)
	case "pg_indexes":
		return eachOfKind(statement.IndexObject, func(r *relation, out *rows) {
			out.add().text("schemaname", r.schema.name).text("tablename", r.table.name.Name).text("indexname", r.name.Name).
				text("indexdef", r.IndexDefinition(0, false))
		})
	case "pg_stat_all_indexes", "pg_stat_user_indexes":
		return eachOfKind(statement.IndexObject, func(r *relation, out *rows) {
			out.add().oid("relid", r.table.oid).oid("indexrelid", r.oid).text("schemaname", r.schema.name).text("relname", r.table.name.Name).
				text("indexrelname", r.name.Name).each(types.Value{}, "idx_scan", "idx_tup_read", "idx_tup_fetch")
		})
	case "pg_sequence":
		return eachOfKind(statement.SequenceObject, sequenceRow)
	case "pg_sequences":
		return eachOfKind(statement.SequenceObject, sequenceSummary)
	case "sequences":
		return eachOfKind(statement.SequenceObject, standardSequence)
	}
	return nil
}

func eachOfKind(kind statement.ObjectKind, fill func(*relation, *rows)) source {
	return whole(4, func(v *View, out *rows) {
		for _, r := range v.loaded().others {
			if r.Kind == kind {
				fill(r, out)
			}
		}
	})
}

// withOthers adds to a source's rows those of the indexes and the sequences.
func withOthers(s source, fill func(*relation, *rows)) source {
	return func(v *View) []part {
		others := v.loaded().others
		return append(s(v), part{estimate: len(others), fill: func(out *rows) {
			for _, r := range others {
				if out.definition.mayDescribe(r, out.filter) {
					fill(r, out)
				}
			}
		}})
	}
}

func indexRow(r *relation, out *rows) {
	x := r.index
	var columns, expressions []string
	options, collations := make([]types.Value, len(x.Parts)), make([]types.Value, len(x.Parts))
	for i, part := range x.Parts {
		columns = append(columns, part.Column)
		if part.Column == "" {
			expressions = append(expressions, part.SQL)
		}
		options[i].Int = int64(vector.Bit(part.Descending) | vector.Bit(part.NullsFirst)<<1)
		collations[i].Int = int64(r.view.collationOID(r.Columns[i].SQLType(), cmp.Or(part.Collation, r.Columns[i].Collation)))
	}
	out.add().oid("indexrelid", r.oid).oid("indrelid", r.table.oid).int("indnatts", len(r.Columns)).int("indnkeyatts", len(x.Parts)).
		bool("indisunique", x.Unique).bool("indnullsnotdistinct", x.NullsEqual).bool("indisprimary", x.Kind == statement.PrimaryKey).
		bool("indimmediate", x.Timing == "").each(types.Value{Bool: true}, "indisvalid", "indisready", "indislive").
		text("indkey", codec.Vector(r.table.attnums(append(columns, x.Include...)))).text("indcollation", codec.Vector(collations)).
		text("indclass", codec.Vector(make([]types.Value, len(x.Parts)))).text("indoption", codec.Vector(options)).
		optional("indexprs", strings.Join(expressions, ", ")).optional("indpred", choose(x.Where == "", "", "("+x.Where+")"))
}

func (r *rows) int8(column string, n int64) *rows { return r.set(column, types.Value{Int: n}) }

func sequenceRow(r *relation, out *rows) {
	s := r.Sequence
	out.add().oid("seqrelid", r.oid).oid("seqtypid", s.Type.OID()).int8("seqstart", s.Start).int8("seqincrement", s.Increment).
		int8("seqmax", s.Max).int8("seqmin", s.Min).int8("seqcache", s.Cache).bool("seqcycle", s.Cycle)
}

func sequenceSummary(r *relation, out *rows) {
	s := r.Sequence
	out.add().text("schemaname", r.schema.name).text("sequencename", r.name.Name).text("sequenceowner", r.owner()).oid("data_type", s.Type.OID()).
		int8("start_value", s.Start).int8("min_value", s.Min).int8("max_value", s.Max).int8("increment_by", s.Increment).
		bool("cycle", s.Cycle).int8("cache_size", s.Cache)
	if last, called := r.Counter.Position(); called && r.view.Access.Current().May(r.object(), statement.MaySelect|statement.MayUse) {
		out.int8("last_value", last)
	}
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func standardSequence(r *relation, out *rows) {
	if table, place := r.view.SequenceOwner(r.oid); !r.known() || table != nil && table.Columns[place].Identity != "" {
		return
	}
	s := r.Sequence
	named(out.add(), "sequence", r.view.Server.Database(), r.schema.name, r.name.Name).text("data_type", s.Type.String()).
		int("numeric_precision", 8*int(s.Type.Size())).int("numeric_precision_radix", 2).int("numeric_scale", 0).
		text("start_value", decimal(s.Start)).text("minimum_value", decimal(s.Min)).text("maximum_value", decimal(s.Max)).
		text("increment", decimal(s.Increment)).yes("cycle_option", s.Cycle)
}

// standardGeneration fills in what information_schema.columns says of a column's default, identity or expression.
func standardGeneration(c column, out *rows) {
	v := c.relation.view
	out.optional(choose(c.Generated, "generation_expression", "column_default"), v.spelledDefault(c.Default)).
		text("is_generated", choose(c.Generated, "ALWAYS", "NEVER")).yes("is_identity", c.Identity != "").yes("identity_cycle", false)
	if owned := v.SequenceWithID(c.Sequence); owned != nil && c.Identity != "" {
		s := owned.Sequence
		out.text("identity_generation", choose(c.Identity == statement.AlwaysIdentity, "ALWAYS", "BY DEFAULT")).yes("identity_cycle", s.Cycle).
			text("identity_start", decimal(s.Start)).text("identity_increment", decimal(s.Increment)).
			text("identity_maximum", decimal(s.Max)).text("identity_minimum", decimal(s.Min))
	}
}

// oidLiteral matches statement.OIDLiteral, with the cast that may follow it.
var oidLiteral = regexp.MustCompile(`'(\d{5,10})'(::regclass)?`)

// sequencesIn returns those that the stored SQL of a default draws from, by their literals.
func (v *View) sequencesIn(sql string) map[string]*catalog.Relation {
	found := map[string]*catalog.Relation{}
	for _, match := range oidLiteral.FindAllStringSubmatch(sql, -1) {
		oid, _ := strconv.ParseUint(match[1], 10, 32) // one that is too large names no sequence
		if s := v.SequenceWithID(uint32(oid)); s != nil {
			found[match[0]] = s
		}
	}
	return found
}

// spelledDefault names the sequences that a default has by their OIDs.
func (v *View) spelledDefault(sql string) string {
	if !strings.Contains(sql, "'") {
		return sql
	}
	sequences := v.sequencesIn(sql)
	return oidLiteral.ReplaceAllStringFunc(sql, func(literal string) string {
		if s := sequences[literal]; s != nil {
			return textual.QuoteLiteral(v.ObjectName(types.Regclass, s.ID)) + "::regclass"
		}
		return literal
	})
}

// SerialSequence implements function.Relation.
func (r *relation) SerialSequence(column string) (name string, exists bool) {
	c, number := r.columnNamed(column)
	if s := r.view.loaded().byOID[c.Sequence]; s != nil {
		name = s.qualifiedName()
	}
	return name, number > 0 || slices.Contains(r.ColumnNames(context.Background()), column)
}
