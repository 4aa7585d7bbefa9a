package system

import (
	"slices"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// ofForeign has the parts of pg_catalog that tell of other servers.
func ofForeign(name string) source {
	switch name {
	case "pg_foreign_data_wrapper":
		return whole(4, wrappers)
	case "pg_foreign_server":
		return eachServer(foreignServer)
	case "pg_user_mapping":
		return eachMapping(func(v *View, m *catalog.Mapping, out *rows) {
			out.oid("oid", v.mappingOID(m)).oid("umserver", v.serverOID(m.Server))
		})
	case "pg_user_mappings":
		return eachMapping(func(v *View, m *catalog.Mapping, out *rows) {
			out.oid("umid", v.mappingOID(m)).oid("srvid", v.serverOID(m.Server)).text("srvname", m.Server).text("usename", m.UserName())
		})
	case "pg_foreign_table":
		return eachRelation(foreignTable)
	}
	return ofFixtures(name)
}

func (v *View) wrapperOID(name string) uint32 {
	if name == catalog.FilesServer {
		return filesWrapperOID
	}
	return v.IDs.ForKey("wrapper " + name)
}

func (v *View) serverOID(name string) uint32 {
	if name == catalog.FilesServer {
		return filesServerOID
	}
	return v.IDs.ForKey("server " + name)
}

func (v *View) mappingOID(m *catalog.Mapping) uint32 {
	return v.IDs.ForKey("mapping " + m.Server + "\x00" + m.User)
}

func wrappers(v *View, out *rows) {
	for _, name := range slices.Concat([]string{catalog.FilesServer}, v.Wrappers) {
		out.add().oid("oid", v.wrapperOID(name)).text("fdwname", name).oid("fdwowner", ownerOID)
	}
}

func eachServer(fill func(*View, statement.Server, *rows)) source {
	return whole(2, func(v *View, out *rows) {
		fill(v, statement.Server{Name: catalog.FilesServer, Wrapper: catalog.FilesServer}, out.add())
		for _, s := range v.Definitions.Servers() {
			fill(v, s.Server, out.add())
		}
	})
}

func foreignServer(v *View, s statement.Server, out *rows) {
	p := v.Access.Protection(authz.Server(s.Name))
	out.oid("oid", v.serverOID(s.Name)).text("srvname", s.Name).oid("srvowner", v.roleOID(p.Owner)).acl("srvacl", p.ACL).
		oid("srvfdw", v.wrapperOID(s.Wrapper)).
		optional("srvtype", s.Type).optional("srvversion", s.Version).texts("srvoptions", spelled(s.Options)...)
}

func standardServer(v *View, s statement.Server, out *rows) {
	out.each(types.Value{String: v.Server.Database()}, "foreign_server_catalog", "foreign_data_wrapper_catalog").
		text("foreign_server_name", s.Name).text("foreign_data_wrapper_name", s.Wrapper).
		text("authorization_identifier", v.Access.Protection(authz.Server(s.Name)).Owner).
		optional("foreign_server_type", s.Type).optional("foreign_server_version", s.Version)
}

// eachMapping fills in the columns that both relations of mappings have. Of the options' values it shows only the user's name.
func eachMapping(fill func(*View, *catalog.Mapping, *rows)) source {
	return whole(2, func(v *View, out *rows) {
		for _, s := range v.Definitions.Servers() {
			for _, m := range v.Definitions.Mappings(s.Name) {
				var shown []string
				for _, option := range m.Options {
					shown = append(shown, option.Name+"="+choose(option.Name == "user", option.Value, hiddenPassword))
				}
				fill(v, m, out.add().oid("umuser", choose(m.User == "", 0, v.roleOID(m.User))).texts("umoptions", shown...))
			}
		}
	})
}

// server is empty unless SQL has defined the relation as a foreign table.
func (r *relation) server() string {
	return choose(r.Kind == statement.ForeignTableObject && r.Lifetime != catalog.Discovered, r.Server, "")
}

func foreignTable(r *relation, out *rows) {
	if r.server() != "" {
		out.add().oid("ftrelid", r.oid).oid("ftserver", r.view.serverOID(r.server())).texts("ftoptions", r.options()...)
	}
}

func standardForeignTable(r *relation, out *rows) {
	if database := r.view.Server.Database(); r.server() != "" && r.known() {
		named(out.add(), "foreign_table", database, r.schema.name, r.name.Name).text("foreign_server_catalog", database).text("foreign_server_name", r.server())
	}
}

func spelled(options []statement.Option) (list []string) {
	for _, option := range options {
		list = append(list, option.Name+"="+option.Value)
	}
	return list
}
