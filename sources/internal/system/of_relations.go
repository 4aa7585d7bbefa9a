package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// ofRelations has the parts of pg_catalog that tell of schemas, tables, views and columns.
func ofRelations(name string) source {
	switch name {
	case "pg_namespace":
		return whole(8, namespaces)
	case "pg_class":
		return withOthers(withComposites(eachRelation, class), class)
	case "pg_attribute":
		return withOthers(withComposites(eachRelationsColumns, attributes), attributes)
	case "pg_attrdef":
		return whole(1, defaults)
	case "pg_description":
		return whole(8, descriptions)
	case "pg_rewrite":
		return eachRelation(rule)
	case "pg_depend":
		return whole(64, dependencyRows)
	case "pg_tables":
		return eachRelation(tableSummary)
	case "pg_matviews":
		return eachRelation(materializedSummary)
	case "materialized_views":
		return eachRelation(refreshes)
	case "pg_views":
		return eachRelation(viewSummary)
	case "pg_stat_all_tables", "pg_stat_sys_tables", "pg_stat_user_tables":
		return eachCountedTable(name, tableActivity)
	case "pg_statio_all_tables", "pg_statio_sys_tables", "pg_statio_user_tables":
		return eachCountedTable(name, tableReads)
	}
	return nil
}

func namespaces(v *View, out *rows) {
	for _, s := range v.allSchemas() {
		p := v.Access.Protection(s.object())
		out.add().oid("oid", s.oid).text("nspname", s.name).oid("nspowner", v.roleOID(p.Owner)).acl("nspacl", p.ACL)
	}
}

// class reports no pages and no estimate of rows: either would make clients read tables in other ways.
func class(r *relation, out *rows) {
	out.add().oid("oid", r.oid).text("relname", r.name.Name).oid("relnamespace", r.schema.oid).oid("relowner", r.view.roleOID(r.owner())).
		text("relkind", r.kind()).text("relpersistence", choose(r.Temporary(), "t", "p")).
		oid("relam", r.accessMethod()).float("reltuples", -1).bool("relhasrules", r.isView() || r.Query() != nil).
		bool("relispopulated", r.Materialized == nil || r.Materialized.Last != nil).
		text("relreplident", choose(r.isView() || r.index != nil || r.Sequence != nil, "n", "d")).texts("reloptions", r.reloptions()...).
		bool("relhasindex", len(r.Constraints.Indexes) > 0).int("relchecks", len(r.Constraints.Checks)).bool("relhastriggers", r.hasTriggers())
	p := r.protection()
	out.acl("relacl", r.shownACL()).bool("relrowsecurity", p.RowSecurity && r.index == nil).bool("relforcerowsecurity", p.Force && r.index == nil)
	if out.wants("reltype") && r.index == nil && r.Sequence == nil {
		out.oid("reltype", r.rowTypeOID())
	}
	if out.wants("relnatts") {
		out.int("relnatts", len(r.ColumnNames(out.ctx)))
	}
}

func (r *relation) accessMethod() uint32 {
	if r.index != nil {
		return accessMethods[r.index.Method]
	}
	return choose[uint32](r.kind() == "r" || r.kind() == "m", heapOID, 0)
}

// hasTriggers is true at either end of a foreign key, which PostgreSQL enforces by triggers. Clients look for none otherwise.
func (r *relation) hasTriggers() bool {
	return len(r.Constraints.ForeignKeys) > 0 || len(r.Constraints.Indexes) > 0 && r.view.Referrers(r.name) != nil
}

// attributes has a row for each dropped column too, as clients that count up to relnatts expect.
func attributes(r *relation, out *rows) {
	columns := r.columns(out.ctx)
	for place, name := range r.ColumnNames(out.ctx) {
		if name != "" {
			attribute(column{columns[0], r, place + 1}, out)
			columns = columns[1:]
			continue
		}
		out.add().oid("attrelid", r.oid).text("attname", fmt.Sprintf("........pg.dropped.%d........", place+1)).int("attnum", place+1).
			int("attlen", -1).int("atttypmod", -1).text("attalign", "i").text("attstorage", "p").bool("attisdropped", true).
			bool("attislocal", true).int("attcacheoff", -1)
	}
}

