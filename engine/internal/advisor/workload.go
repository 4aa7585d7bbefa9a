package advisor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/explain"
	"github.com/pail/pail/internal/history"
)

const (
	// Only the latest mostCounted shapes are counted. Of those, the mostExamined that took longest in total are examined,
	// each through up to mostSamples of its SQL texts.
	mostCounted  = 5000
	mostExamined = 50
	mostSamples  = 6
	longestText  = 16 << 10
)

// Shape is queries that differ only in their constants, and that read names and times alike.
type Shape struct {
	// SearchPath has only schemas that exist.
	SearchPath []string
	TimeZone   string

	calls int64
	// took is the time of all its queries, and ran that of those which the result cache did not answer.
	took, ran time.Duration
	samples   []*sample
}

// sample is one text of a shape, with one run of it that has a plan, if there is any.
type sample struct {
	sql       string
	calls     int64
	took, ran time.Duration
	measured  *history.Entry
}

// Workload groups by shape the visible queries of a history that a view could serve. existing leaves out of a search path
// the schemas that do not exist, so that the users whose "$user" names none share their shapes.
func Workload(ctx context.Context, segments []history.Segment, visible func(*history.Entry) bool, existing func([]string) []string) []*Shape {
	shapes, paths := map[[3]string]*Shape{}, map[string]string{}
	// The first pass only counts, so that memory goes to the samples of the few shapes that are examined.
	each := func(visit func(key [3]string, e *history.Entry)) {
		for _, segment := range slices.Backward(segments) {
			for e := range segment.Entries() {
				if ctx.Err() != nil || !e.Advisable || !visible(e) || len(e.Query) > longestText || strings.Contains(e.Query, "'?'") {
					continue
				}
				if _, known := paths[e.SearchPath]; !known {
					paths[e.SearchPath] = history.JoinPath(existing(history.SplitPath(e.SearchPath)))
				}
				visit([3]string{history.ShapeKey(e.Query), paths[e.SearchPath], e.TimeZone}, e)
			}
		}
	}
	each(func(key [3]string, e *history.Entry) {
		if shapes[key] == nil && len(shapes) < mostCounted {
			shapes[key] = &Shape{SearchPath: history.SplitPath(key[1]), TimeZone: key[2]}
		}
		if s := shapes[key]; s != nil {
			s.calls, s.took, s.ran = s.calls+1, s.took+e.Duration, s.ran+timeRunning(e)
		}
	})
	longest := slices.SortedFunc(maps.Values(shapes), func(a, b *Shape) int { return cmp.Compare(b.took, a.took) })
	longest = longest[:min(len(longest), mostExamined)]
	maps.DeleteFunc(shapes, func(_ [3]string, s *Shape) bool { return !slices.Contains(longest, s) })
	each(func(key [3]string, e *history.Entry) {
		if s := shapes[key]; s != nil {
			s.addSample(e)
		}
	})
	return slices.DeleteFunc(longest, func(s *Shape) bool { return len(s.samples) == 0 })
}

func timeRunning(e *history.Entry) time.Duration {
	if e.Cached {
		return 0
	}
	return e.Duration
}

func (s *Shape) addSample(e *history.Entry) {
	at := slices.IndexFunc(s.samples, func(other *sample) bool { return other.sql == e.Query })
	if at < 0 && len(s.samples) < mostSamples {
		at, s.samples = len(s.samples), append(s.samples, &sample{sql: e.Query})
	} else if at < 0 {
		return
	}
	own := s.samples[at]
	own.calls, own.took, own.ran = own.calls+1, own.took+e.Duration, own.ran+timeRunning(e)
	if own.measured == nil && e.Report().Plan != nil {
		own.measured = new(*e)
	}
}

// commonest returns the part of a shape that is the text which ran most often.
func (s *Shape) commonest() *Shape {
	best := slices.MaxFunc(s.samples, func(a, b *sample) int { return cmp.Compare(a.calls, b.calls) })
	return &Shape{SearchPath: s.SearchPath, TimeZone: s.TimeZone, calls: best.calls, took: best.took, ran: best.ran, samples: []*sample{best}}
}

func (s *Shape) texts() (texts []string) {
	for _, own := range s.samples {
		texts = append(texts, own.sql)
	}
	return texts
}

// eachStep visits the nodes of the samples' plans.
func (s *Shape) eachStep(visit func(*explain.Step)) {
	for _, own := range s.samples {
		if own.measured != nil {
			own.measured.Report().Plan.Walk(visit)
		}
	}
}

// timeIn estimates how long the shape's queries spent in some nodes. weight says how much of a node's own time counts.
func (s *Shape) timeIn(weight func(*explain.Step) float64) time.Duration {
	var counted, all, executing, took float64
	s.eachStep(func(step *explain.Step) { counted, all = counted+weight(step)*float64(step.Own), all+float64(step.Own) })
	for _, own := range s.samples {
		if e := own.measured; e != nil {
			executing, took = executing+float64(e.Report().Plan.Last), took+float64(e.Duration)
		}
	}
	if all == 0 {
		return 0
	}
	return time.Duration(float64(s.ran) * min(executing/took, 1) * counted / all)
}
