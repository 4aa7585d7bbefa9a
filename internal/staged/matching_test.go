package staged

import (
	"reflect"
	"testing"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

func TestSummaryPassesEveryKeyAndLittleElse(t *testing.T) {
	bound := func(op types.Comparison, n int64) table.Predicate {
		return table.Compare{Op: op, Value: types.Value{Int: n}}
	}
	between := func(low, high int64) table.And {
		return table.And{bound(types.GreaterOrEqual, low), bound(types.LessOrEqual, high)}
	}
	var scattered []types.Value
	for i := range int64(maxListed + 1) {
		scattered = append(scattered, types.Value{Int: 10 * i})
	}
	few := []types.Value{{Int: 90}, {Int: -5}}
	for name, c := range map[string]struct {
		keys []types.Value
		want table.Predicate
	}{
		"few":        {few, append(between(-5, 90), table.In{Values: few})},
		"dense":      {[]types.Value{{Int: 3}, {Int: 1}, {Int: 2}}, between(1, 3)},
		"many":       {scattered, between(0, 10*maxListed)},
		"some nulls": {[]types.Value{{Int: 1}, types.Null, {Int: 2}}, table.Or{table.IsNull{}, between(1, 2)}},
		"only nulls": {[]types.Value{types.Null}, table.IsNull{}},
	} {
		s := summary{typ: types.Int8}
		for _, key := range c.keys {
			s.add(key)
		}
		if got := s.predicate(0); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
