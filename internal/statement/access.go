package statement

import "strings"

// Access is a statement about roles, privileges, owners or policies.
// Throughout, a role is given by its name, and PUBLIC is the empty name.
type Access interface {
	Statement
	CommandTag() string
}

// Tag makes a statement an Access.
type Tag string

func (Tag) statement() {}

// CommandTag implements Access.
func (t Tag) CommandTag() string { return string(t) }

// RoleOptions are those that a CREATE ROLE or an ALTER ROLE states. The others are nil.
type RoleOptions struct {
	Superuser, Inherit, CreateRole, CreateDB, Login, Replication, BypassRLS *bool

	ConnectionLimit *int
	// Verifier is that of the password, or is empty for none.
	Verifier *string
	// ValidUntil is a timestamptz.
	ValidUntil *int64
}

// CreateRole is CREATE ROLE, USER or GROUP.
type CreateRole struct {
	Tag
	Name string
	RoleOptions
	InRoles, Members, Admins []string
}

// AlterRole is ALTER ROLE with options.
type AlterRole struct {
	Tag
	Name string
	RoleOptions
}

// RenameRole is ALTER ROLE ... RENAME TO.
type RenameRole struct {
	Tag
	Name, To string
}

// CommentOnRole is COMMENT ON ROLE.
type CommentOnRole struct {
	Tag
	Name, Text string
}

// DropRole is DROP ROLE.
type DropRole struct {
	Tag
	Names    []string
	IfExists bool
}

// GrantRole is GRANT or REVOKE of memberships.
type GrantRole struct {
	Tag
	Roles, Members []string
	// The options are nil unless they are stated. A REVOKE that states one takes away only that.
	Admin, Inherit, Set *bool
	// Grantor is empty unless GRANTED BY names one.
	Grantor         string
	Revoke, Cascade bool
}

// SetDefault is ALTER ROLE or ALTER DATABASE, with SET or RESET.
type SetDefault struct {
	Tag
	// Role is empty for all roles. InDatabase is set if the statement names the database.
	Role       string
	InDatabase bool
	// Name is empty for RESET ALL, and Value nil for any RESET.
	Name  string
	Value *string
}

// Grant is GRANT or REVOKE of privileges.
type Grant struct {
	Tag
	// Kind is TableObject for relations of any kind.
	Kind ObjectKind
	// Names of all but relations are in the Name field. With InSchemas they are of schemas, and stand for all in them.
	Names     []Name
	InSchemas bool
	// Privileges are on the whole of each object. All is set if the statement says ALL PRIVILEGES.
	Privileges Privileges
	All        bool
	// Columns has, for each of Names, the privileges on its columns.
	Columns  []map[string]Privileges
	Grantees []string
	// Option is WITH GRANT OPTION, or GRANT OPTION FOR.
	Revoke, Option, Cascade bool
}

// AlterDefaultPrivileges has a Grant with no Names.
type AlterDefaultPrivileges struct {
	Grant
	// Roles is empty for the current user, and Schemas for all.
	Roles, Schemas []string
}

// AlterSecurity is the part of an ALTER that says who owns an object, or how its rows are guarded.
type AlterSecurity struct {
	Tag
	Kind     ObjectKind
	Name     Name
	IfExists bool
	// Owner is empty, and the next two are nil, to leave them as they are.
	Owner              string
	RowSecurity, Force *bool
	// ViewOptions has an empty value for one that is reset.
	ViewOptions []Option
}

// The options of a view.
const (
	SecurityBarrier = "security_barrier"
	SecurityInvoker = "security_invoker"
)

// ReassignOwned is REASSIGN OWNED.
type ReassignOwned struct {
	Tag
	Roles []string
	To    string
}

// DropOwned is DROP OWNED.
type DropOwned struct {
	Tag
	Roles   []string
	Cascade bool
}

// Policy is one of row security. It never changes.
type Policy struct {
	Name        string
	Restrictive bool
	// Command is the privilege of the one command that it is for, or 0 for all.
	Command Privileges
	Roles   []string
	// Using and Check may be nil. Each is stored as the query "SELECT FROM table WHERE condition", whose first use is of the table.
	Using, Check *View
}

// ConditionPrefix is the part of a policy's stored query that comes before the condition.
func ConditionPrefix(table Name) string {
	quoted := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	return "SELECT FROM " + quoted(table.Schema) + "." + quoted(table.Name) + " WHERE "
}

// Conditions returns those of Using and Check that it has.
func (p *Policy) Conditions() (all []*View) {
	for _, condition := range []*View{p.Using, p.Check} {
		if condition != nil {
			all = append(all, condition)
		}
	}
	return all
}

// CreatePolicy is CREATE POLICY.
type CreatePolicy struct {
	Tag
	Table Name
	Policy
}

// AlterPolicy is ALTER POLICY. What it leaves as it is, is nil or empty.
type AlterPolicy struct {
	Tag
	Table        Name
	Name, To     string
	Roles        []string
	Using, Check *View
}

// DropPolicy is DROP POLICY.
type DropPolicy struct {
	Tag
	Table    Name
	Name     string
	IfExists bool
}
