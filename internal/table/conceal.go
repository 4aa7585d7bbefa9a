package table

import (
	"context"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Concealed is a message about a table's files or rows, for a user who may not see all of them.
func Concealed(code sqlerr.Code, message string) *sqlerr.Error {
	return sqlerr.New(code, "%s", message).WithDetail("The cause is shown only to roles that may read all of the table's rows and columns.")
}

// Conceal drops the text of a source's error, if it is of a kind that may quote a value or name a partition.
func Conceal(err error) error {
	if err == nil {
		return nil
	}
	const dataException, systemError, internalError = "22", "58", "XX"
	switch code := sqlerr.From(err).Code; code[:2] {
	case dataException, systemError, internalError:
		return Concealed(code, "could not read a table")
	}
	return err
}

// Concealing returns the scan with Conceal applied to the errors of its checks and its readers.
func (s *Scan) Concealing() *Scan {
	out := *s
	out.Splits = make([]Split, len(s.Splits))
	for i, split := range s.Splits {
		out.Splits[i] = &concealedSplit{split}
	}
	if s.Checks != nil {
		out.Checks = func(r Reliance) (checks []func(context.Context) error) {
			for _, check := range s.Checks(r) {
				checks = append(checks, func(ctx context.Context) error { return Conceal(check(ctx)) })
			}
			return checks
		}
	}
	return &out
}

// concealedSplit implements RangedSplit, and RemoteSplit if its split does.
type concealedSplit struct{ Split }

func (s *concealedSplit) Open(ctx context.Context, options ReadOptions) (Reader, error) {
	r, err := s.Split.Open(ctx, options)
	if err != nil {
		return nil, Conceal(err)
	}
	return concealedReader{r}, nil
}

func (s *concealedSplit) Range(column int) (least, greatest types.Value) {
	if ranged, ok := s.Split.(RangedSplit); ok {
		return ranged.Range(column)
	}
	return types.Null, types.Null
}

func (s *concealedSplit) Prefetch(ctx context.Context, options ReadOptions, allowance int64) (Reader, int64) {
	r, bytes := s.Split.(RemoteSplit).Prefetch(ctx, options, allowance)
	return concealedReader{r}, bytes
}

type concealedReader struct{ Reader }

func (r concealedReader) Next() (int, error) {
	n, err := r.Reader.Next()
	return n, Conceal(err)
}

func (r concealedReader) Column(column int, rows vector.Selection) (*vector.Vector, error) {
	v, err := r.Reader.Column(column, rows)
	return v, Conceal(err)
}

func (r concealedReader) Lists(column int, rows vector.Selection) (*vector.Vector, error) {
	v, err := Lists(r.Reader, column, rows)
	return v, Conceal(err)
}
