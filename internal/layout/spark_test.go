package layout

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func sparkType(t *testing.T, name string) types.Type {
	t.Helper()
	var precision, scale int
	if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &precision, &scale); err == nil {
		return types.NumericOf(precision, scale)
	}
	typ := map[string]types.Type{
		"boolean": types.Bool, "tinyint": types.Int2, "smallint": types.Int2, "int": types.Int4, "bigint": types.Int8,
		"float": types.Float4, "double": types.Float8, "string": types.Text, "binary": types.Bytea,
		"date": types.Date, "timestamp": types.Timestamptz, "timestamp_ntz": types.Timestamp,
	}[name]
	if !SparkHashable(typ) {
		t.Fatalf("%s is not hashable", name)
	}
	return typ
}

func sparkValue(t *testing.T, typ types.Type, text string) types.Value {
	t.Helper()
	switch text {
	case `\N`:
		return types.Null
	case `\e`:
		return types.Value{}
	}
	value, err := codec.ParseText(typ, text, codec.DefaultStyle())
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSparkHashEqualsSparks(t *testing.T) {
	data, err := os.ReadFile("testdata/spark-hashes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(string(data), "types\tvalues\thash\tbucket\n")
	for line := range strings.SplitSeq(strings.TrimSuffix(rows, "\n"), "\n") {
		fields := strings.Split(line, "\t")
		scheme, texts := Scheme{Family: SparkHash, Count: 8}, strings.Split(fields[1], "|")
		var values []types.Value
		var keys []*vector.Vector
		for i, name := range strings.Split(fields[0], "|") {
			scheme.Keys = append(scheme.Keys, sparkType(t, name))
			values, keys = append(values, sparkValue(t, scheme.Keys[i], texts[i])), append(keys, &vector.Vector{})
			keys[i].Fill(scheme.Keys[i], values[i], 3)
		}
		var hashes [3]uint32
		NewSparkHasher(scheme.Keys).hash(keys, vector.Selection{2}, hashes[:])
		bucket, ok := BucketOf(scheme, values)
		if got := fmt.Sprint(int32(hashes[2]), bucket); !ok || got != fields[2]+" "+fields[3] {
			t.Errorf("%s: got %s, fits %t", line, got, ok)
		}
		scheme.Count = 7
		if bucket, _ := BucketOf(scheme, values); bucket != (int(int32(hashes[2]))%7+7)%7 {
			t.Errorf("%s: got bucket %d of 7", line, bucket)
		}
	}
}

func TestSparkHashesValuesAsTheStoredType(t *testing.T) {
	decimal := func(coef int64, scale int) types.Value { return types.Value{Numeric: numeric.FromScaled(coef, scale)} }
	for _, precision := range []int{9, 30} {
		scheme := Scheme{Family: SparkHash, Keys: []types.Type{types.NumericOf(precision, 2)}, Count: 1000}
		want, _ := BucketOf(scheme, []types.Value{decimal(150, 2)})
		for _, same := range []types.Value{decimal(15, 1), decimal(15000, 4)} {
			if got, ok := BucketOf(scheme, []types.Value{same}); !ok || got != want {
				t.Errorf("%v is in bucket %d, not %d", same.Numeric, got, want)
			}
		}
		if _, ok := BucketOf(scheme, []types.Value{decimal(1505, 3)}); ok {
			t.Errorf("1.505 fits numeric(%d,2)", precision)
		}
	}
	if _, ok := BucketOf(Scheme{Family: SparkHash, Keys: []types.Type{types.Int4}, Count: 8}, []types.Value{{Int: 1 << 32}}); ok {
		t.Error("2^32 fits int4")
	}
}
