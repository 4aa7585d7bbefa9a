package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/parser"
)

// prepared is a statement that is parsed once. Each execution binds and plans it anew, unless nothing could differ.
type prepared struct {
	// parsed is nil for a text that holds no statement.
	parsed     *parser.Statement
	parameters []types.Type
	// columns are those that the client was promised.
	columns []Column
	// bound, if set, is a query that depends on no catalog. It holds for as long as boundUnder are the settings.
	bound      *statement.Select
	boundUnder *settings.Values
	// planned, if set, is bound's plan, which is the same for every execution.
	planned *physical.Plan

	created    time.Time
	fromSQL    bool
	executions int
}

// bytes is about the memory of its tree, and of the bound query and the plan that it may come to keep.
func (p *prepared) bytes() int64 {
	if p.parsed == nil {
		return 0
	}
	return 2 * p.parsed.Bytes()
}

// Prepare handles a Parse message.
func (s *Session) Prepare(name, sql string, parameterOIDs []uint32) error {
	return s.request(context.Background(), sql, func(ctx context.Context) error {
		if name == "" {
			s.CloseStatement(name)
		}
		trees := s.engine.memory.NewFootprint()
		defer trees.Release()
		statements, err := parser.ParseWithin(sql, trees)
		if err != nil {
			s.beginEntry(parser.Redact(sql))
			return err
		}
		p := &prepared{}

		if len(statements) > 1 {
			return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		}
		if len(statements) == 1 {
			p.parsed = statements[0]
		}
		if err := s.admit(p.parsed); err != nil {
			return err
		}
		t := s.newTask(ctx, p.parsed)
		defer t.end()
		if p.parameters, err = t.declaredTypes(parameterOIDs); err != nil {
			return err
		}
		return s.recordIfFailed(p.parsed, t.addPrepared(ctx, name, p))
	})
}

func (t *task) declaredTypes(oids []uint32) (declared []types.Type, err error) {
	declared = make([]types.Type, len(oids))
	for i, oid := range oids {
		builtin, ok := types.ByOID(oid)
		if declared[i] = builtin; !ok && oid != 0 {
			if declared[i], err = t.snapshot.TypeWithOID(oid); err != nil {
				return nil, err
			}
		}
		if ok && builtin.IsPseudo() || !ok && oid != 0 && declared[i] == types.Unknown {
			return nil, sqlerr.Unsupported("the type of parameter $%d, with OID %d,", i+1, oid)
		}
	}
	return declared, nil
}

// parameterTypes returns those of a statement, with the labels and constraints that the catalog's types have now.
func (t *task) parameterTypes(p *prepared) []types.Type {
	for i, old := range p.parameters {
		p.parameters[i] = t.snapshot.CurrentType(old)
	}
	return p.parameters
}

// prepare is PREPARE.
func (t *task) prepare(ctx context.Context, c *statement.Prepare) error {
	return t.addPrepared(ctx, c.Name, &prepared{parsed: t.parsed.Body(), parameters: c.Parameters, fromSQL: true})
}

// addPrepared infers a statement's parameters and columns, and gives it a name.
func (t *task) addPrepared(ctx context.Context, name string, p *prepared) error {
	if p.parsed != nil {
		declared := p.parameters
		err := t.bind(ctx, func() (bound statement.Statement, plannable bool, err error) {
			env := t.environment()
			env.Describing = true
			bound, p.parameters, err = p.parsed.Bind(env, declared)
			return bound, len(p.parameters) == 0, err
		})
		if err != nil {
			return err
		}
		p.columns = t.columns()
	}
	if t.session.prepared[name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	if name != "" && len(t.session.prepared) >= maxPrepared {
		return tooMany("prepared statements", maxPrepared)
	}
	if err := t.session.preparedFootprint.Add(p.bytes()); err != nil {
		return err
	}
	p.created, t.session.prepared[name] = t.session.requestStart, p
	return nil
}

// rebind binds a prepared statement against the catalog as it is now.
func (t *task) rebind(ctx context.Context, p *prepared, parameters []types.Value) error {
	if err := t.entitled(p.parsed); err != nil {
		return err
	}
	if t.parsed, t.parameters = p.parsed, parameters; p.boundUnder == t.settings {
		t.statement = p.bound
		return nil
	}
	err := t.bind(ctx, func() (statement.Statement, bool, error) {
		bound, _, err := p.parsed.Bind(t.environment(), p.parameters)
		return bound, true, err
	})
	if err != nil {
		return inCharacters(sqlerr.From(err), "") // the position is in a text that the client has not just sent
	}
	switch t.statement.(type) {
	case *statement.Fetch, *statement.Execute:
	default:
		if !slices.EqualFunc(t.columns(), p.columns, func(a, b Column) bool { return a.Name == b.Name && a.Type.Matches(b.Type) }) {
			return resultChanged()
		}
	}
	if selection, ok := t.statement.(*statement.Select); ok && !t.snapshot.Consulted() {
		p.bound, p.boundUnder, p.planned = selection, t.settings, nil
	}
	return nil
}

func resultChanged() error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")
}

