package composite

import (
	"cmp"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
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

// decisive is the verdict on an element for which a comparer's comparison has the wanted outcome.
const decisive = 0

// comparer judges elements by comparing an operand with them.
type comparer struct {
	judge
	operand types.Value
	// judged is the operand's string that the verdicts on a dictionary's entries are for.
	judged string
}

func newComparer(element types.Type, op types.Comparison, outcome bool) *comparer {
	c := &comparer{}
	c.verdictOn = func(elements *vector.Vector, i uint32) int32 {
		var order int
		if elements.Storage == types.AsInt {
			order = cmp.Compare(c.operand.Int, elements.Ints[i])
		} else {
			order = codec.Compare(element, c.operand, elements.Value(i))
		}
		if op.Holds(order) == outcome {
			return decisive
		}
		return rejected
	}
	return c
}

// start comes before a batch. Unless the operands are constant, the caller loads each row's.
func (c *comparer) start(operands, lists *vector.Vector, rows vector.Selection) {
	if operands.Load(rows[0], &c.operand); !operands.Constant || c.operand.String != c.judged {
		c.dictionary, c.judged = nil, strings.Clone(c.operand.String)
	}
	if operands.Constant {
		c.begin(lists, rows)
	}
}

// listPosition is array_position, for which a null equals a null.
func listPosition(site function.Site) function.Kernel {
	c := newComparer(site.Args[0].Element(), types.Equal, true)
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		lists, wanted, nulls := args[0], args[1], out.NullFlags()
		c.start(wanted, lists, rows)
		for _, i := range rows {
			if nulls[i] = true; lists.IsNull(i) {
				continue
			}
			if !wanted.Constant {
				wanted.Load(i, &c.operand)
			}
			span := lists.Spans[i]
			for at := span.From; at < span.To; at++ {
				if c.operand.Null && lists.Elements.IsNull(at) || !c.operand.Null && c.verdict(lists.Elements, at) == decisive {
					out.Ints[i], nulls[i] = int64(at-span.From)+1, false
					break
				}
			}
		}
		return nil
	}
}

// listJoin is array_to_string, which leaves out nulls.
func listJoin(site function.Site) function.Kernel {
	var results lift.Call
	encode := codec.TextEncoder(site.Args[0].Element(), site.Env.Style)
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		lists, delimiters := args[0], args[1].Strings
		bytes := lists.ElementBytes(rows)
		for _, i := range rows {
			bytes += int64(lists.Spans[i].Len() * len(delimiters[i]))
		}
		if err := site.Budget.Spend(bytes); err != nil {
			return err
		}
		results.Build(out, rows, func(dst []byte, row uint32) []byte {
			span, before := lists.Spans[row], ""
			for at := span.From; at < span.To; at++ {
				if !lists.Elements.IsNull(at) {
					dst, before = encode(append(dst, before...), lists.Elements, at), delimiters[row]
				}
			}
			return dst
		})
		return nil
	}
}

// listQuantifier is x op ANY (list) or x op ALL (list), for a comparison.
func listQuantifier(op types.Comparison, all bool) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		c := newComparer(site.Args[1].Element(), op, !all)
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			lists := args[1]
			c.start(args[0], lists, rows)
			for _, i := range rows {
				if !args[0].Constant {
					args[0].Load(i, &c.operand)
				}
				span, decided, unknown := lists.Spans[i], false, lists.IsNull(i)
				if !unknown && c.operand.Null {
					unknown = span.Len() > 0
				} else if !unknown {
					for at := span.From; at < span.To && !decided; at++ {
						verdict := c.verdict(lists.Elements, at)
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
