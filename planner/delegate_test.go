package planner

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/parser"
)

// pickyServer refuses the table odd, the function gcd and the aggregate avg.
type pickyServer struct{}

func (pickyServer) Name() string { return "picky" }

func (pickyServer) Relation(read remote.Read, alias string) (remote.SQL, []remote.Term, error) {
	if read.Table.Name() == "odd" {
		return nil, nil, errors.New("no odd")
	}
	var terms []remote.Term
	for _, field := range read.Request.Columns {
		terms = append(terms, remote.Term{SQL: remote.Text(alias + "." + read.Table.Columns()[field].Name)})
	}
	return remote.Text(read.Table.Name() + " " + alias), terms, nil
}

func spellCall(name string, args []remote.Term) (remote.Term, error) {
	if name == "gcd" || name == "avg" {
		return remote.Term{}, errors.New("no " + name)
	}
	return remote.Term{SQL: remote.Format(name+"(%s)", remote.Join(remote.Spellings(args), ", "))}, nil
}

func (pickyServer) Expr(e plan.Expr, operands []remote.Term) (remote.Term, error) {
	switch e := e.(type) {
	case *plan.Const:
		return remote.Term{SQL: remote.Value(e)}, nil
	case *plan.Call:
		return spellCall(e.Function.Name, operands)
	}
	sql, _ := remote.Standard(e, remote.Spellings(operands))
	return remote.Term{SQL: sql}, nil
}

func (pickyServer) Aggregate(call plan.AggregateCall, args []remote.Term, _ float64) (remote.Term, error) {
	return spellCall(call.Function.Name, args)
}

func (pickyServer) Key(t remote.Term, _ bool) (remote.SQL, error)   { return t.SQL, nil }
func (pickyServer) Unite(arms []remote.Term) ([]remote.Term, error) { return arms, nil }
func (pickyServer) Read(remote.Query) (*table.Scan, error)          { return &table.Scan{}, nil }

type namedTable struct {
	moodySource
	name string
}

func (t namedTable) Name() string     { return t.name }
func (t namedTable) Identity() string { return t.name }

type farTable struct{ namedTable }

func (farTable) Server() remote.Server { return pickyServer{} }

// anyName has every table. Those whose names begin with far are on a server, and the one named big has a terabyte.
type anyName struct{ statement.Catalog }

func (anyName) Relation(name statement.Name) (*statement.Relation, error) {
	t := namedTable{func(table.Request) (scan table.Scan) {
		if name.Name == "big" {
			scan.Bytes = 1 << 40
		}
		return scan
	}, name.Name}
	if strings.HasPrefix(name.Name, "far") {
		return &statement.Relation{Name: name, Table: farTable{t}}, nil
	}
	return &statement.Relation{Name: name, Table: t}, nil
}

