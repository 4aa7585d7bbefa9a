package engine

import (
	"cmp"
	"context"

	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources"
)

// define runs a statement that changes the catalog.
func (t *task) define(ctx context.Context) (string, error) {
	t.session.settings.FixModes()
	tag, change := definitionTag(t.statement), func() error { return t.snapshot.Define(t.statement) }
	switch d := t.statement.(type) {
	case *statement.Truncate:
		change = func() error { return t.truncate(ctx, d) }
	case *statement.AlterTable:
		change = func() error { return t.alterTable(ctx, d) }
	case *statement.AlterType:
		change = func() error { return t.alterType(ctx, d) }
	case *statement.CreateTable:
		return t.createTable(ctx, d)
	case *statement.Refresh:
		change = func() error {
			_, err := t.refresh(ctx, d)
			return err
		}
	case *statement.Call:
		change = func() error { return t.call(ctx, d) }
	}
	if err := t.mayWrite(tag); err != nil {
		return "", err
	}
	return tag, change()
}

// definitionTag is empty for a statement that does not change the catalog.
func definitionTag(s statement.Statement) string {
	switch d := s.(type) {
	case *statement.CreateSchema:
		return "CREATE SCHEMA"
	case *statement.CreateTable:
		return "CREATE TABLE"
	case *statement.Refresh:
		return "REFRESH MATERIALIZED VIEW"
	case *statement.CreateForeignTable:
		return "CREATE FOREIGN TABLE"
	case *statement.CreateView:
		return "CREATE VIEW"
	case *statement.CreateType:
		return "CREATE " + string(statement.KindOfType(&d.Definition))
	case *statement.AlterType:
		return "ALTER " + string(d.Kind)
	case *statement.Drop:
		return "DROP " + string(d.Kind)
	case *statement.Rename:
		return "ALTER " + string(d.Kind)
	case *statement.Comment:
		return "COMMENT"
	case *statement.Truncate:
		return "TRUNCATE TABLE"
	case *statement.AlterTable:
		return cmp.Or(d.Tag, "ALTER "+string(cmp.Or(d.Kind, statement.TableObject)))
	case *statement.SetSchema:
		return "ALTER " + string(d.Kind)
	case *statement.CreateSequence:
		return "CREATE SEQUENCE"
	case *statement.AlterSequence:
		return "ALTER SEQUENCE"
	case *statement.CreateFunction:
		return "CREATE FUNCTION"
	case *statement.CreateServer:
		return "CREATE SERVER"
	case *statement.AlterServer:
		return "ALTER SERVER"
	case *statement.CreateUserMapping:
		return "CREATE USER MAPPING"
	case *statement.AlterUserMapping:
		return "ALTER USER MAPPING"
	case *statement.DropUserMapping:
		return "DROP USER MAPPING"
	case *statement.ImportForeignSchema:
		return "IMPORT FOREIGN SCHEMA"
	case *statement.Call:
		return "CALL"
	case statement.Access:
		return d.CommandTag()
	}
	return ""
}

func (t *task) mayWrite(command string) error {
	if t.settings.ReadOnly {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
	}
	t.session.transaction.id.ID(true)
	return nil
}

func (t *task) createTable(ctx context.Context, c *statement.CreateTable) (string, error) {
	tag := "CREATE TABLE"
	if c.Materialized != nil {
		tag = "CREATE MATERIALIZED VIEW"
	} else if c.Query != nil {
		tag = "CREATE TABLE AS"
	}
	if err := t.mayWrite(tag); err != nil {
		return "", err
	}
	if c.Materialized != nil {
		c.Materialized.Settings = t.shapingOptions()
	}
	writer, err := t.snapshot.Writes().CreateTable(c)
	if s := t.session; err == nil && writer != nil && s.engine.warnOfLoss && !c.Temporary && !writer.Remote && !s.initializing {
		s.warn(sqlerr.New(sqlerr.Warning, "table %q will not be kept when pail exits", c.Name.Name).WithHint("Give --data-dir to keep it."))
	}
	switch {
	case err != nil || writer == nil:
		return tag, err
	case c.Query == nil || c.NoData:
		return tag, writer.Finish()
	case c.Materialized != nil:
		rows, err := t.populate(ctx, writer)
		return counted("SELECT", rows), err
	}
	rows, err := t.fill(ctx, writer, c.Query, cursor.Skip)
	return counted("SELECT", rows), err
}

func (t *task) alterType(ctx context.Context, a *statement.AlterType) error {
	for _, q := range a.Validations {
		if _, err := t.execute(ctx, q, cursor.Skip); err != nil {
			return err
		}
	}
	return t.snapshot.Define(a)
}

// truncate empties all of the tables before it checks a foreign key.
func (t *task) truncate(ctx context.Context, c *statement.Truncate) error {
	var emptied []sources.KeyChange
	for _, name := range c.Tables {
		writer, err := t.snapshot.Writes().Write(name, statement.Overwrite)
		if err == nil {
			err = writer.Finish()
		}
		if err != nil {
			return err
		}
		emptied = append(emptied, sources.KeyChange{KeyCheck: statement.KeyCheck{Table: writer.Name, Removed: true}})
	}
	for _, change := range emptied {
		if err := t.checkKeys(ctx, change, nil); err != nil {
			return err
		}
	}
	return defineAll(t.snapshot, c.Restarts)
}
