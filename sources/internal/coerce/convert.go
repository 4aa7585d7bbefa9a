package coerce

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Converter converts a file's values to a table's type, which must be Readable from theirs. It never rounds.
// The vectors that it returns are valid until its next call. The zero value is ready.
type Converter struct {
	out   vector.Vector
	arena vector.Arena
	list  array.Array
}

// Constant returns a vector that repeats one value. All calls on one Converter must give the same value.
func (c *Converter) Constant(t types.Type, value types.Value, rows int) *vector.Vector {
	if c.out.Len() != rows {
		c.out.Fill(t, value, rows)
	}
	return &c.out
}

// Vector converts the selected rows of a vector.
func (c *Converter) Vector(v *vector.Vector, rows vector.Selection, from, to types.Type) (_ *vector.Vector, err error) {
	c.out.Reset(to.Storage(), v.Len())
	c.out.Nulls = v.Nulls
	c.arena.Reset()
	_, scale, _ := to.Digits()
	for _, i := range rows {
		switch {
		case v.IsNull(i):
		case to.IsFloat():
			c.out.Floats[i], err = exactFloat(v.Ints[i])
		case to.ID == types.NumericID && v.Storage == types.AsInt:
			c.out.Numerics[i] = numeric.FromInt(v.Ints[i]).Round(scale)
		default:
			var value types.Value
			value, err = c.Value(v.Value(i), from, to)
			c.out.Set(i, value)
		}
		if err != nil {
			return nil, err
		}
	}
	c.out.Narrow(rows)
	return &c.out, nil
}

// Value converts one value.
func (c *Converter) Value(v types.Value, from, to types.Type) (out types.Value, err error) {
	switch _, scale, _ := to.Digits(); {
	case v.Null:
		return v, nil
	case to.ID == types.ArrayID:
		c.list.Load(v.String)
		for i := 0; i < len(c.list.Elements) && err == nil; i++ {
			c.list.Elements[i], err = c.Value(c.list.Elements[i], from.Element(), to.Element())
		}
		out.String = c.list.Encode(to.Element())
	case to.IsFloat():
		out.Float, err = exactFloat(v.Int)
	case from.IsInteger():
		out.Numeric = numeric.FromInt(v.Int).Round(scale)
	case from.IsFloat():
		out.Numeric = NumericOfFloat(v.Float, from)
	case to.ID == types.NumericID:
		out.Numeric = v.Numeric.Round(scale)
	case from == types.Date && datetime.IsFinite(v.Int):
		out.Int, err = datetime.Join(v.Int, 0)
	case from == types.Date:
		out = v
	default:
		out.String, err = c.fitText(v.String, to)
	}
	return out, err
}

func exactFloat(n int64) (float64, error) {
	if f := float64(n); f < math.MaxInt64 && int64(f) == n {
		return f, nil
	}
	return 0, fmt.Errorf("%d would be rounded as a float8, so declare the column bigint or numeric", n)
}

// NumericOfFloat returns the shortest decimal that identifies a float, which is how it is printed. A float that is
// a whole bigint keeps all its digits, so that it equals that bigint in another file.
func NumericOfFloat(f float64, t types.Type) numeric.Numeric {
	if f == math.Trunc(f) && f >= math.MinInt64 && f < math.MaxInt64 {
		return numeric.FromInt(int64(f))
	}
	n, _ := numeric.Parse(strconv.FormatFloat(f, 'g', -1, 8*int(t.Size()))) // numeric has NaN and the infinities too
	return n
}

func (c *Converter) fitText(s string, to types.Type) (string, error) {
	if !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
		return "", errors.New("a value is not UTF-8, or has a zero byte")
	}
	limit, limited := to.Length()
	if !limited {
		return s, nil
	}
	switch spare := limit - utf8.RuneCountInString(s); {
	case spare < 0 && len(s)-len(strings.TrimRight(s, " ")) < -spare:
		return "", errors.New("a value is too long for its declared type")
	case spare < 0:
		return s[:len(s)+spare], nil
	case spare > 0 && to.ID == types.BpcharID:
		return c.arena.Copy(s + strings.Repeat(" ", spare)), nil
	}
	return s, nil
}
