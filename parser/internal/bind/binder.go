// Package bind turns the trees of queries into logical plans: it resolves names
// by PostgreSQL's scoping rules, and makes every conversion explicit.
//
// A Binder keeps the first error that it meets. After one, its methods return
// well-formed placeholders, so their callers need not check at each step.
package bind

import (
	"cmp"
	"regexp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/resolve"
	"github.com/pail/pail/parser/internal/shape"
)

// nowhere is the location of what the SQL does not spell out.
const nowhere = -1

// Input is what a statement is bound against.
type Input struct {
	statement.Environment
	Registry *function.Registry
	// Source is the text that the tree's locations count.
	Source     string
	Parameters []types.Type
	// MoreParameters lets the statement use parameters beyond those listed.
	MoreParameters bool
}

// Binder binds one statement.
type Binder struct {
	in       Input
	resolver resolve.Resolver
	factory  plan.ColumnFactory
	err      *sqlerr.Error

	authorization
	level *level
	// views are those being expanded, outermost first.
	views []*statement.Relation
	// recording is set while the text of a view or a default is bound for the first time.
	recording *recording
	// upgraded holds what became of the unbound views that the statement has met.
	upgraded upgrades
	// ctes are the WITH queries being bound, outermost first.
	ctes []*commonTable
	// barriers name the enclosing constructs in which a recursive query may not read itself.
	barriers []string
	// untyped are the uses of parameters that had no type yet.
	untyped []*plan.Param
	// isStoredText is set within SQL that the catalog keeps, whose names were looked up when it was written.
	isStoredText bool
	// wholeRows names the FROM items that are read as a whole on the nullable side of a join.
	wholeRows map[string]bool
	// tableOIDs gives each table the hidden column tableoid, and namesTableOID notes that the statement asks for one.
	tableOIDs, namesTableOID bool
	// filePaths and namesFilePath are the same for _file.
	filePaths, namesFilePath bool
	// headings hold the column name of each scalar subquery.
	headings map[*pg.SubLink]string
	// origins hold, for the columns of tables and views, which they are.
	origins map[*plan.Column]statement.Origin
	// shapes has the structure of the jsonb columns that come from nested columns of tables.
	shapes shape.Tracker
	// traits is nil while nothing has a domain or a collation.
	traits map[*plan.Column]trait
	// rows has, for each expression that makes a record, how the SQL wrote it.
	rows      map[plan.Expr]writtenRow
	functions map[functionKey]*function.Function

	// steps must run before the statement's own query. writingWith is the one clause that may have writes.
	steps       []statement.Step
	writingWith *pg.WithClause
	// overriding is set under OVERRIDING SYSTEM VALUE.
	overriding bool
	// determinants has, for each column of a table that has a primary key, that key.
	determinants map[*plan.Column]*determinant
	// inBody is set within a function's body. inlinings counts the calls so far, and inlined has what each declares of its body.
	inBody    *frame
	inlinings int
	inlined   map[plan.Expr]function.Volatility
	// inTableText is set within a default or a constraint, which name each function with its schema.
	inTableText bool
}

// Run calls bind with a Binder, and returns its result and the parameters' types.
func Run[T any](in Input, bind func(*Binder) T) (T, []types.Type, error) {
	// A whole-row reference may show that a FROM item, already bound, needs a
	// column that tells padded rows from real ones. Then it all starts again,
	// as it does at the first mention of tableoid or _file.
	wholeRows, tableOIDs, filePaths := map[string]bool{}, false, false
	for {
		known := len(wholeRows)
		b := &Binder{in: in, resolver: resolve.Resolver{Registry: in.Registry}, wholeRows: wholeRows, headings: map[*pg.SubLink]string{}}
		b.in.Parameters, b.role = slices.Clone(in.Parameters), in.User
		b.tableOIDs, b.filePaths = tableOIDs, filePaths
		bound := bind(b)
		if b.failed() && (b.namesTableOID && !tableOIDs || b.namesFilePath && !filePaths) {
			tableOIDs, filePaths = tableOIDs || b.namesTableOID, filePaths || b.namesFilePath
			continue
		}
		b.resolveParameters()
		b.checkDemands()
		if b.err != nil {
			var none T
			return none, nil, b.err
		}
		if len(wholeRows) == known {
			return bound, b.in.Parameters, nil
		}
	}
}

