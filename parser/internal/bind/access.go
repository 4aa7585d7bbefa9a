package bind

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// authorization is what a Binder keeps for privileges and row security.
type authorization struct {
	// role is the one whose rights apply where the binder is: the current user or, inside a view, its owner.
	role string
	// unchecked is set while a query is bound that is not to be run.
	unchecked bool
	// demands are the privileges that the statement needs. They are checked once it is bound, when all the columns that it uses are known.
	// reads says to which demand the use of a column adds.
	demands []*statement.Demand
	reads   map[*plan.Column]columnRead
	guards  []plan.Guard
	// secured are the tables whose policies are being bound, outermost first.
	secured []statement.Name
}

type columnRead struct {
	demand *statement.Demand
	name   string
}

func (b *Binder) checksAccess() bool {
	return b.in.Authority != nil && !b.in.Describing && !b.unchecked && b.recording == nil
}

// Unchecked binds what needs no privilege, because it is not run: the query of a new view, say.
func (b *Binder) Unchecked(bind func()) {
	before := b.unchecked
	b.unchecked = true
	bind()
	b.unchecked = before
}

// Permit fails unless the user may make a statement's definitions.
func (b *Binder) Permit(s statement.Statement) {
	if b.checksAccess() && !b.failed() {
		if err := b.in.Authority.Permit(s); err != nil {
			b.Fail(nowhere, err)
		}
	}
}

// checkDemands is where every statement's right to read and write relations is decided.
func (b *Binder) checkDemands() {
	for i := 0; i < len(b.demands) && !b.failed(); i++ {
		if err := b.in.Authority.Check(*b.demands[i]); err != nil {
			b.Fail(nowhere, err)
		}
	}
}

// failToOpen reports why a relation cannot be opened. A role that lacks the privilege gets "permission denied" instead,
// so that the error reveals nothing about the relation.
func (b *Binder) failToOpen(r *statement.Relation, privilege statement.Privileges, at int32, err error) {
	if r != nil && privilege != 0 && b.checksAccess() {
		if denied := b.in.Authority.Check(statement.Demand{Role: b.role, Relation: r, Privilege: privilege}); denied != nil {
			at, err = nowhere, denied
		}
	}
	b.Fail(at, err)
}

// demand notes that the statement needs a privilege on a relation, or else on the columns at some places.
func (b *Binder) demand(r *statement.Relation, privilege statement.Privileges, places ...int) *statement.Demand {
	d := &statement.Demand{Role: b.role, Relation: r, Privilege: privilege}
	for _, place := range places {
		d.Columns = append(d.Columns, r.Table.Columns()[place].Name)
	}
	if b.checksAccess() {
		b.demands = append(b.demands, d)
	}
	return d
}

// watch arranges that whenever the statement uses one of some columns, the column is added to a demand.
func (b *Binder) watch(d *statement.Demand, columns []attribute) {
	for i := 0; i < len(columns) && b.checksAccess(); i++ {
		if b.reads == nil {
			b.reads = map[*plan.Column]columnRead{}
		}
		b.reads[columns[i].column] = columnRead{d, columns[i].name}
	}
}

func (b *Binder) demandColumn(c *plan.Column) {
	if read, ok := b.reads[c]; ok && !slices.Contains(read.demand.Columns, read.name) {
		read.demand.Columns = append(read.demand.Columns, read.name)
	}
}

// watchTarget is watch for the table that a statement writes, which needs SELECT only if some column of it is read.
func (b *Binder) watchTarget(r *statement.Relation, columns []attribute) *statement.Demand {
	d := &statement.Demand{Role: b.role, Relation: r, Privilege: statement.MaySelect}
	b.watch(d, columns)
	return d
}

// readsTarget reports whether the statement reads a column of the table that it writes, and if so demands SELECT.
// It must be called after the last expression that could read one.
func (b *Binder) readsTarget(d *statement.Demand) bool {
	if len(d.Columns) > 0 {
		b.demands = append(b.demands, d)
	}
	return len(d.Columns) > 0
}

