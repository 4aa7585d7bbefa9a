package document

import (
	"bytes"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func aggregates(t types.Type, of func(string) string) lift.Set {
	const ofValues, ofPairs = "(anyelement) T stable nullable collects", "(any, any) T stable nullable collects"
	arrays := lift.Set{
		lift.Aggregate(of("T_agg"+ofValues), (*collection[plain]).array),
		lift.Aggregate(of("T_agg_strict"+ofValues), (*collection[strict]).array),
	}
	if t.ID == types.JSONBID {
		arrays[0].Aggregate = lift.Accumulator((*binaryElements[plain]).array)
		arrays[1].Aggregate = lift.Accumulator((*binaryElements[strict]).array)
	}
	return append(arrays,
		lift.Aggregate(of("T_object_agg"+ofPairs), (*collection[plain]).object),
		lift.Aggregate(of("T_object_agg_strict"+ofPairs), (*collection[strict]).object),
		lift.Aggregate(of("T_object_agg_unique"+ofPairs), (*collection[unique]).object),
		lift.Aggregate(of("T_object_agg_unique_strict"+ofPairs), (*collection[uniqueStrict]).object),
	)
}

// variant gives an aggregate's rules by type, since its state starts as a zero value.
type variant interface{ rules() rules }

type (
	plain        struct{}
	strict       struct{}
	unique       struct{}
	uniqueStrict struct{}
)

func (plain) rules() rules        { return rules{} }
func (strict) rules() rules       { return rules{skipNulls: true} }
func (unique) rules() rules       { return rules{unique: true} }
func (uniqueStrict) rules() rules { return rules{skipNulls: true, unique: true} }

// collection gathers the text of an array's elements or of an object's members.
type collection[V variant] struct {
	variant V
	members
	seen bool
}

func (s *collection[V]) Bytes() int { return cap(s.text) + 64*len(s.keys) }

func (s *collection[V]) Add(c *lift.Call, args []types.Value) (err error) {
	if s.seen = true; len(args) == 2 {
		return s.add(c, c.Args, args, s.variant.rules())
	}
	if args[0].Null && s.variant.rules().skipNulls {
		return nil
	}
	s.text = append(s.text, ", "...)
	if id := c.Args[0].ID; !args[0].Null && (id == types.ArrayID || id == types.RecordID) {
		s.text = append(s.text, lineBreak...)
	}
	s.text, err = appendArgument(s.text, c, args)
	return err
}

// lineBreak comes before each array or row but the first.
const lineBreak = "\n "

func (s *collection[V]) Merge(_ *lift.Call, other *collection[V]) error {
	s.text, s.seen = append(s.text, other.text...), s.seen || other.seen
	for key := range other.keys {
		if err := s.keys.add(key); err != nil {
			return err
		}
	}
	return nil
}

// spend reserves the memory for making the result: a copy of the text and, for jsonb, two more in its builder.
func (s *collection[V]) spend(c *lift.Call) error {
	return c.Budget.Spend(int64(len(s.text) * (1 + 2*vector.Bit(c.Result.ID == types.JSONBID))))
}

func (s *collection[V]) array(c *lift.Call) (types.Value, error) {
	if err := s.spend(c); err != nil || !s.seen {
		return types.Null, err
	}
	elements := bytes.TrimPrefix(s.text, []byte(", "))
	if c.Args[0].ID != types.JSONID {
		elements = bytes.TrimPrefix(elements, []byte(lineBreak))
	}
	return fromSource(c, append(append(append(c.Buffer, '['), elements...), ']'))
}

func (s *collection[V]) object(c *lift.Call) (types.Value, error) {
	if err := s.spend(c); err != nil || !s.seen {
		return types.Null, err
	}
	return s.result(c, "{ ", " }")
}

// binaryElements gathers the elements of a jsonb array in their final form.
type binaryElements[V variant] struct {
	variant V
	encoded []byte
	ends    []uint32
	seen    bool
}

func (s *binaryElements[V]) Bytes() int { return cap(s.encoded) + int(vector.SizeOf(s.ends)) }

func (s *binaryElements[V]) Add(c *lift.Call, args []types.Value) (err error) {
	if s.seen = true; args[0].Null && s.variant.rules().skipNulls {
		return nil
	}
	s.encoded, err = appendArgument(s.encoded, c, args)
	s.ends = append(s.ends, uint32(len(s.encoded)))
	return err
}

func (s *binaryElements[V]) Merge(_ *lift.Call, other *binaryElements[V]) error {
	for _, end := range other.ends {
		s.ends = append(s.ends, uint32(len(s.encoded))+end)
	}
	s.encoded, s.seen = append(s.encoded, other.encoded...), s.seen || other.seen
	return nil
}

func (s *binaryElements[V]) array(c *lift.Call) (types.Value, error) {
	if err := c.Budget.Spend(int64(s.Bytes())); err != nil || !s.seen {
		return types.Null, err
	}
	result, header := jsonb.AppendHeader(c.Buffer, jsonb.ArrayKind, len(s.ends))
	start := len(result)
	result = append(result, s.encoded...)
	for _, end := range s.ends {
		header.EndChild(result[:start+int(end)])
	}
	return lift.String(c.Keep(result)), nil
}
