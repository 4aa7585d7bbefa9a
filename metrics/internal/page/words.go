package page

import (
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/pail/pail/internal/history"
	"github.com/pail/pail/internal/physical"
)

var functions = template.FuncMap{
	"count":    count,
	"estimate": func(rows float64) string { return humanize.Commaf(math.Round(rows)) },
	"bytes":    func(n int64) string { return humanize.IBytes(uint64(max(n, 0))) },
	"plural":   func(n int, noun string) string { return counted(int64(n), noun) },
	"counted":  counted,
	"percent":  func(share float64) int { return int(math.Round(100 * share)) },
	"join":     strings.Join,
	"few":      few,
	"duration": duration,
	"moment":   moment,
	"label":    label,
	"shape":    history.ShapeKey,
	"heading": func(s search, order, text string) heading {
		return heading{s.With("sort", order), text, s.Sort == order}
	},
}

// heading is that of a column by which the list can be sorted.
type heading struct {
	Address, Text string
	Sorted        bool
}

func count(n int64) string { return humanize.Comma(n) }

func counted(n int64, noun string) string {
	return count(n) + " " + english.PluralWord(int(n), noun, "")
}

// few lists the first of some names.
func few(names []string) string {
	const most = 3
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// moment leaves out the date if it is today's.
func moment(t time.Time) string {
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan 2 15:04")
}

func label(kind physical.DecisionKind) string {
	switch kind {
	case physical.ExchangeSkipped:
		return "shuffle skipped"
	case physical.Delegated:
		return "sent"
	default:
		return strings.ReplaceAll(string(kind), "_", " ")
	}
}
