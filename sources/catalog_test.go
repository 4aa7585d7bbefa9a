package sources

import (
	"fmt"
	"os"
	"regexp"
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

func view(name string) *statement.CreateView {
	return &statement.CreateView{Name: named(name), View: statement.View{SQL: "SELECT 1"}, Columns: []statement.ColumnDefinition{{Name: "a", Type: types.Int4}}}
}

func viewOf(t *testing.T, s *Snapshot, name, used string) *statement.CreateView {
	t.Helper()
	r, err := s.Relation(named(used))
	must(t, err)
	c := view(name)
	c.View.Uses = []statement.Use{{Written: named(r.Name.Name), Name: r.Name, OID: r.OID}}
	return c
}

func drop(kind statement.ObjectKind, name string, cascade bool) *statement.Drop {
	return &statement.Drop{Kind: kind, Names: []statement.Name{named(name)}, Cascade: cascade}
}

func TestTransactionsAreIsolatedAndAtomic(t *testing.T) {
	c := open(t, Config{})
	first, second, third := c.Connect().Begin(), c.Connect().Begin(), c.Connect().Begin()
	must(t, first.Snapshot(access()).Define(view("a")))
	savepoint := first.Savepoint()
	must(t, first.Snapshot(access()).Define(view("undone")))
	first.RollbackTo(savepoint)
	must(t, second.Snapshot(access()).Define(view("b")))
	must(t, third.Snapshot(access()).Define(view("c")))
	must(t, third.Snapshot(access()).Define(view("a")))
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
	wantCode(t, s.Define(view("s.base")), sqlerr.InvalidSchemaName)
	must(t, s.Define(&statement.CreateSchema{Name: "s"}))
	wantCode(t, s.Define(&statement.CreateSchema{Name: "s"}), sqlerr.DuplicateSchema)
	must(t, s.Define(view("s.base")))
	must(t, s.Define(viewOf(t, s, "top", "s.base")))
	wantCode(t, s.Define(view("top")), sqlerr.DuplicateTable)
	retyped := view("top")
	retyped.Replace, retyped.Columns[0].Type = true, types.Text
	wantCode(t, s.Define(retyped), sqlerr.InvalidTableDefinition)
	must(t, s.Define(&statement.Rename{Kind: statement.ViewObject, Name: named("s.base"), To: "root"}))
	wantCode(t, s.Define(drop(statement.ViewObject, "s.root", false)), sqlerr.DependentObjectsStillExist)
	wantCode(t, s.Define(drop(statement.TableObject, "top", false)), sqlerr.WrongObjectType)
	wantCode(t, s.Define(drop(statement.ViewObject, "root", false)), sqlerr.UndefinedTable)
	wantCode(t, s.Define(drop(statement.SchemaObject, "s", false)), sqlerr.DependentObjectsStillExist)
	wantEqual(t, listed(s), "public.top s.root")
	must(t, s.Define(drop(statement.SchemaObject, "s", true)))
	must(t, s.Define(&statement.Drop{Kind: statement.ViewObject, Names: []statement.Name{named("top")}, IfExists: true}))
	wantEqual(t, listed(s)+fmt.Sprint(s.System().Schemas()), "[information_schema pg_catalog public]")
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
	must(t, insert(tx.Snapshot(access()).Writes().CreateTable(create))("0"))
	before := find(t, tx.Snapshot(access()), named("t"))
	for i := 1; i < 8; i++ {
		must(t, insert(tx.Snapshot(access()).Writes().Write(named("t"), statement.Append))(fmt.Sprint(i)))
	}
	must(t, tx.Snapshot(access()).Define(viewOf(t, tx.Snapshot(access()), "v", "pg_temp.t")))
	create.Name, create.OnCommit = named("brief"), statement.DropTable
	must(t, insert(tx.Snapshot(access()).Writes().CreateTable(create))())
	must(t, tx.Commit(t.Context()))

	abandoned := connection.Begin().Snapshot(access())
	must(t, insert(abandoned.Writes().Write(named("t"), statement.Overwrite))("9"))
	wantEqual(t, rowsOf(t, find(t, abandoned, named("t"))), "9")
	s := connection.Begin().Snapshot(access())
	wantEqual(t, rowsOf(t, find(t, s, named("t"))), "0 1 2 3 4 5 6 7")
	wantEqual(t, rowsOf(t, before), "0")
	wantEqual(t, listed(s), "pg_temp.t pg_temp.v")
	wantEqual(t, listed(snapshot(c)), "")
	scan, err := find(t, s, named("t")).Scan(t.Context(), table.Request{})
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
		must(t, tx.Snapshot(a).Define(v))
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
	wantCode(t, s.Define(drop(statement.ForeignTableObject, "orders", false)), sqlerr.DependentObjectsStillExist)
	return config, tx, s
}

// wantSavedAsLatestSample compares with the sample of format 7 that has the definitions of that of format 2.
func wantSavedAsLatestSample(t *testing.T, config Config) {
	t.Helper()
	want, err := os.ReadFile("testdata/data-directory-2-as-7/catalog.json")
	must(t, err)
	got, err := os.ReadFile(config.DataDir + "/catalog.json")
	must(t, err)
	nextID := regexp.MustCompile(`"next_id": \d+`)
	wantEqual(t, nextID.ReplaceAllString(string(got), ""), nextID.ReplaceAllString(string(want), ""))
}

func TestDataDirectoryOfFormat1(t *testing.T) {
	config, tx, s := openSample(t, "1")
	must(t, s.Define(&statement.Rename{Kind: statement.ViewObject, Name: named("shop.big"), To: "large"}))
	must(t, s.Define(&statement.Rename{Kind: statement.ViewObject, Name: named("shop.large"), To: "big"}))
	must(t, tx.Commit(t.Context()))
	s = tx.Snapshot(access())
	must(t, s.Define(&statement.Comment{Kind: statement.SchemaObject, Name: statement.Name{Name: "shop"}, Text: "the shop"}))
	must(t, s.Define(&statement.Comment{Kind: statement.TableObject, Name: named("orders"), Text: "all orders"}))
	must(t, s.Define(&statement.Comment{Kind: statement.TableObject, Name: named("orders"), Column: "amount", Text: "in euros"}))
	must(t, tx.Commit(t.Context()))
	wantSavedAsLatestSample(t, config)
}

func TestDataDirectoryOfFormat2(t *testing.T) {
	config, tx, s := openSample(t, "2")
	orders, err := s.System().FindObject(types.Regclass, "orders")
	must(t, err)
	wantEqual(t, s.System().Comment("pg_class", orders, 2), "in euros")

	// Saving it again loses nothing.
	must(t, s.Define(view("v")))
	must(t, s.Define(drop(statement.ViewObject, "v", false)))
	must(t, tx.Commit(t.Context()))
	wantSavedAsLatestSample(t, config)
}

func TestDataDirectoryOfALaterFormatIsRefused(t *testing.T) {
	config := Config{DataDir: t.TempDir()}
	must(t, os.WriteFile(config.DataDir+"/catalog.json", []byte(`{"version": 99}`), 0o600))
	_, err := Open(config)
	wantCode(t, err, sqlerr.DataCorrupted, "format 99")
}
