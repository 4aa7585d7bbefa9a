package files

import (
	"cmp"
	"context"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/layoutcheck"
)

// leastSteps is how many times a key must rise, without ever falling, before its order is taken to be more than chance.
const leastSteps = 4

// orderGuess is an order, one key longer than what is known, that no row has refuted yet.
type orderGuess struct {
	last    table.SortKey
	columns []int
	checker layoutcheck.Order
}

// findOrder returns the longest order that every file has. Of several, it prefers the buckets' keys, and then earlier columns.
func (t *fileTable) findOrder(ctx context.Context, bucketKeys []int) (order []table.SortKey, err error) {
	columns := t.storedColumns(func(t types.Type) bool { return codec.Comparable(t) && t != types.JSONB && t.ID != types.ArrayID })
	slices.SortStableFunc(columns, func(a, b int) int {
		return cmp.Compare(vector.Bit(slices.Contains(bucketKeys, b)), vector.Bit(slices.Contains(bucketKeys, a)))
	})
	for {
		guesses := t.longerOrders(order, columns)
		for i := 0; i < len(t.files) && len(guesses) > 0; i++ {
			if guesses, err = t.testOrders(ctx, t.files[i], columns, guesses); err != nil {
				return nil, err
			}
		}
		i := slices.IndexFunc(guesses, func(g *orderGuess) bool {
			return g.checker.Steps() >= leastSteps || g.checker.Steps() > 0 && slices.Contains(bucketKeys, g.last.Column)
		})
		if i < 0 {
			return order, nil
		}
		order = append(order, guesses[i].last)
	}
}

// longerOrders extends an order by each column that it lacks, in each direction. Spark's come first.
func (t *fileTable) longerOrders(order []table.SortKey, columns []int) (guesses []*orderGuess) {
	for _, column := range columns {
		if slices.ContainsFunc(order, func(key table.SortKey) bool { return key.Column == column }) {
			continue
		}
		for _, direction := range []types.Direction{{NullsFirst: true}, {Descending: true}, {}, {Descending: true, NullsFirst: true}} {
			g := &orderGuess{last: table.SortKey{Column: column, Direction: direction}}
			for _, key := range append(slices.Clip(order), g.last) {
				g.columns = append(g.columns, key.Column)
				g.checker.AddKey(t.columns[key.Column].Type, key.Direction)
			}
			guesses = append(guesses, g)
		}
	}
	return guesses
}

func (t *fileTable) testOrders(ctx context.Context, f *dataFile, columns []int, guesses []*orderGuess) ([]*orderGuess, error) {
	for _, g := range guesses {
		g.checker.BeginFile()
	}
	err := t.eachBatch(ctx, f, columns, func(b *batch) (more bool, failure error) {
		guesses = slices.DeleteFunc(guesses, func(g *orderGuess) bool {
			keys, err := b.vectors(g.columns)
			failure = cmp.Or(failure, err)
			return err != nil || !g.checker.Holds(keys, b.rows)
		})
		return len(guesses) > 0, failure
	})
	return guesses, err
}
