package sources

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

func listed(s *Snapshot) string {
	var names []string
	for _, e := range s.Relations() {
		names = append(names, e.Name.String())
	}
	return strings.Join(names, " ")
}

func view(name string, uses ...string) *statement.CreateView {
	c := &statement.CreateView{Name: named(name), View: statement.View{SQL: "SELECT 1", Columns: []string{"a"}}, Types: []types.Type{types.Int4}}
	for _, use := range uses {
		c.View.Uses = append(c.View.Uses, statement.Use{Written: named(named(use).Name), Resolved: named(use)})
	}
	return c
}

func drop(kind statement.ObjectKind, name string, cascade bool) *statement.Drop {
	return &statement.Drop{Kind: kind, Names: []statement.Name{named(name)}, Cascade: cascade}
}

func TestTransactionsAreIsolatedAndAtomic(t *testing.T) {
	c := open(t, Config{})
	first, second, third := c.Connect().Begin(), c.Connect().Begin(), c.Connect().Begin()
	must(t, first.Snapshot(access()).CreateView(view("a")))
	savepoint := first.Savepoint()
	must(t, first.Snapshot(access()).CreateView(view("undone")))
	first.RollbackTo(savepoint)
	must(t, second.Snapshot(access()).CreateView(view("b")))
	must(t, third.Snapshot(access()).CreateView(view("c")))
	must(t, third.Snapshot(access()).CreateView(view("a")))
	wantEqual(t, listed(snapshot(c)), "")
	must(t, second.Commit(t.Context()))
	wantEqual(t, listed(first.Snapshot(access())), "public.a public.b")
	must(t, first.Commit(t.Context()))
	wantCode(t, third.Commit(t.Context()), sqlerr.DuplicateTable)
	wantEqual(t, listed(snapshot(c)), "public.a public.b")
}

func TestDefinitionsFollowPostgreSQL(t *testing.T) {
	var notices []string
	a := access()
	a.Notify = func(n *sqlerr.Error) { notices = append(notices, n.Message) }
	s := open(t, Config{}).Connect().Begin().Snapshot(a)
	wantCode(t, s.CreateView(view("s.base")), sqlerr.InvalidSchemaName)
	must(t, s.CreateSchema(&statement.CreateSchema{Name: "s"}))
	wantCode(t, s.CreateSchema(&statement.CreateSchema{Name: "s"}), sqlerr.DuplicateSchema)
	must(t, s.CreateView(view("s.base")))
	must(t, s.CreateView(view("top", "s.base")))
	wantCode(t, s.CreateView(view("top")), sqlerr.DuplicateTable)
	retyped := view("top")
	retyped.Replace, retyped.Types[0] = true, types.Text
	wantCode(t, s.CreateView(retyped), sqlerr.InvalidTableDefinition)
	must(t, s.Rename(&statement.Rename{Kind: statement.ViewObject, Name: named("s.base"), To: "root"}))
	wantCode(t, s.Drop(drop(statement.ViewObject, "s.root", false)), sqlerr.DependentObjectsStillExist)
	wantCode(t, s.Drop(drop(statement.TableObject, "top", false)), sqlerr.WrongObjectType)
	wantCode(t, s.Drop(drop(statement.ViewObject, "root", false)), sqlerr.UndefinedTable)
	wantCode(t, s.Drop(drop(statement.SchemaObject, "s", false)), sqlerr.DependentObjectsStillExist)
	wantEqual(t, listed(s), "public.top s.root")
	must(t, s.Drop(drop(statement.SchemaObject, "s", true)))
	must(t, s.Drop(&statement.Drop{Kind: statement.ViewObject, Names: []statement.Name{named("top")}, IfExists: true}))
	wantEqual(t, listed(s)+fmt.Sprint(s.Schemas()), "[public]")
	wantEqual(t, strings.Join(notices, "; "), `drop cascades to 2 other objects; view "top" does not exist, skipping`)
}

func TestTemporaryTables(t *testing.T) {
	c := open(t, Config{})
	connection, columns := c.Connect(), column("n", types.Int4)
	tx := connection.Begin()
	insert := func(w *TableWriter, err error) func(...string) error {
		must(t, err)
		return func(rows ...string) error {
			file, err := w.Target.Create(nil)
			must(t, err)
			batch := batchOf(t, columns, rows...)
			must(t, file.Write(batch.Columns, batch.Rows))
			return w.Finish()
		}
	}
	create := &statement.CreateTable{Name: named("t"), Temporary: true, Columns: []statement.ColumnDefinition{{Name: "n", Type: types.Int4, NotNull: true}}}
	must(t, insert(tx.Snapshot(access()).CreateTable(create))("0"))
	before := find(t, tx.Snapshot(access()), named("t"))
	for i := 1; i < 8; i++ {
		must(t, insert(tx.Snapshot(access()).Write(named("t"), statement.Append))(fmt.Sprint(i)))
	}
	must(t, tx.Snapshot(access()).CreateView(view("v", "pg_temp.t")))
	create.Name, create.OnCommit = named("brief"), statement.DropTable
	must(t, insert(tx.Snapshot(access()).CreateTable(create))())
	must(t, tx.Commit(t.Context()))

	abandoned := connection.Begin().Snapshot(access())
	must(t, insert(abandoned.Write(named("t"), statement.Overwrite))("9"))
	wantEqual(t, rowsOf(t, find(t, abandoned, named("t"))), "9")
	s := connection.Begin().Snapshot(access())
	wantEqual(t, rowsOf(t, find(t, s, named("t"))), "0 1 2 3 4 5 6 7")
	wantEqual(t, rowsOf(t, before), "0")
	wantEqual(t, listed(s), "pg_temp.t pg_temp.v")
	wantEqual(t, listed(snapshot(c)), "")
	scan, err := find(t, s, named("t")).Scan(table.Request{})
	must(t, err)
	wantEqual(t, len(scan.Splits), 1)
}

