package composite

import (
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// onLists gives a function its kernel for arrays that a scan has left as lists.
func onLists(f *function.Function, kernel func(function.Site) function.Kernel) *function.Function {
	f.OnLists = kernel
	return f
}

func stateless(kernel function.Kernel) func(function.Site) function.Kernel {
	return func(function.Site) function.Kernel { return kernel }
}

func listCardinality(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		out.Ints[i] = int64(args[0].Spans[i].Len())
	}
	return nil
}

// listLength is array_length and array_upper, since a list counts from 1. An empty one has no dimension.
func listLength(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	nulls, spans, dimensions := out.NullFlags(), args[0].Spans, args[1].Ints
	for _, i := range rows {
		out.Ints[i] = int64(spans[i].Len())
		nulls[i] = vector.Bit(out.Ints[i] == 0)|vector.Bit(dimensions[i] != 1) != 0
	}
	return nil
}

func listSubscript(function.Site) function.Kernel {
	var places []uint32
	var present vector.Selection
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		places = vector.Resize(places, rows.Span())
		for _, i := range rows {
			span, offset := args[0].Spans[i], uint64(args[1].Ints[i]-1)
			inside := vector.Bit(offset < uint64(span.Len())) & vector.Bit(len(args) == 2)
			places[i] = span.From + uint32(offset) | uint32(inside-1) // all ones is NoRow
		}
		present = out.GatherOrNull(args[0].Elements, places, rows, present)
		return nil
	}
}

func listOfRecords(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		if args[0].Spans[i].NullRecord {
			return errNullRecord()
		}
	}
	out.Gather(args[0], vector.All(rows.Span()), rows)
	return nil
}

// The verdicts on an element, besides the numbers from 0 on, whose meaning is the judge's.
const (
	rejected int32 = -1 - iota
	nullElement
	unjudged
)

// judge gives a verdict on each element of some lists: once for each entry, if the elements have a dictionary.
type judge struct {
	verdictOn  func(elements *vector.Vector, i uint32) int32
	use        vector.DictionaryUse
	dictionary *vector.Dictionary
	entries    []int32
}

// begin comes before a batch.
func (j *judge) begin(lists *vector.Vector, rows vector.Selection) {
	d := lists.Elements.Dictionary
	if d == j.dictionary {
		return
	}
	if j.dictionary = nil; d != nil && j.use.Repays(d, len(rows)) {
		j.dictionary, j.entries = d, vector.Resize(j.entries, len(d.Values))
		for code := range j.entries {
			j.entries[code] = unjudged
		}
	}
}

func (j *judge) verdict(elements *vector.Vector, i uint32) int32 {
	switch {
	case elements.IsNull(i):
		return nullElement
	case j.dictionary == nil:
		return j.verdictOn(elements, i)
	}
	known := &j.entries[elements.Codes[i]]
	if *known == unjudged {
		*known = j.verdictOn(elements, i)
	}
	return *known
}

// listQuantifier is x op ANY (list) or x op ALL (list), for a comparison.
func listQuantifier(op types.Comparison, all bool) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		const decisive = 0
		var left types.Value
		// judged is the string on the left that the verdicts on a dictionary's entries are for.
		var judged string
		element := site.Args[1].Element()
		j := judge{verdictOn: func(elements *vector.Vector, i uint32) int32 {
			if op.Holds(codec.Compare(element, left, elements.Value(i))) != all {
				return decisive
			}
			return rejected
		}}
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			lists, constant := args[1], args[0].Constant
			if args[0].Load(rows[0], &left); !constant || left.String != judged {
				j.dictionary, judged = nil, strings.Clone(left.String)
			}
			if constant {
				j.begin(lists, rows)
			}
			for _, i := range rows {
				if !constant {
					args[0].Load(i, &left)
				}
				span, decided, unknown := lists.Spans[i], false, lists.IsNull(i)
				if !unknown && left.Null {
					unknown = span.Len() > 0
				} else if !unknown {
					for at := span.From; at < span.To && !decided; at++ {
						verdict := j.verdict(lists.Elements, at)
						decided, unknown = verdict == decisive, unknown || verdict == nullElement
					}
				}
				if out.Bools[i] = decided != all; unknown && !decided {
					out.SetNull(i)
				}
			}
			return nil
		}
	}
}

// containment is a relation between the elements of a list and those of a constant array.
type containment uint8

const (
	overlaps containment = iota
	contains
	isContained
)

// listSearch is &&, @> or <@. The relation is that of the left argument to the right one.
func listSearch(relation containment) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		s := &searcher{element: site.Args[0].Element()}
		key, buffer := codec.KeyEncoder(s.element), []byte(nil)
		s.verdictOn = func(elements *vector.Vector, i uint32) int32 {
			buffer = key(buffer[:0], elements, i)
			if number, found := s.members[string(buffer)]; found {
				return number
			}
			return rejected
		}
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			lists, constant, relation := args[0], args[1], relation
			if lists.Elements == nil {
				lists, constant = constant, lists
				relation = [...]containment{overlaps: overlaps, contains: isContained, isContained: contains}[relation]
			}
			if s.members == nil {
				s.load(constant.Strings[rows[0]])
			}
			s.begin(lists, rows)
			for _, i := range rows {
				out.Bools[i] = s.holds(relation, lists.Elements, lists.Spans[i])
			}
			return nil
		}
	}
}

// searcher looks for the elements of lists in one array. Its verdicts number that array's distinct members.
type searcher struct {
	judge
	element types.Type
	members map[string]int32
	hasNull bool
	// lastSeen has, for each member, the number of the latest list that had it.
	lastSeen []uint64
	lists    uint64
}

func (s *searcher) load(encoded string) {
	s.members = map[string]int32{}
	for _, v := range array.Decode(encoded).Elements {
		if s.hasNull = s.hasNull || v.Null; v.Null {
			continue
		}
		key := string(codec.AppendKey(nil, s.element, v))
		if _, known := s.members[key]; !known {
			s.members[key] = int32(len(s.members))
		}
	}
	s.lastSeen = make([]uint64, len(s.members))
}

// holds reports whether a list has a relation to the array. A null is never present in either.
func (s *searcher) holds(relation containment, elements *vector.Vector, span vector.Span) bool {
	s.lists++
	found, distinct := 0, 0
	for at := span.From; at < span.To; at++ {
		if member := s.verdict(elements, at); member >= 0 {
			found, distinct = found+1, distinct+vector.Bit(s.lastSeen[member] != s.lists)
			s.lastSeen[member] = s.lists
		}
	}
	switch relation {
	case overlaps:
		return found > 0
	case contains:
		return distinct == len(s.members) && !s.hasNull
	}
	return found == span.Len()
}
