package managed

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parquet/write"
)

// metricsMode says what a manifest records of a column. The zero value is nothing.
type metricsMode struct {
	counts bool
	// boundLength is that to which the bounds of strings are cut, or 0 for no bounds.
	boundLength int
}

var (
	fullMetrics    = metricsMode{true, math.MaxInt}
	usualMetrics   = metricsMode{true, 16}
	managedMetrics = metricsMode{true, 32}
)

// metrics returns the mode of each scalar, as Iceberg's own writers work it out.
func (p *properties) metrics(d *metadata.Definition, managed bool) map[int]metricsMode {
	const defaultName, usualColumns = "write.metadata.metrics.default", 100
	general, columns := usualMetrics, p.number("write.metadata.metrics.max-inferred-column-defaults", 0, usualColumns)
	if managed {
		general, columns = managedMetrics, math.MaxInt64
	} else if p.values[defaultName] != "" {
		general, columns = p.metricsMode(defaultName), math.MaxInt64
	}
	modes, order := map[int]metricsMode{}, d.Order(d.OrderID).Fields
	metadata.Walk(d.Schema(d.SchemaID).Fields, func(path []metadata.Field) {
		f, mode := path[len(path)-1], general
		if f.Type.Nested != nil {
			return
		}
		if int64(len(modes)) >= columns {
			mode = metricsMode{}
		}
		sorts := func(key metadata.SortField) bool {
			return key.SourceID == f.ID && !strings.HasPrefix(key.Transform, "bucket")
		}
		if name := p.ofColumn(metricsPrefix, path); name != "" {
			mode = p.metricsMode(name)
		} else if mode.boundLength == 0 && slices.ContainsFunc(order, sorts) { // an order is of little use without bounds
			mode = usualMetrics
		}
		modes[f.ID] = mode
	})
	return modes
}

func (p *properties) metricsMode(name string) metricsMode {
	text := strings.ToLower(p.values[name])
	switch text {
	case "none":
		return metricsMode{}
	case "counts":
		return metricsMode{counts: true}
	case "full":
		return fullMetrics
	}
	length, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(text, "truncate("), ")"))
	if length < 1 || text != "truncate("+strconv.Itoa(length)+")" {
		p.invalid(name, "none, counts, truncate(LENGTH) or full")
	}
	return metricsMode{true, length}
}

// measure takes the manifest's figures from the footer that was written.
func (s *fileSettings) measure(f *metadata.File, leaves []write.LeafSummary) {
	f.Metrics = metadata.Metrics{
		Sizes: map[int]int64{}, Values: map[int]int64{}, Nulls: map[int]int64{}, Lower: map[int][]byte{}, Upper: map[int][]byte{},
	}
	for _, leaf := range leaves {
		id, mode := leaf.ID, s.metrics[leaf.ID]
		if !mode.counts {
			continue
		}
		var nulls int64
		for _, group := range leaf.Groups {
			f.Sizes[id], nulls = f.Sizes[id]+group.Bytes, nulls+group.NullCount
		}
		if leaf.Repeated || s.encoding.Leaves[id].NoStatistics {
			continue
		}
		f.Values[id], f.Nulls[id] = f.Rows, nulls
		low, high := boundsOf(leaf)
		if mode.boundLength == 0 || low.Null {
			continue
		}
		length := max(mode.boundLength, leaf.Length) // a fixed type has no shorter values
		lower, upper := metadata.EncodeBound(leaf.Type, low, false, length), metadata.EncodeBound(leaf.Type, high, true, length)
		if lower != nil && upper != nil {
			f.Lower[id], f.Upper[id] = lower, upper
		}
	}
	if f.Referenced != "" { // whole and equal, these bounds say which data file the deletes are for
		f.Lower[metadata.DeletedPathID], f.Upper[metadata.DeletedPathID] = []byte(f.Referenced), []byte(f.Referenced)
	}
}

// boundsOf returns nulls if the leaf has no values, or if a row group has no bounds.
func boundsOf(leaf write.LeafSummary) (low, high types.Value) {
	low, high = types.Null, types.Null
	for _, group := range leaf.Groups {
		switch {
		case group.AllNulls:
			continue
		case !group.Bounded:
			return types.Null, types.Null
		}
		if low.Null || codec.Compare(leaf.Type, group.Min, low) < 0 {
			low = group.Min
		}
		if high.Null || codec.Compare(leaf.Type, group.Max, high) > 0 {
			high = group.Max
		}
	}
	return low, high
}
