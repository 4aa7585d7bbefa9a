package cases

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/tests/internal/sqltest"
)

// check runs a case, and returns what is wrong.
func (c testCase) check(conn *sqltest.Conn) error {
	switch c.kind {
	case "statement":
		return c.checkTag(conn.Run(c.sql))
	case "query":
		return c.checkRows(conn.Run(c.sql))
	case "error":
		return c.checkError(conn.Run(c.sql))
	case "plan":
		return c.checkPlan(conn)
	case "metrics":
		return c.checkMetrics(conn)
	default:
		return fmt.Errorf("unknown kind of case %q", c.kind)
	}
}

func (c testCase) checkTag(result sqltest.Result) error {
	if result.Err != nil {
		return errors.New(result.String())
	}
	if want := strings.Join(c.words, " "); want != "" && want != result.Tag {
		return fmt.Errorf("want tag %s, got %s", want, result.Tag)
	}
	return nil
}

func (c testCase) checkError(result sqltest.Result) error {
	got := result.String()
	if len(c.words) == 0 || result.Err == nil || !strings.HasPrefix(string(result.Err.Code), c.words[0]) ||
		slices.ContainsFunc(c.words[1:], func(word string) bool { return !strings.Contains(got, word) }) {
		return fmt.Errorf("want error %s, got %s", strings.Join(c.words, " "), got)
	}
	return nil
}

func (c testCase) checkRows(result sqltest.Result) error {
	if result.Err != nil {
		return errors.New(result.String())
	}
	if len(c.expected) == 0 || c.expected[0] != result.Header() {
		return fmt.Errorf("want columns %s, got %s", c.expected[:min(1, len(c.expected))], result.Header())
	}
	want, got := slices.Clone(c.expected[1:]), result.Lines()
	if len(want) != len(got) {
		return fmt.Errorf("want %d rows, got %d", len(want), len(got))
	}
	if !slices.Contains(c.words, "ordered") {
		slices.Sort(want)
		slices.Sort(got)
	}
	for i := range want {
		if !sameRow(want[i], got[i], result.Columns) {
			return fmt.Errorf("want row %s, got %s", want[i], got[i])
		}
	}
	return nil
}

func sameRow(want, got string, columns []sqltest.Column) bool {
	a, b := strings.Split(want, "|"), strings.Split(got, "|")
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i] != b[i] && !differsByRounding(a[i], b[i], columns[i].TypeName()) {
			return false
		}
	}
	return true
}

// differsByRounding forgives no other spelling of an equal float.
func differsByRounding(want, got, typeName string) bool {
	tolerance, isFloat := map[string]float64{"float4": 1e-5, "float8": 1e-9}[typeName]
	a, errA := strconv.ParseFloat(want, 64)
	b, errB := strconv.ParseFloat(got, 64)
	switch {
	case !isFloat || errA != nil || errB != nil || a == b || math.IsInf(a, 0) || math.IsInf(b, 0):
		return false
	case a == 0:
		return math.Abs(b) <= 1e-12
	default:
		return math.Abs(a-b) <= tolerance*max(math.Abs(a), math.Abs(b))
	}
}

func (c testCase) checkPlan(conn *sqltest.Conn) error {
	f, err := conn.Facts(c.sql)
	if err != nil {
		return err
	}
	facts := map[string]string{
		"declined":  cmp.Or(strings.Join(f.Declined, ","), "none"),
		"unused":    cmp.Or(strings.Join(f.Unused, ","), "none"),
		"relations": strings.Join(f.Relations, ","),
		"union":     strings.Join(f.Unions, ","),
		"reads":     strings.Join(f.Reads, ";"),
	}
	for name, n := range map[string]int{
		"shuffles": f.Shuffles, "broadcasts": f.Broadcasts, "scans": f.Scans, "sorts": f.Sorts,
		"files": f.Files, "merges": f.Merges, "skipped": f.Skipped, "rewrites": f.Rewrites,
	} {
		facts[name] = strconv.Itoa(n)
	}
	return c.checkFacts(facts)
}

func (c testCase) checkMetrics(conn *sqltest.Conn) error {
	before := conn.Counters()
	if result := conn.Run(c.sql); result.Err != nil {
		return errors.New(result.String())
	}
	moved := map[string]string{}
	for name, after := range conn.Counters() {
		moved[name] = strconv.Itoa(after - before[name])
	}
	return c.checkFacts(moved)
}

var claim = regexp.MustCompile(`^(.+?)(>=|<=|=)([^=]*)$`)

func (c testCase) checkFacts(facts map[string]string) error {
	var faults []error
	for _, word := range c.words {
		parts := claim.FindStringSubmatch(word)
		if parts == nil {
			return fmt.Errorf("%q is not a fact", word)
		}
		if got, known := facts[parts[1]]; !known || !holds(got, parts[2], parts[3]) {
			faults = append(faults, fmt.Errorf("want %s, got %q", word, got))
		}
	}
	return errors.Join(faults...)
}

func holds(got, operator, want string) bool {
	if operator == "=" {
		return got == want
	}
	a, errA := strconv.Atoi(got)
	b, errB := strconv.Atoi(want)
	return errA == nil && errB == nil && (a == b || a > b == (operator == ">="))
}
