package command

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/syntax"
)

// serverDefinition makes the statements about other servers, and returns nil for others.
// Their errors have no position, as the line that it points to may hold a password.
func (t translator) serverDefinition(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_CreateForeignServerStmt:
		s := n.CreateForeignServerStmt
		return &statement.CreateServer{IfNotExists: s.IfNotExists, Server: statement.Server{
			Name: s.Servername, Wrapper: s.Fdwname, Type: s.Servertype, Version: s.Version, Options: t.options(withoutLocations(s.Options)),
		}}
	case *pg.Node_AlterForeignServerStmt:
		s := n.AlterForeignServerStmt
		a := &statement.AlterServer{Name: s.Servername, Changes: optionChanges(s.Options)}
		if s.HasVersion {
			a.Version = new(s.Version)
		}
		return a
	case *pg.Node_RenameStmt:
		if r := n.RenameStmt; r.RenameType == pg.ObjectType_OBJECT_FOREIGN_SERVER {
			return &statement.Rename{Kind: statement.ServerObject, Name: statement.Name{Name: r.Object.GetString_().GetSval()}, To: r.Newname}
		}
	case *pg.Node_CreateUserMappingStmt:
		m := n.CreateUserMappingStmt
		return &statement.CreateUserMapping{Mapping: t.mapping(m.Servername, m.User), Options: t.options(withoutLocations(m.Options)), IfNotExists: m.IfNotExists}
	case *pg.Node_AlterUserMappingStmt:
		m := n.AlterUserMappingStmt
		return &statement.AlterUserMapping{Mapping: t.mapping(m.Servername, m.User), Changes: optionChanges(m.Options)}
	case *pg.Node_DropUserMappingStmt:
		m := n.DropUserMappingStmt
		return &statement.DropUserMapping{Mapping: t.mapping(m.Servername, m.User), IfExists: m.MissingOk}
	case *pg.Node_ImportForeignSchemaStmt:
		return t.importSchema(n.ImportForeignSchemaStmt)
	case *pg.Node_CreateExtensionStmt:
		if n.CreateExtensionStmt.Extname == "postgres_fdw" { // which is built in
			return &statement.Nothing{Tag: "CREATE EXTENSION"}
		}
	}
	return nil
}

// withoutLocations returns a copy of some options that lacks their positions.
func withoutLocations(options []*pg.Node) (list []*pg.Node) {
	for _, node := range options {
		option := &pg.DefElem{Defname: node.GetDefElem().Defname, Arg: node.GetDefElem().Arg, Location: nowhere}
		list = append(list, &pg.Node{Node: &pg.Node_DefElem{DefElem: option}})
	}
	return list
}

func optionChanges(list []*pg.Node) (changes []statement.OptionChange) {
	actions := map[pg.DefElemAction]statement.OptionAction{pg.DefElemAction_DEFELEM_SET: statement.SetOption, pg.DefElemAction_DEFELEM_DROP: statement.DropOption}
	for _, node := range list {
		n := node.GetDefElem()
		value, _ := syntax.Literal(n.Arg)
		changes = append(changes, statement.OptionChange{Option: statement.Option{Name: n.Defname, Value: value}, Action: actions[n.Defaction]})
	}
	return changes
}

func (t translator) mapping(server string, role *pg.RoleSpec) statement.Mapping {
	return statement.Mapping{Server: server, User: t.role(role)}
}

func (t translator) importSchema(n *pg.ImportForeignSchemaStmt) statement.Statement {
	s := &statement.ImportForeignSchema{
		Server: n.ServerName, RemoteSchema: n.RemoteSchema, LocalSchema: n.LocalSchema, Options: t.options(n.Options),
		LimitTo: n.ListType == pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_LIMIT_TO,
	}
	for _, name := range n.TableList {
		s.Tables = append(s.Tables, name.GetRangeVar().Relname)
	}
	return s
}

// remoteName reads the options of a foreign table's column.
func (t translator) remoteName(options []*pg.Node) (name string) {
	for _, option := range t.options(options) {
		if name = option.Value; option.Name != "column_name" {
			t.Errorf(nowhere, sqlerr.InvalidOptionName, `invalid option "%s": a column takes only "column_name"`, option.Name)
		}
	}
	return name
}
