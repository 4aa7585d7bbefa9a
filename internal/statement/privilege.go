package statement

import (
	"iter"
	"slices"
	"strings"
)

// Privileges is a set of privileges, with a bit for each.
type Privileges uint16

// The privileges, in the order of their letters in an ACL.
const (
	MayInsert Privileges = 1 << iota
	MaySelect
	MayUpdate
	MayDelete
	MayTruncate
	MayReference
	MayTrigger
	MayExecute
	MayUse
	MayCreate
	MayCreateTemporary
	MayConnect

	// ColumnPrivileges are those that can be granted on a column.
	ColumnPrivileges = MayInsert | MaySelect | MayUpdate | MayReference
)

// PrivilegeLetters has the letter of each privilege, at the place of its bit.
const PrivilegeLetters = "arwdDxtXUCTc"

var privilegeNames = strings.Fields("INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER EXECUTE USAGE CREATE TEMPORARY CONNECT")

// PrivilegeNamed returns 0 for a word that is no privilege.
func PrivilegeNamed(name string) Privileges {
	if name = strings.ToUpper(name); name == "TEMP" {
		return MayCreateTemporary
	}
	if i := slices.Index(privilegeNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Each yields the privileges one by one, with their names.
func (p Privileges) Each() iter.Seq2[Privileges, string] {
	return func(yield func(Privileges, string) bool) {
		for i, name := range privilegeNames {
			if p&(1<<i) != 0 && !yield(1<<i, name) {
				return
			}
		}
	}
}

// Further kinds of object that have privileges. pail has one database.
const (
	DatabaseObject ObjectKind = "DATABASE"
	SequenceObject ObjectKind = "SEQUENCE"
	FunctionObject ObjectKind = "FUNCTION"
)

// Privileges returns all that can be granted on an object of a kind.
func (k ObjectKind) Privileges() Privileges {
	switch k {
	case SchemaObject:
		return MayUse | MayCreate
	case ServerObject:
		return MayUse
	case DatabaseObject:
		return MayCreate | MayCreateTemporary | MayConnect
	case SequenceObject:
		return MaySelect | MayUpdate | MayUse
	case FunctionObject:
		return MayExecute
	default:
		return ColumnPrivileges | MayDelete | MayTruncate | MayTrigger
	}
}

// Authority says what the roles may do. It is asked each time that a statement is bound to be run.
type Authority interface {
	// Check fails with 42501 unless the demand is met.
	Check(Demand) error
	// CheckSchema fails with 42501 if the current user may not look for names in a schema.
	CheckSchema(name string) error
	// Permit fails with 42501 if the current user may not make a statement's definitions, or write its files.
	Permit(Statement) error
	// Policies returns those of a table that name a role. If row security does not apply to the role, secured is false.
	Policies(role string, table Name) (_ []*Policy, secured bool)
}

// Demand is one privilege that a statement needs on a relation.
type Demand struct {
	// Role is the current user or, inside a view, the view's owner.
	Role      string
	Relation  *Relation
	Privilege Privileges
	// Columns are those that it touches: the privilege on each of them will do too. If there are none, so will that on any column.
	Columns []string
}
