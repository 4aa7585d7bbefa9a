package parser_test

import (
	"reflect"
	"testing"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser"
)

func TestPlainStatements(t *testing.T) {
	x := statement.Name{Name: "x"}
	for sql, want := range map[string]statement.Statement{
		`SET LOCAL search_path = a, "B"`:                 &statement.Set{Name: "search_path", Values: []string{"a", "B"}, Local: true},
		`SET TIME ZONE INTERVAL '-05:30' HOUR TO MINUTE`: &statement.Set{Name: "timezone", Values: []string{"-5.5"}},
		`SET NAMES DEFAULT`:                              &statement.Set{Name: "client_encoding"},
		`RESET ALL`:                                      &statement.Reset{},
		`SHOW TRANSACTION ISOLATION LEVEL`:               &statement.Show{Name: "transaction_isolation"},
		`FETCH LAST c`:                                   &statement.Fetch{Cursor: "c", Direction: statement.Absolute, Count: -1},
		`MOVE ALL c`:                                     &statement.Fetch{Cursor: "c", Count: statement.AllRows, Move: true},
		`DISCARD TEMPORARY`:                              &statement.Discard{Target: statement.DiscardTemp},
		`DROP SCHEMA x CASCADE`:                          &statement.Drop{Kind: statement.SchemaObject, Names: []statement.Name{x}, Cascade: true},
		`PREPARE p (int2) AS SELECT $1, $2::date`:        &statement.Prepare{Name: "p", Parameters: []types.Type{types.Int2, types.Date}},
		`SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY`: &statement.SetTransaction{
			Modes: []statement.Option{{Name: "default_transaction_read_only", Value: "on"}},
		},
		`CREATE TEMP TABLE x (a int DEFAULT least(1, 2) NOT NULL, b text DEFAULT ',') ON COMMIT DROP`: &statement.CreateTable{
			Name: x, Temporary: true, OnCommit: statement.DropTable, Columns: []statement.ColumnDefinition{
				{Name: "a", Type: types.Int4, NotNull: true, Default: "least(1, 2)"}, {Name: "b", Type: types.Text, Default: "','"},
			},
		},
		`SELECT 1; CREATE VIEW x (a) AS SELECT next AS n FROM v;`: &statement.CreateView{
			Name: x, Columns: []statement.ColumnDefinition{{Name: "a", Type: types.Int4}},
			View: statement.View{SQL: "SELECT next AS n FROM v", Headings: []string{"n"}, Uses: []statement.Use{{
				Written: statement.Name{Name: "v"}, Name: statement.Name{Schema: "public", Name: "v"},
				Columns:  []statement.UsedColumn{{Name: "next", Type: types.Int4, Read: true}, {Name: "name", Type: types.Text}},
				Mentions: []statement.Mention{{Start: 22, End: 23, Form: statement.BareName}},
			}}},
		},
	} {
		if got, _, err := bind(environment(), sql); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v, %v\nwant %+v", sql, got, err, want)
		}
	}
}

func TestQueriesInsideStatements(t *testing.T) {
	const columns = "id bigint, code character varying(3)"
	for sql, want := range map[string]string{
		`INSERT INTO u VALUES (1.5, DEFAULT), ('2', 3)`: columns,
		`INSERT INTO u (id) SELECT '1'`:                 columns,
		`UPDATE u SET code = id WHERE id > 1`:           columns + ", ctid bigint",
		`DELETE FROM u`:                                 "ctid bigint",
		`SELECT * INTO TEMP x FROM u`:                   columns,
		`EXECUTE p (2.5)`:                               "?column? integer",
	} {
		bound, _, err := bind(environment(), sql)
		var q *plan.Query
		switch s := bound.(type) {
		case *statement.Write:
			q = s.Query
		case *statement.CreateTable:
			q = s.Query
		case *statement.Execute:
			q = s.Arguments
		default:
			t.Fatalf("%s: got %T, %v", sql, bound, err)
		}
		if got := describe(q); got != want || faultsOf(q) != nil {
			t.Errorf("%s: got %s, with faults %v", sql, got, faultsOf(q))
		}
	}
}

func TestUnbuiltStatementIsNamed(t *testing.T) {
	_, _, err := bind(environment(), `SELECT 1; /* why */ create constraint trigger name after insert on t for each row execute function f()`)
	if err == nil || err.Error() != "CREATE CONSTRAINT TRIGGER is not supported" {
		t.Errorf("got %v", err)
	}
}

func TestKindsAreKnownWithoutBinding(t *testing.T) {
	s, err := parser.Parse(`TABLE nowhere; SELECT 1 INTO x; ROLLBACK TO a; BEGIN`)
	if err != nil {
		t.Fatal(err)
	}
	got := []bool{s[0].ReturnsRows(), s[1].ReturnsRows(), s[2].EndsTransaction(), s[3].EndsTransaction(), s[0].IsPreparable()}
	if want := []bool{true, false, true, false, true}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
