package command

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/parser/internal/syntax"
)

// typeDefinition makes the statements that create and alter types. It returns nil for others.
func (t translator) typeDefinition(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_CreateEnumStmt:
		return t.createEnum(n.CreateEnumStmt)
	case *pg.Node_CompositeTypeStmt:
		return t.createComposite(n.CompositeTypeStmt)
	case *pg.Node_CreateDomainStmt:
		return t.createDomain(n.CreateDomainStmt)
	case *pg.Node_AlterEnumStmt:
		return t.alterEnum(n.AlterEnumStmt)
	case *pg.Node_AlterDomainStmt:
		return t.alterDomain(n.AlterDomainStmt)
	case *pg.Node_AlterTableStmt:
		if n.AlterTableStmt.Objtype == pg.ObjectType_OBJECT_TYPE {
			return t.alterComposite(n.AlterTableStmt)
		}
	case *pg.Node_DropStmt:
		if kind := typeKind(n.DropStmt.RemoveType); kind != "" {
			d := &statement.Drop{Kind: kind, IfExists: n.DropStmt.MissingOk, Cascade: n.DropStmt.Behavior == pg.DropBehavior_DROP_CASCADE}
			for _, object := range n.DropStmt.Objects {
				d.Names = append(d.Names, t.typeName(object.GetTypeName().Names))
			}
			return d
		}
	case *pg.Node_AlterOwnerStmt:
		if s, kind := n.AlterOwnerStmt, typeKind(n.AlterOwnerStmt.ObjectType); kind != "" {
			name := t.typeName(s.Object.GetList().GetItems())
			return &statement.AlterSecurity{Tag: statement.Tag("ALTER " + kind), Kind: kind, Name: name, Owner: t.optionalRole(s.Newowner)}
		}
	case *pg.Node_RenameStmt:
		if kind := typeKind(n.RenameStmt.RenameType); kind != "" {
			return &statement.Rename{Kind: kind, Name: t.typeName(n.RenameStmt.Object.GetList().GetItems()), To: n.RenameStmt.Newname}
		}
	}
	return nil
}

// typeKind is empty for what is no type.
func typeKind(t pg.ObjectType) statement.ObjectKind {
	return map[pg.ObjectType]statement.ObjectKind{
		pg.ObjectType_OBJECT_TYPE: statement.TypeObject, pg.ObjectType_OBJECT_DOMAIN: statement.DomainObject,
	}[t]
}

func (t translator) typeName(parts []*pg.Node) statement.Name {
	return t.Qualified(syntax.Strings(parts), nowhere)
}

func newType(kind types.ID, name statement.Name) *statement.CreateType {
	return &statement.CreateType{Definition: types.Definition{Kind: kind, Schema: name.Schema, Name: name.Name}}
}

func (t translator) createEnum(n *pg.CreateEnumStmt) statement.Statement {
	c := newType(types.EnumID, t.typeName(n.TypeName))
	for _, label := range syntax.Strings(n.Vals) {
		if err := checkLabel(&c.Definition, label); err != nil {
			t.Fail(nowhere, err)
		}
		c.Definition.Labels = append(c.Definition.Labels, label)
	}
	return c
}

func checkLabel(d *types.Definition, label string) error {
	switch {
	case codec.CutName(label) != label:
		return sqlerr.New(sqlerr.InvalidName, `invalid enum label "%s"`, label).WithDetail("Labels must be 63 bytes or less.")
	case slices.Contains(d.Labels, label):
		return sqlerr.New(sqlerr.DuplicateObject, `enum label "%s" already exists`, label)
	}
	return nil
}

func (t translator) alterEnum(n *pg.AlterEnumStmt) statement.Statement {
	a := &statement.AlterType{Kind: statement.TypeObject, Name: t.typeName(n.TypeName)}
	// The empty string is a label too, so only the words tell what was asked.
	renames := t.tree.Has(pg.Token_TO)
	beside := !renames && (t.tree.Has(pg.Token_BEFORE) || t.tree.Has(pg.Token_AFTER))
	if renames {
		a.OnlyIfUnused = "renaming a label"
	}
	a.Change = func(d *types.Definition) (string, error) {
		existing := cmp.Or(n.OldVal, n.NewValNeighbor)
		place := slices.Index(d.Labels, existing)
		switch err := checkLabel(d, n.NewVal); {
		case d.Kind != types.EnumID:
			return "", sqlerr.New(sqlerr.WrongObjectType, "%s is not an enum", d.Name)
		case n.SkipIfNewValExists && slices.Contains(d.Labels, n.NewVal):
			return err.Error(), nil
		case place < 0 && (renames || beside && err == nil):
			return "", sqlerr.New(sqlerr.InvalidParameterValue, `"%s" is not an existing enum label`, existing)
		case err != nil:
			return "", err
		case renames:
			d.Labels[place] = n.NewVal
		case beside:
			d.Labels = slices.Insert(d.Labels, place+vector.Bit(n.NewValIsAfter), n.NewVal)
		default:
			d.Labels = append(d.Labels, n.NewVal)
		}
		return "", nil
	}
	return a
}

func (t translator) createComposite(n *pg.CompositeTypeStmt) statement.Statement {
	c := newType(types.RecordID, t.Name(n.Typevar))
	for _, node := range n.Coldeflist {
		if err := addField(&c.Definition, t.field(node.GetColumnDef())); err != nil {
			t.Fail(nowhere, err)
		}
	}
	return c
}

func (t translator) field(n *pg.ColumnDef) types.Field {
	f := t.Field(n)
	t.addColumn(nil, statement.ColumnDefinition{Name: f.Name, Type: f.Type}) // for its checks
	return f
}

func addField(d *types.Definition, f types.Field) error {
	switch {
	case slices.ContainsFunc(d.Fields, func(other types.Field) bool { return other.Name == f.Name }):
		return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, f.Name)
	case f.Declared().Contains(func(part types.Type) bool { return part.Definition() != nil && part.Definition().OID == d.OID }):
		return sqlerr.New(sqlerr.InvalidTableDefinition, "composite type %s cannot be made a member of itself", d.Name)
	}
	d.Fields = append(d.Fields, f)
	return nil
}

func (t translator) alterComposite(n *pg.AlterTableStmt) statement.Statement {
	var added []types.Field
	for _, node := range n.Cmds {
		if command := node.GetAlterTableCmd(); command.Subtype == pg.AlterTableType_AT_AddColumn {
			added = append(added, t.field(command.Def.GetColumnDef()))
		} else {
			t.Unsupported(nowhere, "dropping or altering an attribute")
		}
	}
	a := &statement.AlterType{Kind: statement.TypeObject, Name: t.Name(n.Relation), OnlyIfUnused: "adding an attribute"}
	a.Change = func(d *types.Definition) (_ string, err error) {
		if d.Kind != types.RecordID {
			return "", sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a composite type`, d.Name)
		}
		for i := 0; i < len(added) && err == nil; i++ {
			err = addField(d, added[i])
		}
		return "", err
	}
	return a
}
