package advisor

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser"
	"github.com/pail/pail/planner"
)

// trial plans queries with views that do not exist. It stands in for the catalog, to learn the tables' names.
type trial struct {
	Setting
	statement.Catalog
	// named has the tables that have been bound, by their identity.
	named map[string]*statement.Relation
}

func newTrial(setting Setting) *trial {
	t := &trial{Setting: setting, Catalog: setting.Environment.Catalog, named: map[string]*statement.Relation{}}
	t.Environment.Catalog = t
	return t
}

// Relation implements statement.Catalog.
func (t *trial) Relation(name statement.Name) (*statement.Relation, error) {
	r, err := t.Catalog.Relation(name)
	if r != nil && r.Table != nil {
		t.named[r.Table.Identity()] = r
	}
	return r, err
}

func (t *trial) qualify(name statement.Name) statement.Name {
	if r, _ := t.Relation(name); r != nil { // one that is not found fails when it is bound
		return r.Name
	}
	return name
}

// bind returns nil for SQL that is not a valid query.
func (t *trial) bind(sql string) (*plan.Query, []types.Type) {
	parsed, err := parser.Parse(sql)
	if err != nil || len(parsed) != 1 || !parsed[0].IsPreparable() {
		return nil, nil
	}
	bound, parameters, _ := parsed[0].Bind(t.Environment, nil)
	if selection, ok := bound.(*statement.Select); ok {
		return selection.Query, parameters
	}
	return nil, nil
}

// plan returns nil if that fails. The history has no parameters' values, so each is taken to be its type's zero, or a midnight.
func (t *trial) plan(sql string, views ...plan.MaterializedView) *physical.Plan {
	query, parameters := t.bind(sql)
	if query == nil {
		return nil
	}
	options := t.Options()
	options.Params, options.Views = make([]types.Value, len(parameters)), append(options.Views, views...)
	for i, parameter := range parameters {
		if parameter.ID == types.TimestamptzID {
			options.Params[i].Int = datetime.FromTime(time.Date(2000, 1, 1, 0, 0, 0, 0, options.Env.Style.Zone))
		}
	}
	p, err := planner.Plan(query, options)
	if err != nil {
		return nil
	}
	return p
}

// hypotheticalView returns a view as it would be just after its refresh, with its rows in a table like the given one.
// It is false if the query is not valid, or if the planner could not rely on such a view.
func (t *trial) hypotheticalView(sql string, stored hypotheticalTable) (v plan.MaterializedView, ok bool) {
	definition, parameters := t.bind(sql)
	if definition == nil || len(parameters) > 0 {
		return v, false
	}
	stored.sql = sql
	scan, rows := &plan.Scan{Table: &stored}, &plan.Query{Names: definition.Names}
	for i, c := range definition.Output {
		stored.columns = append(stored.columns, table.Column{Name: definition.Names[i], Type: c.Type})
		scan.Columns, scan.Fields = append(scan.Columns, rows.Factory.New(definition.Names[i], c.Type)), append(scan.Fields, i)
	}
	rows.Root, rows.Output = scan, scan.Columns
	v = plan.MaterializedView{Name: sql, Definition: definition, Rows: rows, Populated: true}
	refresh, err := planner.Survey(v, t.Options())
	if err != nil {
		return v, false
	}
	v.Basis = refresh.Basis
	return v, v.Basis != nil
}

func scansOf(p *physical.Plan) (scans []*physical.Scan) {
	p.Walk(func(n *physical.Node) {
		if scan, ok := n.Operator.(*physical.Scan); ok {
			scans = append(scans, scan)
		}
	})
	return scans
}

// reads reports whether a plan, which may be nil, reads a hypothetical view.
func reads(p *physical.Plan, v plan.MaterializedView) bool {
	return p != nil && slices.ContainsFunc(scansOf(p), func(s *physical.Scan) bool { return s.Table.Identity() == v.Name })
}

func rowsRead(p *physical.Plan) (rows float64) {
	for _, scan := range scansOf(p) {
		rows += float64(scan.Source.Rows)
	}
	return rows
}

// hypotheticalTable implements table.Table. If it has buckets, its first column is their key, and each is sorted by that.
type hypotheticalTable struct {
	sql     string
	columns []table.Column
	rows    int64
	buckets int
}

func (t *hypotheticalTable) Name() string            { return "a hypothetical view" }
func (t *hypotheticalTable) Identity() string        { return t.sql }
func (t *hypotheticalTable) Columns() []table.Column { return t.columns }

func (t *hypotheticalTable) Scan(_ context.Context, request table.Request) (*table.Scan, error) {
	scan := &table.Scan{Rows: t.rows, Statistics: slices.Repeat([]table.Statistics{{Min: types.Null, Max: types.Null}}, len(request.Columns))}
	if t.buckets == 0 {
		return scan, nil
	}
	scheme := layout.NewKeyedBuilder([]types.Type{t.columns[0].Type}, []layout.Transform{{Kind: layout.Bucket, Width: t.buckets}})
	var labels []int
	for bucket := range t.buckets {
		scan.Splits, labels = append(scan.Splits, hypotheticalSplit{}), append(labels, scheme.Label([]types.Value{{Int: int64(bucket)}}))
	}
	scan.Layouts = []*table.Layout{{Scheme: scheme.Scheme, Fields: []int{0}, Labels: labels}}
	if key := slices.Index(request.Columns, 0); key >= 0 {
		scan.Order, scan.Runs = []table.SortKey{{Column: key}}, labels
	}
	return scan, nil
}

// hypotheticalSplit is only planned with, and never read.
type hypotheticalSplit struct{ table.Split }

func (hypotheticalSplit) Rows() int64                   { return 0 }
func (hypotheticalSplit) MayMatch(table.Predicate) bool { return true }
