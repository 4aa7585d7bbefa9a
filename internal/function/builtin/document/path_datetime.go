package document

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsonpath"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/builtin/formatting"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// While a path runs, a date or a time is a string of this mark, its type's ID
// and its ISO text. No string of a document can hold the mark.
const momentMark = "\x00"

func asMoment(v jsonb.Value) (t types.Type, text string, ok bool) {
	if v.Kind() != jsonb.StringKind || !strings.HasPrefix(v.Text(), momentMark) {
		return t, "", false
	}
	return types.Type{ID: types.ID(v.Text()[1])}, v.Text()[2:], true
}

func isText(v jsonb.Value) bool {
	_, _, isMoment := asMoment(v)
	return v.Kind() == jsonb.StringKind && !isMoment
}

// isoMoment has groups for a date, a time, its fraction, and a zone's hours and minutes.
var isoMoment = regexp.MustCompile(`^(\d+-\d+-\d+(?:[ T]|$))?(?:(\d+:\d+:\d+)(\.\d+)?(?:( *[-+ ]\d+)(:\d+)?)?)?$`)

// isoTemplate returns the template of a text in one of the forms that need none.
func isoTemplate(text string) (template string) {
	parts := isoMoment.FindStringSubmatch(text)
	for i, pattern := range [...]string{"YYYY-MM-DD", "HH24:MI:SS", ".US", "TZH", ":TZM"} {
		if parts != nil && parts[i+1] != "" {
			if template += pattern; i == 0 && parts[2] != "" {
				template += `"` + parts[1][len(parts[1])-1:] + `"`
			}
		}
	}
	return template
}

// readMoment is the method datetime.
func (e *evaluator) readMoment(n *jsonpath.Node, v jsonb.Value) (jsonb.Value, error) {
	if !isText(v) {
		return "", sqlerr.New(sqlerr.InvalidSQLJSONDatetime, "jsonpath item method .datetime() can only be applied to a string")
	}
	var template string
	if n.Value != "" {
		template = n.Value.Text()
	} else {
		template = isoTemplate(v.Text())
	}
	m, err := formatting.ReadExactly(v.Text(), template)
	switch {
	case err != nil && n.Value == "":
		return "", sqlerr.New(sqlerr.InvalidSQLJSONDatetime, `datetime format is not recognized: "%s"`, v.Text()).
			WithHint("Use a datetime template argument to specify the input data format.")
	case err != nil:
		return "", err
	}
	text := []byte{momentMark[0], byte(m.Type.ID)}
	switch m.Type.ID {
	case types.DateID:
		text = datetime.AppendDate(text, m.Days, datetime.DateStyle{})
	case types.TimeID, types.TimetzID:
		text = codec.AppendText(text, types.Time, types.Value{Int: m.Micros}, e.call.Env.Style)
	default:
		local, err := datetime.Join(m.Days, m.Micros)
		if err != nil {
			return "", err
		}
		text = datetime.AppendISO8601(text, local, nil)
	}
	if m.Zone != nil {
		text = time.Unix(0, 0).In(m.Zone).AppendFormat(text, "-07:00")
	}
	return jsonb.NewString(string(text)), nil
}

// compareMoments reads both as the wider of their types. Only the functions named _tz may use the connection's zone for that.
func (e *evaluator) compareMoments(op types.Comparison, a, b jsonb.Value) truth {
	left, leftText, ok1 := asMoment(a)
	right, rightText, ok2 := asMoment(b)
	isTime := func(t types.Type) bool { return t == types.Time || t == types.Timetz }
	isZoned := func(t types.Type) bool { return t == types.Timetz || t == types.Timestamptz }
	if !ok1 || !ok2 || isTime(left) != isTime(right) {
		return isUnknown
	}
	common := types.Type{ID: max(left.ID, right.ID)}
	if isZoned(left) != isZoned(right) && !e.usesZone {
		e.fatal = cmp.Or[error](e.fatal, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage",
			types.Type{ID: min(left.ID, right.ID)}.CatalogName(), common.CatalogName()).WithHint("Use *_tz() function for time zone support."))
		return isUnknown
	}
	x, err1 := codec.ParseText(common, leftText, e.call.Env.Style)
	y, err2 := codec.ParseText(common, rightText, e.call.Env.Style)
	if err1 != nil || err2 != nil { // a date that is later than all timestamps
		return truthOf(op.Holds(vector.Bit(err1 != nil) - vector.Bit(err2 != nil)))
	}
	return truthOf(op.Holds(codec.Compare(common, x, y)))
}
