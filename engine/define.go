package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/pail/pail/engine/internal/classify"
	"github.com/pail/pail/engine/internal/cursor"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources"
)

// define runs a statement that changes the catalog.
func (t *task) define(ctx context.Context) (string, error) {
	t.session.settings.FixModes()
	tag, change := classify.DefinitionTag(t.statement), func() error { return t.snapshot.Define(t.statement) }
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
		c.Materialized.Settings = t.resultOptions()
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

// call runs a procedure.
func (t *task) call(ctx context.Context, c *statement.Call) error {
	values, err := t.evaluate(ctx, c.Arguments)
	if err != nil {
		return err
	}
	given := map[string]string{}
	for i, parameter := range c.Given {
		if !values[i].Null {
			given[parameter] = codec.Format(c.Arguments.Output[i].Type, values[i], codec.DefaultStyle())
		}
		if given[parameter] == "" {
			return sqlerr.New(sqlerr.InvalidParameterValue, "argument %q of %s must not be null or empty", parameter, c.Procedure.Name)
		}
	}
	switch c.Procedure {
	case statement.RollBackProcedure:
		return t.rollBackTable(ctx, given)
	case statement.UnmountProcedure:
		return t.snapshot.Define(&statement.Unmount{Schema: given["schema"], Server: given["server"]})
	}
	return t.snapshot.Define(&statement.Mount{Server: given["server"], Database: given["database"], Schema: given["schema"]})
}

func (t *task) rollBackTable(ctx context.Context, given map[string]string) error {
	var version []statement.Option
	for _, name := range []string{"snapshot_id", "as_of"} {
		if given[name] != "" {
			version = append(version, statement.Option{Name: name, Value: given[name]})
		}
	}
	if given["relation"] == "" || len(version) != 1 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s takes a table, and either snapshot_id or as_of", statement.RollBackProcedure.Name)
	}
	writer, err := t.snapshot.Writes().RollBack(given["relation"], version)
	if err != nil {
		return err
	}
	if err := t.finish(ctx, replacing(writer)); err != nil {
		return err
	}
	own := t.snapshot.Objects().OwnTable(writer.Name)
	if own == nil {
		return nil
	}
	// The snapshot may be older than a check.
	var checks []string
	for _, check := range own.Constraints.Checks {
		if !check.NotValid {
			checks = append(checks, check.Name)
		}
	}
	return t.checkKeys(ctx, sources.KeyChange{KeyCheck: statement.KeyCheck{Table: writer.Name, New: checks}}, nil)
}

func (t *task) alterTable(ctx context.Context, a *statement.AlterTable) error {
	for _, notice := range a.Skipped {
		t.session.inform(sqlerr.New(sqlerr.SuccessfulCompletion, "%s", notice))
	}
	if a.Name == (statement.Name{}) {
		return nil
	}
	err := cmp.Or(defineAll(t.snapshot, a.Sequences), defineAll(t.snapshot, a.SequenceChanges))
	var rewritten *written
	if err == nil {
		rewritten, err = t.alterColumns(ctx, a)
	}
	if err == nil && a.Added != nil {
		err = t.checkKeys(ctx, sources.KeyChange{KeyCheck: statement.KeyCheck{Table: a.Name, Added: true, New: a.Added}}, nil)
	}
	if err == nil && rewritten != nil && slices.ContainsFunc(a.Columns, func(c statement.AlteredColumn) bool { return c.Retyped }) {
		err = t.checkKeys(ctx, rewritten.change, nil)
	}
	if err != nil || a.Security == nil {
		return err
	}
	return t.snapshot.Define(a.Security)
}

// alterColumns returns nil unless it has written the table anew.
func (t *task) alterColumns(ctx context.Context, a *statement.AlterTable) (*written, error) {
	if a.Query == nil {
		return nil, t.snapshot.Writes().AlterDefinition(a)
	}
	writer, rewrite, err := t.snapshot.Writes().Alter(a)
	if err != nil {
		return nil, err
	} else if !rewrite {
		return nil, writer.Finish()
	}
	if _, err := t.execute(ctx, into(writer.Target, *a.Query), cursor.Skip); err != nil {
		return nil, err
	}
	return replacing(writer), t.finishWrite(ctx, writer)
}

func defineAll[S statement.Statement](snapshot *sources.Snapshot, definitions []S) error {
	for _, d := range definitions {
		if err := snapshot.Define(d); err != nil {
			return err
		}
	}
	return nil
}