// asOwner has a view's query read with its owner's rights, until the function that it returns is called.
func (b *Binder) asOwner(view *statement.Relation) (leave func()) {
	outer := b.role
	if b.role = view.Owner; view.Invoker {
		b.role = b.in.User
	}
	return func() { b.role = outer }
}

func (b *Binder) barrier(input plan.Node, guard plan.Guard) *plan.Barrier {
	b.guards = append(b.guards, guard)
	return &plan.Barrier{Input: input, Guard: guard}
}

// rowSecurity applies the policies of one table, for the role whose rights are in force.
type rowSecurity struct {
	b        *Binder
	table    *statement.Relation
	policies []*statement.Policy
}

// rowSecurity returns nil if none applies.
func (b *Binder) rowSecurity(r *statement.Relation) *rowSecurity {
	if !b.checksAccess() || r.Table == nil || r.OID == 0 {
		return nil
	}
	policies, secured := b.in.Authority.Policies(b.role, r.Name)
	if !secured {
		return nil
	}
	if b.in.RefusePolicies {
		b.Errorf(nowhere, sqlerr.InsufficientPrivilege, `query would be affected by row-level security policy for table "%s"`, r.Name.Name)
	}
	return &rowSecurity{b, r, policies}
}

// barrier puts a security barrier above the table's rows. The caller must then call hide, which adds the policies' filter.
func (s *rowSecurity) barrier(rows plan.Node, command statement.Command) *plan.Barrier {
	return s.b.barrier(rows, plan.Guard{Relation: s.table.OID, Role: s.b.role, Command: string(command)})
}

// hide leaves under a barrier only the rows that the policies of each of some commands let through.
func (s *rowSecurity) hide(barrier *plan.Barrier, columns []attribute, commands ...statement.Privileges) {
	var conditions []plan.Expr
	for _, command := range commands {
		for _, rule := range s.rules(&barrier.Input, columns, command, false) {
			conditions = append(conditions, rule.condition)
		}
	}
	barrier.Input = plan.NewFilter(barrier.Input, conditions...)
}

// rule is a condition that each row must pass. policy is empty for that of all the permissive ones together.
type rule struct {
	policy    string
	condition plan.Expr
}

// rules binds a command's policies over the columns of some rows, which it may extend. With ofNewRows, WITH CHECK comes before USING.
func (s *rowSecurity) rules(rows *plan.Node, columns []attribute, command statement.Privileges, ofNewRows bool) (rules []rule) {
	conditionOf := func(p *statement.Policy) *statement.View {
		if ofNewRows {
			return cmp.Or(p.Check, p.Using)
		}
		return p.Using
	}
	var permissive []plan.Expr
	for _, restrictive := range []bool{false, true} {
		for _, p := range s.policies {
			switch {
			case p.Restrictive != restrictive || p.Command != 0 && p.Command != command || conditionOf(p) == nil:
			case !restrictive:
				permissive = append(permissive, s.condition(rows, columns, p, conditionOf(p)))
			case permissive != nil: // without any, no row passes anyway
				rules = append(rules, rule{p.Name, s.condition(rows, columns, p, conditionOf(p))})
			}
		}
	}
	return slices.Insert(rules, 0, rule{condition: plan.NewOr(permissive...)})
}