// Query binds SELECT, VALUES or TABLE.
func (b *Binder) Query(s *pg.SelectStmt) *plan.Query { return b.finish(b.query(s)) }

// Select is Query for a client, which is told where each output comes from.
func (b *Binder) Select(s *pg.SelectStmt) *statement.Select {
	r := b.query(s)
	return &statement.Select{Query: b.finish(r), Origins: mapped(r.targets, func(t target) statement.Origin {
		column, _ := cmp.Or(t.written, t.value.expr).(*plan.Column)
		return b.origins[column]
	})}
}

func (b *Binder) finish(r result) *plan.Query {
	arm := b.project(r)
	q := &plan.Query{Root: arm.Input, Output: arm.Columns, Factory: b.factory, Guards: b.guards}
	for _, t := range r.targets {
		q.Names = append(q.Names, t.name)
	}
	return q
}

// Fail records an error at a location, and returns a placeholder that converts to any type.
func (b *Binder) Fail(at int32, err error) plan.Expr {
	if b.err == nil {
		b.err = sqlerr.From(err).At(int(at))
	}
	return plan.NewNull(types.Unknown)
}

// Errorf is Fail with a new error.
func (b *Binder) Errorf(at int32, code sqlerr.Code, format string, args ...any) plan.Expr {
	return b.Fail(at, sqlerr.New(code, format, args...))
}

// Unsupported is Fail for a feature that is not built.
func (b *Binder) Unsupported(at int32, format string, args ...any) plan.Expr {
	return b.Fail(at, sqlerr.Unsupported(format, args...))
}

// hinted is Errorf with a hint.
func (b *Binder) hinted(at int32, code sqlerr.Code, hint, format string, args ...any) plan.Expr {
	return b.Fail(at, sqlerr.New(code, format, args...).WithHint("%s", hint))
}

func (b *Binder) failed() bool { return b.err != nil }

// maxParameters is as many as a Bind message can carry.
const maxParameters = 1<<16 - 1

// hasJunk matches a parameter that runs into a name, which the grammar takes for its alias.
var hasJunk = regexp.MustCompile(`^\$\d+[a-zA-Z_[:^ascii:]]`)

func (b *Binder) parameter(n *pg.ParamRef) plan.Expr {
	if b.inBody != nil {
		return b.argumentNumbered(n)
	}
	index := int(n.Number) - 1
	if index < 0 || index >= maxParameters || index >= len(b.in.Parameters) && !b.in.MoreParameters {
		return b.Errorf(n.Location, sqlerr.UndefinedParameter, "there is no parameter $%d", n.Number)
	}
	if n.Location >= 0 && hasJunk.MatchString(b.in.Source[n.Location:]) {
		return b.Errorf(n.Location, sqlerr.SyntaxError, `trailing junk after parameter at or near "%s"`, hasJunk.FindString(b.in.Source[n.Location:]))
	}
	for index >= len(b.in.Parameters) {
		b.in.Parameters = append(b.in.Parameters, types.Unknown)
	}
	declared := b.in.Parameters[index]
	p := &plan.Param{Index: index, Type: declared.Underlying()}
	if p.Type == types.Unknown {
		b.untyped = append(b.untyped, p)
	}
	return b.checkDomains(p, declared)
}

// resolveParameters handles uses of a parameter that imply no type, such as $1 IS NULL. They get the type that its other uses implied.
func (b *Binder) resolveParameters() {
	if i := slices.Index(b.in.Parameters, types.Unknown); i >= 0 {
		b.Errorf(nowhere, sqlerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	for _, p := range b.untyped {
		p.Type = b.in.Parameters[p.Index]
	}
}
