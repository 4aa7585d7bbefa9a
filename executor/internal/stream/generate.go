package stream

import (
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Generate runs set-returning functions for each input row.
func Generate(q *pipeline.Query, input pipeline.Operator, columns, output []*plan.Column, generate *physical.Generate) Func {
	return each(input, Expansion(q, columns, output, generate))
}

// Expansion makes a worker's step of Generate, which outputs all that it makes of a batch before it returns.
func Expansion(q *pipeline.Query, columns, output []*plan.Column, generate *physical.Generate) func(*pipeline.Output) pipeline.PushFunc {
	places := plan.Positions(columns, plan.SetOf(columns...).Pick(output))
	return func(out *pipeline.Output) pipeline.PushFunc {
		passed := passer{pipeline.NewPicker(places), pipeline.NewGatherer(len(places))}
		if generate.OnlyUnnests() {
			return newUnnester(q, generate, columns, passed, out).push
		}
		g := &generator{query: q, out: out, passed: passed, withOrdinality: generate.Ordinality != nil}
		var args []plan.Expr
		for _, call := range generate.Calls {
			g.sets, args = append(g.sets, newSet(q, call)), append(args, call.Args...)
		}
		g.args = q.Exprs.List(args, columns)
		return g.push
	}
}

// passer repeats the input's columns that are still needed, for each output row.
type passer struct {
	picker   pipeline.Picker
	gatherer pipeline.Gatherer
}

func (p passer) passesAny() bool { return len(p.gatherer) > 0 }

func (p passer) gather(b *vector.Batch, parents []uint32) []*vector.Vector {
	return p.gatherer.Gather(p.picker.Pick(b.Columns), parents)
}

type generator struct {
	query          *pipeline.Query
	sets           []*set
	withOrdinality bool
	// args are those of all the sets, in turn.
	args *expr.List

	// rows counts the pending output rows. parents and ordinals describe them, if the output needs that.
	rows     int
	parents  []uint32
	ordinals []int64
	passed   passer
	columns  []*vector.Vector
	ordinal  vector.Vector
	out      *pipeline.Output
}

// set is one set-returning call, and its pending output.
type set struct {
	call      plan.GeneratorCall
	generator function.Generator
	args      []*vector.Vector
	values    []types.Value
	ended     bool
	chunk     []*vector.Vector
	pending   []*vector.Builder
	// whole says that chunk is a full batch, and so is the pending output as it is.
	whole bool
}

func newSet(q *pipeline.Query, call plan.GeneratorCall) *set {
	site := function.Site{Args: plan.TypesOf(call.Args), Result: call.Columns[0].Type, Env: q.Exprs.Env}
	if call.Function.Result.ID == types.RecordID {
		fields := make([]types.Field, len(call.Columns))
		for i, c := range call.Columns {
			fields[i] = types.Field{Name: c.Name, Type: c.Type}
		}
		site.Result = types.RecordOf(fields)
	}
	s := &set{
		call: call, generator: call.Function.Generator(site),
		values: make([]types.Value, len(call.Args)), chunk: vector.NewVectors(len(call.Columns)),
	}
	for _, c := range call.Columns {
		s.pending = append(s.pending, vector.NewBuilder(c.Type))
	}
	return s
}

func (s *set) start(row uint32) error {
	for i, arg := range s.args {
		s.values[i] = arg.Value(row)
	}
	if s.ended = !s.call.Function.CalledOnNull && slices.ContainsFunc(s.values, func(v types.Value) bool { return v.Null }); s.ended {
		return nil
	}
	return s.generator.Start(s.values)
}

// advance adds rows to the pending output until it has target or the set ends, and returns how many it has.
func (s *set) advance(target int) (int, error) {
	for !s.ended && s.pending[0].Len() < target {
		room := target - s.pending[0].Len()
		for c, v := range s.chunk {
			v.Reset(s.call.Columns[c].Type.Storage(), room)
		}
		n, err := s.generator.Next(s.chunk, room)
		if err != nil {
			return 0, err
		}
		s.ended, s.whole = n == 0, n == target
		for c, v := range s.chunk {
			if v.Narrow(vector.All(n)); !s.whole {
				s.pending[c].Append(v, vector.All(n))
			}
		}
		if s.whole {
			return n, nil
		}
	}
	return s.pending[0].Len(), nil
}

func (g *generator) push(b *vector.Batch) error {
	return g.args.Each(b.Columns, b.Rows, func(args []*vector.Vector, rows vector.Selection) error {
		for _, s := range g.sets {
			s.args, args = args[:len(s.values)], args[len(s.values):]
		}
		for _, row := range rows {
			if err := g.expand(b, row); err != nil {
				return err
			}
		}
		return g.emit(b)
	})
}

// isWide reports whether the pending rows hold as many strings as a batch should.
func (g *generator) isWide() bool {
	var bytes int64
	for _, s := range g.sets {
		for _, column := range s.pending {
			bytes += column.CopiedBytes()
		}
	}
	return bytes > g.query.BatchBytes
}

func (g *generator) expand(b *vector.Batch, row uint32) error {
	for _, s := range g.sets {
		if err := s.start(row); err != nil {
			return err
		}
	}
	for ordinal := int64(0); ; {
		longest := 0
		for _, s := range g.sets {
			n, err := s.advance(g.query.BatchRows)
			if err != nil {
				return err
			}
			longest = max(longest, n)
		}
		for g.passed.passesAny() && len(g.parents) < longest {
			g.parents = append(g.parents, row)
		}
		for g.withOrdinality && len(g.ordinals) < longest {
			ordinal++
			g.ordinals = append(g.ordinals, ordinal)
		}
		g.rows = longest
		g.pad()
		ended := longest < g.query.BatchRows
		if ended && !g.isWide() {
			return nil
		}
		if err := g.emit(b); err != nil || ended {
			return err
		}
	}
}

func (g *generator) pad() {
	for _, s := range g.sets {
		for _, column := range s.pending {
			if !s.whole {
				column.AppendNulls(g.rows - column.Len())
			}
		}
	}
}

func (g *generator) emit(b *vector.Batch) error {
	if err := g.query.Err(); err != nil {
		return err
	}
	g.columns = append(g.columns[:0], g.passed.gather(b, g.parents)...)
	for _, s := range g.sets {
		if s.whole {
			g.columns = append(g.columns, s.chunk...)
			continue
		}
		for _, column := range s.pending {
			g.columns = append(g.columns, &column.Vector)
		}
	}
	if g.withOrdinality {
		g.ordinal.Reset(types.AsInt, len(g.ordinals))
		copy(g.ordinal.Ints, g.ordinals)
		g.columns = append(g.columns, &g.ordinal)
	}
	err := g.out.Push(g.columns, vector.All(g.rows), b.Partition)
	g.rows, g.parents, g.ordinals = 0, g.parents[:0], g.ordinals[:0]
	for _, s := range g.sets {
		s.whole = false
		for _, column := range s.pending {
			column.Clear()
		}
	}
	return err
}
