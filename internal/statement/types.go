package statement

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// The kinds of object that are types.
const (
	TypeObject   ObjectKind = "TYPE"
	DomainObject ObjectKind = "DOMAIN"
)

// IsType reports whether a kind is TypeObject or DomainObject.
func (k ObjectKind) IsType() bool { return k == TypeObject || k == DomainObject }

// KindOfType returns the kind of object that a definition is.
func KindOfType(d *types.Definition) ObjectKind {
	if d.Kind == types.DomainID {
		return DomainObject
	}
	return TypeObject
}

// TypeUse is the Call of a view's Use of a type's name.
const TypeUse = "type"

// Types finds the types that are not built in.
type Types interface {
	// Type returns the one of a name, which may be a relation's, or Unknown if there is none.
	Type(Name) (types.Type, error)
	// RowType returns the type of a relation's rows.
	RowType(*Relation) types.Type
	// Holders returns the tables of pail's own that have values of a type in their columns.
	Holders(types.Type) ([]*Relation, error)
}

// CreateType is CREATE TYPE or CREATE DOMAIN.
type CreateType struct {
	is
	// Definition lacks its OIDs, and its Schema if the SQL gave none.
	Definition types.Definition
}

// AlterType is ALTER TYPE or ALTER DOMAIN.
type AlterType struct {
	is
	Kind ObjectKind
	Name Name
	// Change edits a copy of the definition. It may be called again, on one that another transaction has changed meanwhile.
	// If it has nothing to do, it returns a notice.
	Change func(*types.Definition) (skipped string, _ error)
	// OnlyIfUnused, if set, describes a change that values in tables might not survive.
	OnlyIfUnused string
	// Validates is set if the change adds a constraint that stored values must meet. Validations then has, for each table
	// that holds some, a query that fails unless they do.
	Validates   bool
	Validations []*plan.Query
}

// SQLType is the type that SQL gave the column.
func (c ColumnDefinition) SQLType() types.Type { return cmp.Or(c.Declared, c.Type) }

// WithType returns the column as one of a type.
func (c ColumnDefinition) WithType(t types.Type) ColumnDefinition {
	if c.Type, c.Declared = t.Stored(), types.Unknown; c.Type != t {
		c.Declared = t
	}
	return c
}

// IsPlain reports whether the column's Type is all that there is to say of its values.
func (c ColumnDefinition) IsPlain() bool { return c.Declared == types.Unknown && c.Collation == "" }

// Declaration returns the definition of a column that is not plain, and otherwise one with just its name and type.
func (r *Relation) Declaration(name string, stored types.Type) ColumnDefinition {
	if i := slices.IndexFunc(r.Declared, func(c ColumnDefinition) bool { return c.Name == name }); i >= 0 {
		return r.Declared[i]
	}
	return ColumnDefinition{Name: name, Type: stored}
}