func TestTransientDefinitionsHideSavedOnes(t *testing.T) {
	config := Config{DataDir: t.TempDir()}
	c := open(t, config)
	_, err := Open(config)
	wantCode(t, err, sqlerr.ObjectInUse)
	for _, transient := range []bool{false, true} {
		tx, a, v := c.Connect().Begin(), access(), view("v")
		a.Transient, v.View.SQL = transient, fmt.Sprint("SELECT ", transient)
		must(t, tx.Snapshot(a).CreateView(v))
		must(t, tx.Commit(t.Context()))
	}
	for _, want := range []string{"SELECT true", "SELECT false"} {
		r, err := snapshot(c).Relation(named("v"))
		must(t, err)
		wantEqual(t, r.View.SQL, want)
		must(t, c.Close())
		c = open(t, config)
	}
}

// openSample opens a copy of the sample of a format, and checks what the samples share.
func openSample(t *testing.T, format string) (Config, *Transaction, *Snapshot) {
	t.Helper()
	config := Config{DataDir: t.TempDir()}
	must(t, os.CopyFS(config.DataDir, os.DirFS("testdata/data-directory-"+format)))
	tx := open(t, config).Connect().Begin()
	s := tx.Snapshot(access())
	wantEqual(t, listed(s), "public.orders shop.big")
	wantEqual(t, s.Relations()[0].Columns[1].Type, types.NumericOf(9, 2))
	wantCode(t, s.Drop(drop(statement.ForeignTableObject, "orders", false)), sqlerr.DependentObjectsStillExist)
	return config, tx, s
}

func wantSavedAsLatestSample(t *testing.T, config Config) {
	t.Helper()
	want, err := os.ReadFile("testdata/data-directory-2/catalog.json")
	must(t, err)
	got, err := os.ReadFile(config.DataDir + "/catalog.json")
	must(t, err)
	// Later formats only add to it. Their samples are in tests/iceberg and engine.
	wantEqual(t, string(got), strings.Replace(string(want), `"version": 2`, `"version": 4`, 1))
}

func TestDataDirectoryOfFormat1(t *testing.T) {
	config, tx, s := openSample(t, "1")
	must(t, s.Rename(&statement.Rename{Kind: statement.ViewObject, Name: named("shop.big"), To: "large"}))
	must(t, s.Rename(&statement.Rename{Kind: statement.ViewObject, Name: named("shop.large"), To: "big"}))
	must(t, tx.Commit(t.Context()))
	s = tx.Snapshot(access())
	must(t, s.Comment(&statement.Comment{Kind: statement.SchemaObject, Name: statement.Name{Name: "shop"}, Text: "the shop"}))
	must(t, s.Comment(&statement.Comment{Kind: statement.TableObject, Name: named("orders"), Text: "all orders"}))
	must(t, s.Comment(&statement.Comment{Kind: statement.TableObject, Name: named("orders"), Column: "amount", Text: "in euros"}))
	must(t, tx.Commit(t.Context()))
	wantSavedAsLatestSample(t, config)
}

func TestDataDirectoryOfFormat2(t *testing.T) {
	config, tx, s := openSample(t, "2")
	orders, err := s.System().FindObject(types.Regclass, "orders")
	must(t, err)
	wantEqual(t, s.System().Comment("pg_class", orders, 2), "in euros")

	// Saving it again loses nothing.
	must(t, s.CreateView(view("v")))
	must(t, s.Drop(drop(statement.ViewObject, "v", false)))
	must(t, tx.Commit(t.Context()))
	wantSavedAsLatestSample(t, config)
}

func TestDataDirectoryOfALaterFormatIsRefused(t *testing.T) {
	config := Config{DataDir: t.TempDir()}
	must(t, os.WriteFile(config.DataDir+"/catalog.json", []byte(`{"version": 99}`), 0o600))
	_, err := Open(config)
	wantCode(t, err, sqlerr.DataCorrupted, "format 99")
}
