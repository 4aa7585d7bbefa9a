package system

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/catalog"
)

const utf8Encoding = 6

// ofServer has the parts of pg_catalog that tell of the server and its connections.
func ofServer(name string) source {
	switch name {
	case "pg_settings":
		return listed(Server.Settings, setting)
	case "pg_stat_activity":
		return listed(Server.Backends, activity)
	case "pg_stat_ssl":
		return listed(Server.Backends, encryption)
	case "pg_stat_gssapi":
		return listed(Server.Backends, kerberos)
	case "pg_timezone_names", "pg_timezone_abbrevs":
		return ofFunction(name)
	case "pg_locks":
		return listed(Server.Locks, lockRow)
	case "pg_cursors":
		return listed(Server.Cursors, cursor)
	case "pg_prepared_statements":
		return listed(Server.PreparedStatements, preparedStatement)
	case authz.History.Name:
		return queryHistory
	case authz.Advice.Name:
		return advice
	case "pg_database":
		return whole(1, database)
	case "pg_collation":
		return whole(len(collations), collationRows)
	}
	return ofForeign(name)
}

// ofFixtures has the relations whose rows never change.
func ofFixtures(name string) source {
	one := func(fill func(*rows)) source { return whole(1, func(_ *View, out *rows) { fill(out.add()) }) }
	switch name {
	case "pg_am":
		return whole(len(accessMethods), func(_ *View, out *rows) {
			out.add().oid("oid", heapOID).text("amname", "heap").text("amtype", "t")
			for _, name := range slices.Sorted(maps.Keys(accessMethods)) {
				out.add().oid("oid", accessMethods[name]).text("amname", name).text("amtype", "i")
			}
		})
	case "pg_language":
		return whole(2, func(_ *View, out *rows) {
			out.add().oid("oid", internalLanguageOID).text("lanname", "internal").oid("lanowner", ownerOID)
			out.add().oid("oid", sqlLanguageOID).text("lanname", "sql").oid("lanowner", ownerOID).bool("lanpltrusted", true)
		})
	case "pg_extension":
		return one(extensionRow)
	case "pg_tablespace":
		return one(func(r *rows) {
			r.oid("oid", defaultTablespaceOID).text("spcname", "pg_default").oid("spcowner", ownerOID)
		})
	}
	return nil
}

// listed is the source of a row for each item that the server lists.
func listed[T any](list func(Server) []T, fill func(*View, T, *rows)) source {
	return func(v *View) []part {
		items := list(v.Server)
		return []part{{estimate: len(items), fill: func(out *rows) {
			for _, item := range items {
				fill(v, item, out.add())
			}
		}}}
	}
}

// ofFunction is the source of a view of all that a function of no arguments returns. The function must not fail.
func ofFunction(name string) source {
	const usualRows = 500
	return whole(usualRows, func(_ *View, out *rows) {
		f := builtin.Registry().Overloads(name)[0]
		set := f.Generator(function.Site{Result: f.Result, Env: &function.Env{Style: codec.DefaultStyle()}})
		fields := f.Result.Fields()
		row := vector.NewVectors(len(fields))
		for err := set.Start(nil); err == nil; {
			for i, field := range fields {
				row[i].Reset(field.Type.Storage(), 1)
			}
			if n, _ := set.Next(row, 1); n == 0 {
				return
			}
			out.add()
			for i, field := range fields {
				out.set(field.Name, row[i].Value(0))
			}
		}
	})
}

// Settings implements function.Catalog.
func (v *View) Settings() []types.Value {
	d := find(statement.Name{Schema: catalog.SystemSchema, Name: "pg_settings"})
	out := &rows{definition: d, wanted: slices.Sorted(maps.Values(d.places))}
	for _, s := range v.Server.Settings() {
		setting(v, s, out.add())
	}
	return out.cells
}

func database(v *View, out *rows) {
	p := v.Access.Protection(authz.Database)
	out.add().oid("oid", databaseOID).text("datname", v.Server.Database()).oid("datdba", v.roleOID(p.Owner)).acl("datacl", p.ACL).
		int("encoding", utf8Encoding).
		text("datlocprovider", "c").bool("datallowconn", true).int("datconnlimit", -1).oid("dattablespace", defaultTablespaceOID).
		text("datcollate", "C").text("datctype", "C.UTF-8")
}

