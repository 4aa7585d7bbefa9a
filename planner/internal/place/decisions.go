package place

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
)

// skipExchange records that an operator uses its input's partitions as they are, and so relies on the buckets behind them.
func (p *placer) skipExchange(input *physical.Node, operator physical.Reason, keys []*plan.Column) {
	scans := input.Partitioning.Scans
	for _, scan := range scans {
		reliance := p.reliance[scan]
		reliance.Layout = scan.Layout
		p.reliance[scan] = reliance
	}
	if len(scans) > 0 {
		p.Decide(physical.ExchangeSkipped, operator, "the %s on %s needs no shuffle: it uses the %d %s of %s",
			operator, columnNames(keys), input.Partitioning.Count(), partsOf(input.Partitioning.Scheme), tableNames(scans))
	}
}

func (p *placer) relyOnOrder(input *physical.Node) {
	for _, scan := range input.Ordering.Scans {
		reliance := p.reliance[scan]
		reliance.Order = true
		p.reliance[scan] = reliance
	}
}

func (p *placer) skipSort(input *physical.Node, operator physical.Reason, what string) {
	p.relyOnOrder(input)
	source := "an earlier sort"
	if scans := input.Ordering.Scans; len(scans) > 0 {
		source = "the files of " + tableNames(scans)
	}
	p.Decide(physical.SortSkipped, operator, "%s needs no sort: it uses the order of %s", what, source)
}

// explainUnusedLayouts says why a shuffle was needed over bucketed tables whose buckets served nothing.
func (p *placer) explainUnusedLayouts(n *physical.Node) {
	exchange, ok := n.Operator.(*physical.Exchange)
	if !ok || exchange.Mode != physical.Hash {
		return
	}
	input := n.Inputs[0]
	for _, scan := range unshuffledScans(input) {
		if len(scan.Source.Layouts) == 0 || p.reliance[scan].Layout != nil {
			continue
		}
		unused := describeLayout(scan.Table, cmp.Or(scan.Layout, scan.Source.Layouts[0]))
		if slices.Contains(input.Partitioning.Scans, scan) && input.Colocates(exchange.Keys) {
			p.Decide(physical.LayoutUnused, physical.SchemesDiffer,
				"%s, but not as the other side of its join is: the function, the count, the key's type or the keys' order differs", unused)
		} else {
			p.Decide(physical.LayoutUnused, physical.KeysDiffer,
				"%s, but its rows are needed together by %s", unused, columnNames(exchange.Keys))
		}
	}
}

func partsOf(scheme layout.Scheme) string {
	if scheme.Family == layout.Keyed {
		return "partitions"
	}
	return "buckets"
}

func describeLayout(t table.Table, l *table.Layout) string {
	names := make([]string, len(l.Fields))
	for k, field := range l.Fields {
		names[k] = t.Columns()[field].Name
	}
	how := "bucketed"
	for k, transform := range l.Scheme.Transforms {
		how, names[k] = "partitioned", transform.Of(names[k])
	}
	return fmt.Sprintf("%s is %s by %s", t.Name(), how, strings.Join(names, ", "))
}

// unshuffledScans lists the scans whose rows reach n through no exchange.
func unshuffledScans(n *physical.Node) []*physical.Scan {
	switch op := n.Operator.(type) {
	case *physical.Scan:
		return []*physical.Scan{op}
	case *physical.Exchange:
		return nil
	}
	var scans []*physical.Scan
	for _, input := range n.Inputs {
		scans = append(scans, unshuffledScans(input)...)
	}
	return scans
}

func columnNames(columns []*plan.Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return strings.Join(names, ", ")
}

func tableNames(scans []*physical.Scan) string {
	var names []string
	for _, scan := range scans {
		if name := scan.Table.Name(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}
