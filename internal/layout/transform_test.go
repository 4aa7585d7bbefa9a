package layout

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
)

func parse(t *testing.T, typ types.Type, text string) types.Value {
	t.Helper()
	v, err := codec.ParseText(typ, text, codec.DefaultStyle())
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// The hashes are those that Iceberg's specification lists.
func TestIcebergHash(t *testing.T) {
	for _, c := range []struct {
		typ  types.Type
		text string
		want int32
	}{
		{types.Int4, "34", 2017239379},
		{types.Int8, "34", 2017239379},
		{types.NumericOf(9, 2), "14.20", -500754589},
		{types.Date, "2017-11-16", -653330422},
		{types.Time, "22:31:08", -662762989},
		{types.Timestamptz, "2017-11-16 14:31:08-08", -2047944441},
		{types.Text, "iceberg", 1210000089},
		{types.UUID, "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
		{types.Bytea, `\x00010203`, -188683207},
	} {
		if got := int32(icebergHash(c.typ, parse(t, c.typ, c.text))); got != c.want {
			t.Errorf("%s %s hashes to %d, want %d", c.typ, c.text, got, c.want)
		}
	}
}

func TestTransforms(t *testing.T) {
	for _, c := range []struct {
		transform  Transform
		typ        types.Type
		text, want string
	}{
		{Transform{Bucket, 16}, types.Date, "2017-11-16", "10"},
		{Transform{Truncate, 10}, types.Int4, "-1", "-10"},
		{Transform{Truncate, 50}, types.NumericOf(9, 2), "10.65", "10.50"},
		{Transform{Truncate, 2}, types.Text, "日本語", "日本"},
		{Transform{Truncate, 1}, types.Bytea, `\xe697`, `\xe6`},
		{Transform{Kind: Year}, types.Date, "1969-12-31", "-1"},
		{Transform{Kind: Month}, types.Timestamp, "1971-02-01", "13"},
		{Transform{Kind: Day}, types.Timestamptz, "1970-01-01 00:30+01", "-1"},
		{Transform{Kind: Hour}, types.Timestamp, "1970-01-02 01:59", "25"},
	} {
		result := c.transform.Result(c.typ)
		if got := c.transform.Apply(c.typ, parse(t, c.typ, c.text)); codec.Compare(result, got, parse(t, result, c.want)) != 0 {
			t.Errorf("%s is %v, want %s", c.transform.Of(c.text), got, c.want)
		}
	}
}

func TestAlignPairsPartitionsByValue(t *testing.T) {
	keyed := func(tuples ...[]types.Value) Scheme {
		b := NewKeyedBuilder(slices.Repeat([]types.Type{types.Int8}, len(tuples[0])), make([]Transform, len(tuples[0])))
		for _, tuple := range tuples {
			b.Label(tuple)
		}
		return b.Scheme
	}
	one, two, three := types.Value{Int: 1}, types.Value{Int: 2}, types.Value{Int: 3}
	left := keyed([]types.Value{one, two}, []types.Value{two, two}, []types.Value{one, types.Null})
	right := keyed([]types.Value{three}, []types.Value{types.Null}, []types.Value{two})
	scheme, labels := Align([]Scheme{left, right}, [][]int{{1}, {0}})
	if got := fmt.Sprint(scheme.Count, labels); got != "3 [[0 0 1] [2 1 0]]" {
		t.Errorf("got %s", got)
	}
}

func TestDecimalScalesHashApart(t *testing.T) {
	scheme := func(scale int, kind TransformKind) Scheme {
		return NewKeyedBuilder([]types.Type{types.NumericOf(9, scale)}, []Transform{{Kind: kind}}).Scheme
	}
	if scheme(2, Bucket).SameFunction(scheme(3, Bucket)) || !scheme(2, Identity).SameFunction(scheme(3, Identity)) {
		t.Error("a scale counts for a bucket, and only there")
	}
}
