package sqltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Facts sum up a plan. Lists are sorted.
type Facts struct {
	Shuffles, Broadcasts, Scans, Sorts, Files, Merges, Skipped int
	// Declined has each reason for a declined merge once, and Unions each layout of a union.
	Declined, Unions []string
	// Reads has the columns of each scan, joined by commas.
	Reads []string
	// Relations names each table that is scanned once. Rewrites counts the uses of materialized views, and Unused has why others were not used.
	Relations, Unused []string
	Rewrites          int
}

type planNode struct {
	Type         string `json:"Node Type"`
	Relation     string `json:"Relation Name"`
	Mode, Layout string
	Files        int
	Columns      []string
	Plans        []planNode
}

// Facts reads them from EXPLAIN (FORMAT JSON).
func (c *Conn) Facts(sql string) (Facts, error) {
	result := c.Run("EXPLAIN (FORMAT JSON) " + sql)
	if result.Err != nil {
		return Facts{}, result.Err
	}
	var text strings.Builder
	for _, row := range result.Rows {
		text.WriteString(*row[0])
	}
	var explained [1]struct {
		Plan      planNode
		Decisions []struct{ Kind, Reason string }
	}
	if err := json.Unmarshal([]byte(text.String()), &explained); err != nil {
		return Facts{}, fmt.Errorf("reading the plan: %w", err)
	}
	var f Facts
	f.count(explained[0].Plan)
	for _, d := range explained[0].Decisions {
		switch d.Kind {
		case "merged":
			f.Merges++
		case "exchange_skipped":
			f.Skipped++
		case "merge_declined":
			f.Declined = append(f.Declined, d.Reason)
		case "view_used":
			f.Rewrites++
		case "view_declined":
			f.Unused = append(f.Unused, d.Reason)
		}
	}
	slices.Sort(f.Declined)
	slices.Sort(f.Unions)
	slices.Sort(f.Reads)
	slices.Sort(f.Relations)
	slices.Sort(f.Unused)
	f.Relations, f.Unused = slices.Compact(f.Relations), slices.Compact(f.Unused)
	f.Declined, f.Unions = slices.Compact(f.Declined), slices.Compact(f.Unions)
	return f, nil
}

func (f *Facts) count(n planNode) {
	switch {
	case n.Type == "Exchange" && n.Mode == "hash":
		f.Shuffles++
	case n.Type == "Exchange" && n.Mode == "broadcast":
		f.Broadcasts++
	case n.Type == "Sort":
		f.Sorts++
	case n.Type == "Union":
		f.Unions = append(f.Unions, n.Layout)
	case n.Type == "Scan":
		f.Scans++
		f.Files += n.Files
		f.Relations = append(f.Relations, n.Relation)
		f.Reads = append(f.Reads, strings.Join(slices.Sorted(slices.Values(n.Columns)), ","))
	}
	for _, child := range n.Plans {
		f.count(child)
	}
}

var (
	counterLine = regexp.MustCompile(`(?m)^(pail_\w+_total)(\{.*\})? (\S+)$`)
	labelValue  = regexp.MustCompile(`="([^"]*)"`)
)

// Metrics returns the text of /metrics.
func (c *Conn) Metrics() string {
	page := httptest.NewRecorder()
	c.Server.metrics.Handler().ServeHTTP(page, httptest.NewRequestWithContext(c.tb.Context(), http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

// Counters has each counter of /metrics summed over its labels, and again as name:value for each label's value.
func (c *Conn) Counters() map[string]int {
	c.tb.Helper()
	totals := map[string]int{}
	for _, line := range counterLine.FindAllStringSubmatch(c.Metrics(), -1) {
		value, err := strconv.ParseFloat(line[3], 64)
		if err != nil {
			c.tb.Fatal(err)
		}
		totals[line[1]] += int(value)
		for _, label := range labelValue.FindAllStringSubmatch(line[2], -1) {
			totals[line[1]+":"+label[1]] += int(value)
		}
	}
	return totals
}
