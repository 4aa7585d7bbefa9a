package engine

import (
	"context"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources"
)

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