func planSQL(t *testing.T, sql string, engine settings.Engine, spark remote.Server, disabled ...rule.Rule) (*physical.Plan, error) {
	t.Helper()
	store, err := settings.NewStore(settings.Session{User: "test"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	values := store.Current()
	parsed, err := parser.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	bound, err := parsed[0].BindSimple(parser.Environment{Catalog: anyName{}, Style: &values.Style})
	if err != nil {
		t.Fatal(err)
	}
	with := values.Query
	with.Engine = engine
	for _, r := range disabled {
		with.DisabledRules = with.DisabledRules.With(r)
	}
	return Plan(bound.(*statement.Select).Query, Options{Env: function.Env{Context: t.Context(), Style: &values.Style}, Settings: with, Spark: spark})
}

var keyword = regexp.MustCompile(`\b(WHERE|(CROSS|LEFT|FULL) JOIN|(NOT )?EXISTS|GROUP|ORDER|LIMIT|UNION|sum|count|abs)\b`)

// outline names each scan, with the clauses that a server runs for it.
func outline(p *physical.Plan) string {
	var scans []string
	p.Walk(func(n *physical.Node) {
		if scan, ok := n.Operator.(*physical.Scan); ok && scan.Source.SQL == "" {
			scans = append(scans, scan.Table.Name())
		} else if ok {
			names := slices.Sorted(strings.SplitSeq(scan.Table.Name(), ", "))
			scans = append(scans, strings.Join(names, "+")+"["+strings.Join(keyword.FindAllString(scan.Source.SQL, -1), ",")+"]")
		}
	})
	slices.Sort(scans)
	return strings.Join(scans, " ")
}

func TestWhatIsSent(t *testing.T) {
	for sql, want := range map[string]string{
		// A table's own server gets what saves rows.
		`SELECT a FROM far WHERE b = 1`:                                         "far",
		`SELECT a FROM far WHERE abs(b) = 1`:                                    "far[WHERE,abs]",
		`SELECT a FROM far ORDER BY b LIMIT 3`:                                  "far[ORDER,LIMIT]",
		`SELECT a, avg(b) FROM far GROUP BY a`:                                  "far[sum,count,GROUP]",
		`SELECT f.a FROM far f JOIN far2 g USING (a)`:                           "far+far2[CROSS JOIN,WHERE]",
		`SELECT f.a FROM far f, far2 g`:                                         "far far2",
		`SELECT count(*) FROM far f, far2 g`:                                    "far+far2[count,CROSS JOIN]",
		`SELECT count(*) FROM far JOIN small USING (a)`:                         "far small",
		`SELECT count(*) FROM far WHERE gcd(a, b) = 1`:                          "far",
		`SELECT a FROM far WHERE gcd(a, b) = 1 LIMIT 3`:                         "far",
		`SELECT a FROM far ORDER BY gcd(a, b) LIMIT 3`:                          "far",
		`SELECT (SELECT sum(a) FROM far), (SELECT sum(b) FROM far)`:             "far[sum,sum]",
		`SELECT count(*) FROM far f FULL JOIN far2 g ON f.a < g.a`:              "far far2",
		`SELECT sum(a) FROM (TABLE far UNION ALL TABLE far2) t`:                 "far+far2[sum,UNION]",
		`SELECT a FROM far WHERE gcd(a, b) = 1 AND abs(c) = 1`:                  "far",
		`SELECT a FROM far WHERE abs(c) = 1 AND gcd(a, b) = 1`:                  "far[WHERE,abs]",
		`SELECT a FROM far f WHERE NOT EXISTS (SELECT FROM far2 WHERE a = f.a)`: "far+far2[WHERE,NOT EXISTS,WHERE]",

		// Spark gets all that it can of a large scan.
		`SELECT sum(a) FROM small`:                                                                  "small",
		`SELECT a FROM big`:                                                                         "big[]",
		`SELECT big.a FROM big JOIN odd USING (a)`:                                                  "big[] odd",
		`SELECT sum(s.b) FROM big LEFT JOIN small s USING (a)`:                                      "big+small[sum,LEFT JOIN]",
		`SELECT count(*) FROM big JOIN small s USING (a) WHERE gcd(s.b, s.c) = 1`:                   "big+small[CROSS JOIN,WHERE]",
		`SELECT s.b FROM big LEFT JOIN small s ON big.a = s.a AND gcd(s.b, s.c) = 1`:                "big[] small",
		`SELECT r FROM big JOIN (SELECT a, random() AS r FROM small) s USING (a)`:                   "big[] small",
		`WITH w AS MATERIALIZED (SELECT a FROM big) SELECT x.a FROM w x JOIN w y USING (a)`:         "big[CROSS JOIN,WHERE]",
		`WITH w AS MATERIALIZED (SELECT a FROM big LIMIT 9) SELECT x.a FROM w x JOIN w y USING (a)`: "big[LIMIT]",
	} {
		p, err := planSQL(t, sql, settings.AutoEngine, pickySpark{})
		if err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if got := outline(p); got != want || p.UsesSpark() != strings.Contains(want, "big") {
			t.Errorf("%s: got %s, want %s; decisions %v", sql, got, want, p.Decisions)
		}
	}
}

type pickySpark struct{ pickyServer }

func TestNothingIsSentWithTheRuleOff(t *testing.T) {
	for sql, want := range map[string]string{`SELECT sum(a) FROM far`: "far", `SELECT sum(a) FROM big`: "big"} {
		if p, err := planSQL(t, sql, settings.AutoEngine, pickySpark{}, rule.Delegate); err != nil || outline(p) != want {
			t.Errorf("%s: got %v, %v", sql, p, err)
		}
	}
}

func TestEngineSetting(t *testing.T) {
	for _, test := range []struct {
		sql    string
		engine settings.Engine
		spark  remote.Server
		want   string
	}{
		{`TABLE big`, settings.LocalEngine, pickySpark{}, "big"},
		{`TABLE big`, settings.AutoEngine, nil, "big"},
		{`TABLE small`, settings.SparkEngine, pickySpark{}, "small[]"},
		{`SELECT 1`, settings.SparkEngine, nil, ""},
		{`TABLE small`, settings.SparkEngine, nil, string(sqlerr.ObjectNotInPrerequisiteState)},
		{`TABLE odd`, settings.SparkEngine, pickySpark{}, string(sqlerr.FeatureNotSupported)},
	} {
		var got string
		if p, err := planSQL(t, test.sql, test.engine, test.spark); err != nil {
			got = string(sqlerr.From(err).Code)
		} else {
			got = outline(p)
		}
		if got != test.want {
			t.Errorf("%s under %s: got %s, want %s", test.sql, test.engine, got, test.want)
		}
	}
}