type builtinCollation struct {
	oid          uint32
	name, locale string
	encoding     int
}

var collations = []builtinCollation{
	{defaultCollationOID, "default", "", -1}, {cCollationOID, "C", "C", -1}, {951, "POSIX", "POSIX", -1}, {962, "ucs_basic", "C", utf8Encoding},
}

func collationRows(v *View, out *rows) {
	for _, name := range v.linguisticCollations() {
		out.add().oid("oid", v.collationOID(types.Text, name)).text("collname", name).oid("collnamespace", systemSchemaOID).
			oid("collowner", ownerOID).text("collprovider", "i").bool("collisdeterministic", true).int("collencoding", -1).
			text("colliculocale", strings.TrimSuffix(name, "-x-icu"))
	}
	for _, c := range collations {
		out.add().oid("oid", c.oid).text("collname", c.name).oid("collnamespace", systemSchemaOID).oid("collowner", ownerOID).
			text("collprovider", choose(c.locale == "", "d", "c")).bool("collisdeterministic", true).int("collencoding", c.encoding).
			optional("collcollate", c.locale).optional("collctype", c.locale)
	}
}

func setting(_ *View, s settings.State, out *rows) {
	out.text("name", s.Name).text("setting", s.Value).optional("unit", s.Kind.Unit).text("category", s.Category).text("short_desc", s.Description).
		text("context", choose(s.ReadOnly, "internal", "user")).text("vartype", s.Kind.Type).text("source", s.Source).
		optional("min_val", s.Kind.Least).optional("max_val", s.Kind.Greatest).texts("enumvals", s.Kind.Choices...).
		text("boot_val", s.Boot).text("reset_val", s.Reset).bool("pending_restart", false)
}

func activity(v *View, b Backend, out *rows) {
	out.oid("datid", databaseOID).text("datname", b.Database).int("pid", int(b.ProcessID)).oid("usesysid", v.roleOID(b.User)).
		text("usename", b.User).text("application_name", b.Application).time("backend_start", b.Start).time("xact_start", b.TransactionStart).
		time("query_start", b.QueryStart).time("state_change", b.LastStateChange).optional("state", b.State).text("query", b.Query).
		text("backend_type", "client backend")
	if b.Client.IsValid() {
		out.text("client_addr", b.Client.Addr().Unmap().String()).int("client_port", int(b.Client.Port()))
	}
}

func encryption(_ *View, b Backend, out *rows) {
	out.int("pid", int(b.ProcessID)).bool("ssl", b.TLSVersion != "").optional("version", b.TLSVersion).optional("cipher", b.Cipher)
}

func kerberos(_ *View, b Backend, out *rows) {
	out.int("pid", int(b.ProcessID)).each(types.Value{}, "gss_authenticated", "encrypted", "credentials_delegated")
}

func cursor(_ *View, c Cursor, out *rows) {
	out.text("name", c.Name).text("statement", c.SQL).bool("is_holdable", c.Hold).bool("is_binary", c.Binary).
		bool("is_scrollable", c.Scroll).time("creation_time", c.Created)
}

func preparedStatement(_ *View, p PreparedStatement, out *rows) {
	out.text("name", p.Name).text("statement", p.SQL).time("prepare_time", p.Created).bool("from_sql", p.FromSQL).
		text("parameter_types", array.List(typeOIDs(p.Parameters)).Encode(types.Regtype)).int("generic_plans", 0).int("custom_plans", p.Executions)
	if p.Results != nil {
		out.text("result_types", array.List(typeOIDs(p.Results)).Encode(types.Regtype))
	}
}

func lockRow(_ *View, l Lock, out *rows) {
	out.oid("database", databaseOID).int("pid", int(l.ProcessID)).text("virtualtransaction", strconv.Itoa(int(l.ProcessID))+"/0").
		text("mode", l.Mode.String()).bool("granted", l.WaitingSince.IsZero()).bool("fastpath", false).time("waitstart", l.WaitingSince)
	if l.Advisory == 0 {
		out.text("locktype", "relation").oid("relation", uint32(l.Key))
	} else {
		out.text("locktype", "advisory").oid("classid", uint32(l.Key>>32)).oid("objid", uint32(l.Key)).int("objsubid", l.Advisory)
	}
}
