package spark

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

// constant spells a value. Text stays apart until the query is whole, and is quoted then.
func constant(t types.Type, v types.Value) (remote.Term, error) {
	if err := checkConstant(t, v); err != nil {
		return remote.Term{}, err
	}
	spelled := func(format string, args ...any) (remote.Term, error) {
		return remote.Term{SQL: remote.Text(fmt.Sprintf(format, args...)), Type: t}, nil
	}
	switch k := kindOf(t); {
	case v.Null && k == numericKind:
		return remote.Term{SQL: null(types.NumericOf(1, 0)), Type: alwaysNull}, nil
	case v.Null:
		return remote.Term{SQL: null(t), Type: t, Digits: 1}, nil
	case k == boolKind:
		return spelled("%t", v.Bool)
	case k == intKind:
		term, _ := spelled("(%d%s)", v.Int, map[types.ID]string{types.Int2ID: "S", types.Int8ID: "L"}[t.ID])
		term.Digits = max(wholeDigits(numeric.FromInt(v.Int)), 1)
		return term, nil
	case k == floatKind:
		return spelled("CAST('%s' AS %s)", textOf(t, v), typeName(t))
	case k == numericKind:
		return shape{whole: wholeDigits(v.Numeric), scale: v.Numeric.Scale()}.term(remote.Text("(" + textOf(t, v) + "BD)"))
	case k == bytesKind:
		return spelled("X'%s'", textOf(t, v))
	case k == intervalKind:
		return spelled("named_struct('months', %d, 'days', %d, 'micros', %dL)", v.Interval.Months, v.Interval.Days, v.Interval.Micros)
	case k == textKind, k == charKind:
		return remote.Term{SQL: text(v.String), Type: t}, nil
	}
	return spelled("%s '%s'", typeName(t), textOf(t, v))
}

// checkConstant refuses a value that Spark cannot hold.
func checkConstant(t types.Type, v types.Value) error {
	switch k := kindOf(t); {
	case k == "":
		return noExactMatch("the type %s", t)
	case v.Null:
	case k == numericKind && !v.Numeric.IsFinite():
		return noExactMatch("the numeric %s", v.Numeric)
	case (k == dateKind || k == momentKind) && !ordinary(t, v):
		return noExactMatch("a %s outside the years 1 to 9999", t)
	}
	return nil
}

// textOf is what Spark casts to a value, which is neither null nor an interval. Bytes are in hexadecimal.
func textOf(t types.Type, v types.Value) string {
	switch kindOf(t) {
	case boolKind:
		return strconv.FormatBool(v.Bool)
	case intKind:
		return strconv.FormatInt(v.Int, 10)
	case floatKind:
		return strings.Replace(strconv.FormatFloat(v.Float, 'g', -1, 64), "Inf", "Infinity", 1)
	case numericKind:
		return v.Numeric.String()
	case bytesKind:
		return hex.EncodeToString([]byte(v.String))
	case dateKind:
		return datetimeText(datetime.Midnight(v.Int), time.DateOnly)
	case momentKind:
		return datetimeText(v.Int, "2006-01-02 15:04:05.999999")
	}
	return v.String
}

func text(s string) remote.SQL {
	return remote.Value(&plan.Const{Type: types.Text, Value: types.Value{String: s}})
}

// ordinary reports whether a date or timestamp is finite, and far from the ends of either engine's range.
func ordinary(t types.Type, v types.Value) bool {
	day := v.Int
	if kindOf(t) == momentKind {
		day = datetime.DateOf(v.Int)
	}
	return datetime.Date(1, 1, 1) <= day && day <= datetime.Date(9999, 12, 31)
}
