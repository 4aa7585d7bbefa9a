package aggregate

import (
	"errors"
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Fold runs a physical.Generate that has folds. Each row of a batch is a group, which the rows generated for it are fed to.
func Fold(q *pipeline.Query, input pipeline.Operator, columns, output []*plan.Column, generate *physical.Generate) stream.Func {
	folds := &physical.Aggregate{Calls: generate.Folds}
	used := plan.References(physical.Expressions(folds)...).Pick(columns)
	inner := &Operator{query: q, aggregate: folds, columns: slices.Concat([]*plan.Column{generate.Row}, used, generate.Generated())}
	expand := stream.Expansion(q, append([]*plan.Column{generate.Row}, columns...), inner.columns, generate)
	passed := plan.Positions(columns, plan.SetOf(columns...).Pick(output))
	return func(sink *pipeline.Sink) error {
		return input.Run(sink.Behind(func(next pipeline.Consumer) pipeline.PushFunc {
			f := &folder{
				Operator: inner, newExpander: expand, feeder: inner.newFeeder(), most: vector.MaxRows,
				passed: pipeline.NewPicker(passed), results: vector.NewVectors(len(folds.Calls)), out: pipeline.Output{Next: next},
			}
			f.numbers.Reset(types.AsInt, vector.MaxRows)
			for i := range f.numbers.Ints {
				f.numbers.Ints[i] = int64(i)
			}
			return f.push
		}))
	}
}

// folder folds the batches of one worker. Its Operator aggregates the generated rows, whose first column is their group.
type folder struct {
	*Operator
	newExpander func(*pipeline.Output) pipeline.PushFunc
	expand      pipeline.PushFunc
	feeder      *feeder
	groups      *groups
	// most is how many rows are folded at a time. It falls if their states are large, which is then found out by trying.
	most int
	// alone is set while a single row is folded.
	alone bool

	numbers          vector.Vector
	ids              []uint32
	passed           pipeline.Picker
	columns, results []*vector.Vector
	out              pipeline.Output
}

func (f *folder) push(b *vector.Batch) error {
	for rows := b.Rows; len(rows) > 0; {
		piece := rows[:min(len(rows), f.most)]
		f.groups, f.alone = f.newGroups(), len(piece) == 1
		err := f.fold(b, piece)
		if !f.alone && (pipeline.Refused(err) || errors.Is(err, errTooWide)) {
			f.most, f.expand, err = max(len(piece)/8, 1), nil, nil // the expander was stopped halfway
		} else if rows = rows[len(piece):]; err == nil {
			f.columns = append(append(f.columns[:0], f.passed.Pick(b.Columns)...), f.results...)
			if err = f.out.Push(f.columns, piece, b.Partition); f.groups.bytes() < f.mostBytes()/4 {
				f.most = min(2*f.most, vector.MaxRows)
			}
		}
		if f.groups.release(); err != nil {
			return err
		}
	}
	return nil
}

var errTooWide = errors.New("the rows' states are too large together")

// mostBytes bounds the states of several rows, whose results make one batch.
func (f *folder) mostBytes() int64 { return 4 * f.query.BatchBytes }

// fold computes the results of some rows.
func (f *folder) fold(b *vector.Batch, rows vector.Selection) error {
	if f.expand == nil {
		f.expand = f.newExpander(&pipeline.Output{Next: pipeline.PushFunc(f.feed)})
	}
	if err := f.groups.add(nil, vector.All(rows.Span())); err != nil {
		return err
	}
	f.columns = append(append(f.columns[:0], &f.numbers), b.Columns...)
	if err := f.expand(&vector.Batch{Columns: f.columns, Rows: rows}); err != nil {
		return err
	}
	for i, accumulator := range f.groups.accumulators {
		clear(f.results[i].Strings) // a null result would leave an earlier piece's alive
		if err := accumulator.Result(f.results[i], 0, rows.Span()); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) feed(generated *vector.Batch) error {
	f.ids = vector.Resize(f.ids, generated.Rows.Span())
	for _, i := range generated.Rows {
		f.ids[i] = uint32(generated.Columns[0].Ints[i])
	}
	if err := f.feeder.feed(f.groups, f.ids, generated); err != nil {
		return err
	}
	if !f.alone && f.groups.bytes() > f.mostBytes() {
		return errTooWide
	}
	return f.spillKeptRows(f.groups)
}