// condition binds a policy's stored condition. That needs no privilege on the table's own columns, but does on what its subqueries read.
func (s *rowSecurity) condition(rows *plan.Node, columns []attribute, p *statement.Policy, stored *statement.View) plan.Expr {
	b, use := s.b, &stored.Uses[0]
	// As in PostgreSQL, a policy may read its own table only if the policies that then apply read nothing.
	if slices.Contains(b.secured, s.table.Name) && hasSubquery(stored.SQL) {
		return b.Errorf(nowhere, sqlerr.InvalidObjectDefinition, `infinite recursion detected in policy for relation "%s"`, s.table.Name.Name)
	}
	reads := b.reads
	b.reads, b.secured = nil, append(b.secured, s.table.Name)
	b.views = append(b.views, &statement.Relation{Name: statement.Name{Name: p.Name}, View: stored})
	var condition plan.Expr = plan.NewBool(false)
	b.inStoredText(stored.SQL, nowhere, func(query *pg.SelectStmt) {
		defer b.enter()()
		node, own := b.asRecorded(use, s.table, *rows, source{name: use.Written.Name, schema: use.Written.Schema, columns: columns}, nowhere)
		item := b.withTableOID(s.table, b.named(node, own, nil))
		*rows, b.level.visible = item.node, item.sources
		condition = plan.NewAnd(b.conditions(inWhere, query.WhereClause, "POLICY")...)
	})
	b.reads, b.secured, b.views = reads, b.secured[:len(b.secured)-1], b.views[:len(b.views)-1]
	return condition
}

// hasSubquery reports whether a stored condition has a subquery. The first token is skipped: it is the SELECT that
// wraps the condition.
func hasSubquery(sql string) bool {
	return slices.ContainsFunc(syntax.Scan(sql)[1:], func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SELECT || t.Token == pg.Token_TABLE || t.Token == pg.Token_VALUES
	})
}

// The errors of a row that a policy refuses. Each takes the policy's name, if it has one, and the table's.
const (
	badNewRow    = `new row violates row-level security policy%s for table "%s"`
	badTargetRow = `target row violates row-level security policy%s (USING expression) for table "%s"`
)

// check makes the statement fail at a row that a command's policies reject. If when is not nil, only the rows for which
// it is true are checked.
func (s *rowSecurity) check(rows plan.Node, columns []attribute, command statement.Privileges, failure string, when plan.Expr) plan.Node {
	for _, rule := range s.rules(&rows, columns, command, failure == badNewRow && command != statement.MaySelect) {
		if rule.policy != "" {
			rule.policy = ` "` + rule.policy + `"`
		}
		test := s.b.internalCall(plan.PolicyCheck, types.Bool, rule.condition, text(fmt.Sprintf(failure, rule.policy, s.table.Name.Name)))
		if when != nil {
			test = ifElse(when, test, plan.NewBool(true))
		}
		rows = plan.NewFilter(rows, test)
	}
	return rows
}

// checkNew is check for the rows that a command adds. If the statement reads the table, it must also be able to see them.
func (s *rowSecurity) checkNew(rows plan.Node, columns []attribute, command statement.Privileges, reads bool, when plan.Expr) plan.Node {
	if rows = s.check(rows, columns, command, badNewRow, when); reads {
		rows = s.check(rows, columns, statement.MaySelect, badNewRow, when)
	}
	return rows
}

// guarded returns the rows of a relation that the role may see, and has the uses of its columns demand SELECT.
func (b *Binder) guarded(r *statement.Relation, d *statement.Demand, rows plan.Node, columns []attribute) plan.Node {
	if s := b.rowSecurity(r); s != nil {
		barrier := s.barrier(rows, "SELECT")
		s.hide(barrier, columns, statement.MaySelect)
		rows = barrier
	} else if r.Barrier && b.checksAccess() {
		rows = b.barrier(rows, plan.Guard{Relation: r.OID, View: true})
	}
	b.watch(d, columns)
	return rows
}

// Named finds the relation that a definition names. It returns nil if it has failed.
func (b *Binder) Named(n *pg.RangeVar) *statement.Relation {
	return b.relation(b.in.Catalog.Target, b.Name(n), n.Location, 0)
}

// StoreCondition binds the condition of a policy on a table, for the catalog to keep.
func (b *Binder) StoreCondition(table statement.Name, sql string) *statement.View {
	return new(b.StoreView(statement.ConditionPrefix(table) + sql))
}
