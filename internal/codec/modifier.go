package codec

import (
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// maxNameBytes is the length at which a name is cut.
const maxNameBytes = 63

// Fit applies t's modifier to a value that is not null. Only an explicit cast may cut a string.
func Fit(t types.Type, v types.Value, explicit bool) (types.Value, error) {
	modifier := t.Modifier()
	if modifier < 0 {
		return v, nil
	}
	var err error
	switch t.ID {
	case types.NumericID:
		precision, scale, _ := t.PrecisionScale()
		v.Numeric, err = v.Numeric.Fit(precision, scale)
	case types.VarcharID, types.BpcharID:
		v.String, err = fitString(t, v.String, explicit)
	case types.TimeID:
		v.Int = datetime.RoundMicros(v.Int, int(modifier))
	case types.TimetzID:
		micros, offset := datetime.SplitZonedTime(v.Int)
		v.Int = datetime.ZonedTime(datetime.RoundMicros(micros, int(modifier)), offset)
	case types.BitID, types.VarbitID:
		v.String, err = fitBits(t, v.String, explicit)
	case types.TimestampID, types.TimestamptzID:
		v.Int = datetime.RoundTimestamp(v.Int, int(modifier))
	case types.IntervalID:
		v.Interval = v.Interval.Fit(modifier)
	case types.ArrayID:
		a := array.Decode(v.String)
		for i := 0; i < len(a.Elements) && err == nil; i++ {
			if !a.Elements[i].Null {
				a.Elements[i], err = Fit(t.Element(), a.Elements[i], explicit)
			}
		}
		v.String = a.Encode(t.Element())
	default:
	}
	return v, err
}

func fitString(t types.Type, s string, explicit bool) (string, error) {
	missing, _ := t.Length()
	if t.ID == types.VarcharID && len(s) <= missing {
		return s, nil
	}
	for i := range s {
		if missing == 0 {
			if !explicit && strings.TrimLeft(s[i:], " ") != "" {
				return "", sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t.FullName())
			}
			return s[:i], nil
		}
		missing--
	}
	if t.ID == types.BpcharID {
		s += strings.Repeat(" ", missing)
	}
	return s, nil
}

// CutName shortens text to the length of the type name.
func CutName(s string) string {
	if len(s) <= maxNameBytes {
		return s
	}
	n := maxNameBytes
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
