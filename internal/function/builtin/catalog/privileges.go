package catalog

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// authority is the further methods of a function.Catalog that the privilege functions need. They are declared here
// because package function cannot import authz.
type authority interface {
	Rights() *authz.View
	Object(kind statement.ObjectKind, oid uint32) (_ authz.Object, exists bool)
	// ServerOID is 0 if there is none of that name.
	ServerOID(name string) uint32
}

func authorityOf(c *lift.Call) authority { return c.Env.Catalog.(authority) }

// guarded is a kind of object that has privileges.
type guarded struct {
	name string
	// object is the reg* type that finds one, or Unknown.
	object types.Type
	// kind is empty if SQL cannot grant on it. Everyone then has the privileges that are public, and superusers have all.
	kind        statement.ObjectKind
	all, public statement.Privileges
}

func privileges() (all lift.Set) {
	column := guarded{"any_column", types.Regclass, statement.TableObject, statement.ColumnPrivileges, 0}
	kinds := []guarded{
		column,
		{"table", types.Regclass, statement.TableObject, statement.TableObject.Privileges(), 0},
		{"sequence", types.Regclass, statement.TableObject, statement.SequenceObject.Privileges(), 0},
		{"schema", types.Regnamespace, statement.SchemaObject, statement.SchemaObject.Privileges(), 0},
		{"database", types.Unknown, statement.DatabaseObject, statement.DatabaseObject.Privileges(), 0},
		{"server", types.Unknown, statement.ServerObject, statement.MayUse, 0},
		{"function", types.Regprocedure, "", statement.MayExecute, statement.MayExecute},
		{"type", types.Regtype, "", statement.MayUse, statement.MayUse},
		{"language", types.Unknown, "", statement.MayUse, statement.MayUse},
		{"foreign_data_wrapper", types.Unknown, "", statement.MayUse, 0},
		{"tablespace", types.Unknown, "", statement.MayCreate, 0},
	}
	for _, user := range []string{"", "name, ", "oid, "} {
		for _, object := range []string{"text, ", "oid, "} {
			for _, kind := range kinds {
				all = append(all, lift.Values("has_"+kind.name+"_privilege("+user+object+"text) bool stable", kind.check(false)))
			}
			for _, field := range []string{"text, ", "int2, "} {
				all = append(all, lift.Values("has_column_privilege("+user+object+field+"text) bool stable", column.check(true)))
			}
		}
		for _, role := range []string{"name, ", "oid, "} {
			all = append(all, lift.Values("pg_has_role("+user+role+"text) bool stable", hasRole))
		}
	}
	return append(all,
		lift.Values("row_security_active(oid) bool stable", column.rowSecurityActive),
		lift.Values("row_security_active(text) bool stable", column.rowSecurityActive),
		lift.Values(plan.PolicyCheck+"(bool, text) bool volatile nullable", checkPolicy),
	)
}

// checkPolicy is volatile so that no rule moves it, or leaves it out.
func checkPolicy(_ *lift.Call, args []types.Value) (types.Value, error) {
	if args[0].Null || !args[0].Bool {
		return types.Null, sqlerr.New(sqlerr.InsufficientPrivilege, "%s", args[1].String)
	}
	return args[0], nil
}

// check takes perhaps a user, then an object, a column if ofColumn is set, and last the privileges, of which any will do.
func (g guarded) check(ofColumn bool) lift.ValueFunc {
	return func(c *lift.Call, args []types.Value) (types.Value, error) {
		at := len(args) - 2 - vector.Bit(ofColumn)
		user, err := rightsAt(c, args, at-1)
		if err != nil {
			return types.Null, err
		}
		found, err := g.find(c, args, at)
		if err != nil {
			return types.Null, err
		}
		wanted, wantedOptions, err := g.parse(args[len(args)-1].String)
		if err != nil || found.Null {
			return types.Null, err
		}
		if g.object == types.Regprocedure {
			if o, isDefined := authorityOf(c).Object(statement.FunctionObject, oid(found)); isDefined {
				held, options := user.Held(o)
				return lift.Bool(held&wanted != 0 || options&wantedOptions != 0), nil
			}
		}
		if g.kind == "" {
			return lift.Bool(user.Superuser || wanted&g.public != 0), nil
		}
		o, exists := authz.Database, g.kind == statement.DatabaseObject && c.Args[at] != types.OID // any name is the database's
		if !exists {
			if o, exists = authorityOf(c).Object(g.kind, oid(found)); !exists {
				return types.Null, nil
			}
		}
		held, options := user.Held(o)
		var more, moreOptions statement.Privileges
		if ofColumn {
			column, err := columnAt(c, args, at+1, oid(found))
			if column == "" {
				return types.Null, err
			}
			more, moreOptions = user.OnColumn(o, column)
		} else if g.all == statement.ColumnPrivileges {
			more, moreOptions = user.OnAnyColumn(o)
		}
		return lift.Bool((held|more)&wanted != 0 || (options|moreOptions)&wantedOptions != 0), nil
	}
}