func attribute(c column, out *rows) {
	declared := c.SQLType()
	t := declared.Underlying()
	out.add().oid("attrelid", c.relation.oid).text("attname", c.Name).int("attnum", c.number).
		oid("atttypid", declared.OID()).int("attlen", int(t.Size())).int("atttypmod", int(declared.Modifier())).
		int("attndims", vector.Bit(t.ID == types.ArrayID)).bool("attbyval", passedByValue(t)).
		text("attalign", alignment(t)).text("attstorage", storage(t)).oid("attcollation", c.relation.view.collationOID(t, c.Collation)).
		bool("attnotnull", c.NotNull).bool("atthasdef", c.Default != "").bool("attislocal", true).
		int("attcacheoff", -1).int("attstattarget", -1).text("attidentity", string(c.Identity)).text("attgenerated", choose(c.Generated, "s", ""))
	if out.wants("attacl") && c.relation.index == nil {
		out.acl("attacl", c.relation.protection().Columns[c.Name])
	}
	if c.RemoteName != "" {
		out.texts("attfdwoptions", "column_name="+c.RemoteName)
	}
}

func defaults(v *View, out *rows) {
	for _, r := range v.loaded().relations {
		for i, c := range r.Columns {
			if c.Default != "" {
				out.add().oid("oid", r.partOID(attnum(c, i))).oid("adrelid", r.oid).int("adnum", attnum(c, i)).text("adbin", v.spelledDefault(c.Default))
			}
		}
	}
}

func descriptions(v *View, out *rows) {
	add := func(class string, oid uint32, column int, comment string) {
		if comment != "" {
			out.add().oid("objoid", oid).oid("classoid", classOID(class)).int("objsubid", column).text("description", comment)
		}
	}
	for _, s := range v.allSchemas() {
		add("pg_namespace", s.oid, 0, v.Comments(statement.Name{Schema: s.name})[""])
	}
	for _, r := range slices.Concat(v.loaded().others, v.loaded().functions) {
		add(r.asObject().class, r.oid, 0, r.comment(0))
	}
	for _, r := range v.loaded().relations {
		for _, c := range r.constraints() {
			add("pg_constraint", c.oid, 0, c.comment)
		}
		comments := v.Comments(r.name)
		add("pg_class", r.oid, 0, comments[""])
		if len(comments) > vector.Bit(comments[""] != "") {
			for i, c := range r.columns(out.ctx) {
				add("pg_class", r.oid, attnum(c, i), comments[c.Name])
			}
		}
	}
}

// rule is the one that PostgreSQL keeps a view's query in.
func rule(r *relation, out *rows) {
	if r.Query() != nil {
		out.add().oid("oid", r.partOID(0)).text("rulename", "_RETURN").oid("ev_class", r.oid).text("ev_type", "1").
			text("ev_enabled", "O").bool("is_instead", true).text("ev_qual", "<>").text("ev_action", r.Definition())
	}
}

func tableSummary(r *relation, out *rows) {
	if r.kind() == "r" {
		out.add().text("schemaname", r.schema.name).text("tablename", r.name.Name).text("tableowner", r.owner()).
			bool("hasindexes", len(r.Constraints.Indexes) > 0).bool("hasrules", false).bool("hastriggers", r.hasTriggers()).
			bool("rowsecurity", r.protection().RowSecurity)
	}
}

func viewSummary(r *relation, out *rows) {
	if r.isView() {
		out.add().text("schemaname", r.schema.name).text("viewname", r.name.Name).text("viewowner", r.owner()).optional("definition", r.Definition())
	}
}

// eachCountedTable is the source of a view of statistics, whose name says if it has the system's tables, users' or all.
func eachCountedTable(name string, fill func(*rows)) source {
	return eachRelation(func(r *relation, out *rows) {
		if !r.isView() && !strings.HasSuffix(name, choose(r.builtin == nil, "_sys_tables", "_user_tables")) {
			fill(out.add().oid("relid", r.oid).text("schemaname", r.schema.name).text("relname", r.name.Name))
		}
	})
}

// tableActivity is that of a PostgreSQL that gathers no statistics.
func tableActivity(out *rows) {
	out.each(types.Value{},
		"seq_scan", "seq_tup_read", "n_tup_ins", "n_tup_upd", "n_tup_del", "n_tup_hot_upd", "n_tup_newpage_upd", "n_live_tup", "n_dead_tup",
		"n_mod_since_analyze", "n_ins_since_vacuum", "vacuum_count", "autovacuum_count", "analyze_count", "autoanalyze_count")
}

func tableReads(out *rows) { out.each(types.Value{}, "heap_blks_read", "heap_blks_hit") }
