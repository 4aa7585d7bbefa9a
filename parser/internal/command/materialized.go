package command

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// materializedView makes CREATE and REFRESH MATERIALIZED VIEW. It returns nil for other statements.
func (t translator) materializedView(node *pg.Node) statement.Statement {
	if n := node.GetCreateTableAsStmt(); n.GetObjtype() == pg.ObjectType_OBJECT_MATVIEW {
		return t.createMaterializedView(n)
	}
	n := node.GetRefreshMatViewStmt()
	if n == nil {
		return nil
	}
	// No refresh blocks a reader, so CONCURRENTLY asks for nothing more.
	if n.Concurrent && n.SkipData {
		t.Errorf(nowhere, sqlerr.SyntaxError, "CONCURRENTLY and WITH NO DATA options cannot be used together")
	}
	refresh := &statement.Refresh{Name: t.Name(n.Relation), NoData: n.SkipData}
	t.Permit(refresh)
	switch r := t.Named(n.Relation); {
	case r == nil:
	case r.Materialized == nil:
		t.Unsupported(nowhere, "REFRESH of %q, which is not a materialized view,", r.Name.Name)
	case n.Concurrent && r.Materialized.Last == nil:
		t.Unsupported(nowhere, "CONCURRENTLY, when the materialized view is not populated,")
	default:
		refresh.Name = r.Name
	}
	return refresh
}

func (t translator) createMaterializedView(n *pg.CreateTableAsStmt) (c *statement.CreateTable) {
	bind := func() { c = t.createTableAs(n.Into, t.withoutInto(n.Query.GetSelectStmt())) }
	if n.Into.SkipData {
		t.Unchecked(bind)
	} else {
		bind()
	}
	sql := t.tree.TextAfter(pg.Token_AS, int(n.Into.Rel.Location), nowhere, false)
	c.IfNotExists, c.Materialized = n.IfNotExists, &statement.Materialized{View: t.StoreView(syntax.WithoutDataClause(sql))}
	if every := t.takeRefreshEvery(&c.Options); every != nil {
		c.Materialized.Every = *every
	}
	readsTemporary := slices.ContainsFunc(c.Materialized.View.Uses, func(u statement.Use) bool { return u.Name.Schema == "pg_temp" })
	if c.Temporary || readsTemporary {
		t.Errorf(nowhere, sqlerr.FeatureNotSupported, "materialized views must not use temporary tables or views")
	}
	return c
}

// takeRefreshEvery removes that option from a list. It returns nil if it is not there, and 0 if it is reset.
func (t translator) takeRefreshEvery(options *[]statement.Option) *time.Duration {
	at := slices.IndexFunc(*options, func(o statement.Option) bool { return o.Name == statement.RefreshEvery })
	if at < 0 {
		return nil
	}
	text := (*options)[at].Value
	if *options = slices.Delete(*options, at, at+1); text == "" {
		return new(time.Duration)
	}
	const day, longestDays = 24 * time.Hour, 3650
	interval, err := datetime.ParseInterval(text, types.Interval.Modifier(), datetime.PostgresIntervals)
	days, micros := interval.Span()
	every := time.Duration(days)*day + time.Duration(micros)*time.Microsecond
	if err != nil || days < 0 || days > longestDays || every < time.Second {
		t.Fail(nowhere, sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for option "%s": "%s"`, statement.RefreshEvery, text).
			WithHint("It takes an interval from a second to ten years, such as '5 min'."))
	}
	return &every
}

// alterMaterializedView takes only changes of options, since the query gives the columns.
func (a *alteration) alterMaterializedView(commands []*pg.Node) {
	for _, node := range commands {
		switch n := node.GetAlterTableCmd(); n.Subtype {
		case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
			a.command(n)
		case pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_ResetOptions,
			pg.AlterTableType_AT_SetStorage, pg.AlterTableType_AT_SetCompression, pg.AlterTableType_AT_ClusterOn,
			pg.AlterTableType_AT_DropCluster, pg.AlterTableType_AT_SetAccessMethod, pg.AlterTableType_AT_SetTableSpace:
			a.Unsupported(nowhere, "changing how PostgreSQL would store a materialized view")
		default:
			a.Fail(nowhere, sqlerr.New(sqlerr.WrongObjectType, `this ALTER action cannot be performed on relation "%s"`, a.AlterTable.Name.Name).
				WithDetail("This operation is not supported for materialized views."))
		}
	}
	a.RefreshEvery = a.takeRefreshEvery(&a.Set)
}
