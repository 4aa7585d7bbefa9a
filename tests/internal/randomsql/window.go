package randomsql

import (
	"fmt"
	"slices"
)

// windowed draws the window functions of one SELECT.
type windowed struct {
	*query
	own scope
	// total orders rows by every column, so that only identical rows tie. All calls that
	// tell peers apart share it: under two orders, identical rows could pair up either way.
	total string
}

func (q *query) windows(own scope) windowed {
	w := windowed{query: q, own: own}
	w.total = w.partition() + "ORDER BY " + w.sortKey() + ", " + own.names()
	return w
}

func (w windowed) partition() string {
	return w.maybe(60, "PARTITION BY "+w.several(1, 2, func() string { return pick(w.dice, w.own).name })+" ")
}

func (w windowed) sortKey() string { return pick(w.dice, w.own).name + w.direction() }

func (w windowed) call(k kind) string {
	value := w.scalar(w.own, k, 0)
	switch {
	case k == integerKind && w.chance(20):
		return w.oneOf("row_number()", "ntile(3)") + " OVER (" + w.total + ")"
	case k == integerKind && w.chance(25):
		return w.oneOf("rank()", "dense_rank()") + " OVER (" + w.partition() + "ORDER BY " + w.sortKey() + ")"
	case k == decimalKind && w.chance(20):
		return "round((" + w.oneOf("percent_rank()", "cume_dist()") + " OVER (" + w.partition() + "ORDER BY " + w.sortKey() + "))::numeric, 2)"
	case w.chance(15):
		more := w.oneOf("", ", 2", ", -1", ", 0, "+w.literal(k, 0), ", 1, "+w.scalar(w.own, k, 0))
		return fmt.Sprintf("%s(%s%s) OVER (%s)", w.oneOf("lag", "lead"), value, more, w.total)
	case w.chance(25):
		call := w.oneOf("first_value(%s)", "last_value(%s)", "nth_value(%s, 2)")
		return fmt.Sprintf(call+" OVER (%s%s)", value, w.total, w.frame(w.oneOf("ROWS", "GROUPS"), "0", "1", "2"))
	case w.chance(35):
		return w.simpleAggregate(w.own, k, "", " OVER ("+w.total+w.frame("ROWS", "0", "1", "3")+")")
	default:
		return w.simpleAggregate(w.own, k, "", " OVER ("+w.partition()+w.overPeers()+")")
	}
}

var rangeOffsets = [kinds][]string{
	integerKind: {"0", "1", "2"},
	decimalKind: {"0.5", "1"},
	floatKind:   {"0.25", "2"},
	dateKind:    {"interval '1 day'", "interval '36 hours'"},
}

// overPeers is an order and a frame that treat peers alike.
func (w windowed) overPeers() string {
	key := pick(w.dice, w.own)
	order := "ORDER BY " + key.name + w.direction()
	switch {
	case w.chance(20):
		return ""
	case w.chance(40):
		return order + w.frame("GROUPS", "0", "1", "2")
	default:
		return order + w.frame("RANGE", rangeOffsets[key.kind]...)
	}
}

func (w windowed) frame(mode string, offsets ...string) string {
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if len(offsets) > 0 {
		bounds = slices.Insert(bounds, 1, " PRECEDING")
		bounds = slices.Insert(bounds, 3, " FOLLOWING")
	}
	bound := func(i int) string {
		if bounds[i][0] == ' ' {
			return pick(w.dice, offsets) + bounds[i]
		}
		return bounds[i]
	}
	start := w.IntN(len(bounds) - 1)
	end := max(start, 1) + w.IntN(len(bounds)-max(start, 1))
	exclusion := w.maybe(30, " EXCLUDE "+w.oneOf("CURRENT ROW", "GROUP", "TIES"))
	return w.maybe(85, fmt.Sprintf(" %s BETWEEN %s AND %s%s", mode, bound(start), bound(end), exclusion))
}