// resolve turns the task of an EXECUTE into that of the prepared statement.
func (t *task) resolve(ctx context.Context, e *statement.Execute) error {
	p := t.session.prepared[e.Name]
	if p.parsed == nil || !p.parsed.IsPreparable() {
		return sqlerr.Unsupported("EXECUTE of anything but a query, INSERT, UPDATE, DELETE or MERGE")
	}
	if p.executions++; e.CreatesTable {
		if p = (&prepared{parsed: t.parsed.WithQuery(p.parsed), parameters: p.parameters}); p.parsed == nil {
			return sqlerr.New(sqlerr.WrongObjectType, "prepared statement is not a SELECT")
		}
	}
	if e.Arguments == nil {
		return t.rebind(ctx, p, nil)
	}
	arguments, err := t.evaluate(ctx, e.Arguments)
	if err != nil {
		return err
	}
	return t.rebind(ctx, p, arguments)
}

// evaluate returns the one row of a statement's arguments.
func (t *task) evaluate(ctx context.Context, arguments *plan.Query) (values []types.Value, _ error) {
	q, err := t.plan(ctx, arguments)
	if err != nil {
		return nil, err
	}
	q.uncounted = true
	_, err = q.drain(ctx, func(batch *vector.Batch) error {
		for _, column := range batch.Columns {
			value := column.Value(batch.Rows[0])
			value.String = strings.Clone(value.String)
			values = append(values, value)
		}
		return nil
	})
	return values, err
}

func (t *task) parametersOf(name string) ([]types.Type, bool) {
	if p := t.session.prepared[name]; p != nil {
		return t.parameterTypes(p), true
	}
	return nil, false
}

func (s *Session) findPrepared(name string) (*prepared, error) {
	switch p := s.prepared[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// DescribeStatement gives nil columns for NoData, and an empty list for a result of no columns.
func (s *Session) DescribeStatement(name string) (parameters []types.Type, columns []Column, err error) {
	err = s.request(context.Background(), "", func(context.Context) error {
		p, err := s.findPrepared(name)
		if err != nil {
			return err
		}
		parameters, columns = p.parameters, p.columns
		return s.mayDescribe(columns)
	})
	return parameters, columns, err
}

// mayDescribe lets a failed transaction describe only what returns no rows, such as its own end.
func (s *Session) mayDescribe(columns []Column) error {
	if columns != nil && s.Status() == 'E' {
		return abortedError()
	}
	return nil
}

// CloseStatement forgets a statement, if there is one.
func (s *Session) CloseStatement(name string) {
	if p := s.prepared[name]; p != nil {
		_ = s.preparedFootprint.Add(-p.bytes())
		delete(s.prepared, name)
	}
}

func (s *Session) deallocate(name string) (string, error) {
	if name == "" {
		s.deallocateAll()
		return "DEALLOCATE ALL", nil
	}
	_, err := s.findPrepared(name)
	s.CloseStatement(name)
	return "DEALLOCATE", err
}

func (s *Session) deallocateAll() {
	for name := range s.prepared {
		if name != "" {
			s.CloseStatement(name)
		}
	}
}
