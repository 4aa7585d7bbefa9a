//go:build postgres

package postgres

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// reference is a connection to PostgreSQL.
type reference struct {
	t    *testing.T
	conn *pgconn.PgConn
}

func connect(t *testing.T, address string) reference {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	return reference{t, conn}
}

// Run is sqltest.Conn.Run for PostgreSQL.
func (r reference) Run(sql string) (result sqltest.Result) {
	replies := r.conn.Exec(r.t.Context(), sql)
	for replies.NextResult() {
		reply := replies.ResultReader()
		result = sqltest.Result{}
		for _, f := range reply.FieldDescriptions() {
			result.Columns = append(result.Columns, sqltest.Column{Name: f.Name, OID: f.DataTypeOID, Modifier: f.TypeModifier})
		}
		for reply.NextRow() {
			row := make([]*string, len(result.Columns))
			for i, value := range reply.Values() {
				if value != nil {
					row[i] = new(string(value))
				}
			}
			result.Rows = append(result.Rows, row)
		}
	}
	err := replies.Close()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return sqltest.Result{Err: &sqlerr.Error{Code: sqlerr.Code(refusal.Code), Message: refusal.Message}}
	}
	if err != nil {
		r.t.Fatalf("%s\n%v", sql, err)
	}
	return result
}

func (r reference) must(sql string) sqltest.Result {
	r.t.Helper()
	result := r.Run(sql)
	if result.Err != nil {
		r.t.Fatalf("%s\n%s", sql, result)
	}
	return result
}