func (g guarded) rowSecurityActive(c *lift.Call, args []types.Value) (types.Value, error) {
	found, err := g.find(c, args, 0)
	o, exists := authorityOf(c).Object(g.kind, oid(found))
	return lift.Bool(exists && authorityOf(c).Rights().Current().Secured(o.Name)), err
}

// find returns an object's OID. It fails for a name that means nothing, and gives null for such an OID.
func (g guarded) find(c *lift.Call, args []types.Value, at int) (types.Value, error) {
	switch name := args[at].String; {
	case g.kind == statement.ServerObject && c.Args[at] != types.OID:
		if found := authorityOf(c).ServerOID(name); found != 0 {
			return lift.Int(int64(found)), nil
		}
		return types.Null, sqlerr.New(sqlerr.UndefinedObject, `server "%s" does not exist`, name)
	case g.object == types.Unknown:
		return args[at], nil
	case c.Args[at] == types.OID:
		return types.Value{Int: args[at].Int, Null: c.Env.Catalog.ObjectName(g.object, oid(args[at])) == ""}, nil
	case g.object == types.Regnamespace:
		return codec.ParseText(g.object, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`, c.Env.Style)
	}
	return codec.ParseText(g.object, args[at].String, c.Env.Style)
}

// parse reads a list of privileges, each of which may ask for its grant option.
func (g guarded) parse(list string) (wanted, options statement.Privileges, _ error) {
	for written := range strings.SplitSeq(list, ",") {
		written = strings.TrimSpace(written)
		name, option := strings.CutSuffix(strings.ToLower(written), " with grant option")
		switch privilege := statement.PrivilegeNamed(name); {
		case privilege&g.all == 0:
			return 0, 0, unknownPrivilege(written)
		case option:
			options |= privilege
		default:
			wanted |= privilege
		}
	}
	return wanted, options, nil
}

func unknownPrivilege(written string) error {
	return lift.Invalid(`unrecognized privilege type: "%s"`, written)
}

// columnAt returns the column of a relation that an argument names. It is empty for a number that none has.
func columnAt(c *lift.Call, args []types.Value, at int, relation uint32) (string, error) {
	switch names := c.Env.Catalog.Relation(relation).ColumnNames(c.Env.Context); {
	case c.Args[at] != types.Int2 && !slices.Contains(names, args[at].String):
		return "", sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`,
			args[at].String, c.Env.Catalog.ObjectName(types.Regclass, relation))
	case c.Args[at] != types.Int2:
		return args[at].String, nil
	case args[at].Int >= 1 && int(args[at].Int) <= len(names):
		return names[args[at].Int-1], nil
	}
	return "", nil
}

// rightsAt finds the role that an argument names: the current user if at is negative. An unknown OID has the rights of PUBLIC.
func rightsAt(c *lift.Call, args []types.Value, at int) (*authz.Rights, error) {
	switch roles := authorityOf(c).Rights(); {
	case at < 0:
		return roles.Current(), nil
	case c.Args[at] == types.OID:
		return roles.Rights(c.Env.Catalog.RoleName(oid(args[at]))), nil
	case args[at].String == "public":
		return roles.Rights(authz.Public), nil
	case roles.Role(args[at].String) == nil:
		return nil, authz.NoRole(args[at].String)
	default:
		return roles.Rights(args[at].String), nil
	}
}

func hasRole(c *lift.Call, args []types.Value) (types.Value, error) {
	user, err := rightsAt(c, args, len(args)-3)
	if err != nil {
		return types.Null, err
	}
	role, err := rightsAt(c, args, len(args)-2)
	if err != nil {
		return types.Null, err
	}
	held := false
	for written := range strings.SplitSeq(args[len(args)-1].String, ",") {
		written = strings.TrimSpace(written)
		way, option, withOption := strings.Cut(strings.ToLower(written), " with ")
		has := map[string]func(string) bool{"member": user.MemberOf, "usage": user.Has, "set": user.MaySet}[way]
		if has == nil || withOption && option != "admin option" && option != "grant option" {
			return types.Null, unknownPrivilege(written)
		}
		held = held || withOption && user.Administers(role.Name) || !withOption && has(role.Name)
	}
	return lift.Bool(held), nil
}
