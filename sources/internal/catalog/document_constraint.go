package catalog

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

// savedConstraints are those of a table, with its indexes.
type savedConstraints struct {
	Indexes     []savedIndex      `json:"indexes,omitempty"`
	Checks      []savedTableCheck `json:"checks,omitempty"`
	ForeignKeys []savedForeignKey `json:"foreign_keys,omitempty"`
}

type savedIndex struct {
	Name       string            `json:"name"`
	Comment    string            `json:"comment,omitempty"`
	KeyComment string            `json:"constraint_comment,omitempty"`
	Kind       statement.KeyKind `json:"constraint,omitempty"`
	Unique     bool              `json:"unique,omitempty"`
	NullsEqual bool              `json:"nulls_not_distinct,omitempty"`
	Timing     statement.Timing  `json:"timing,omitempty"`
	Method     string            `json:"method"`
	Parts      []savedIndexPart  `json:"parts"`
	Include    []string          `json:"include,omitempty"`
	Where      string            `json:"where,omitempty"`
	Reads      []string          `json:"reads,omitempty"`
}

type savedIndexPart struct {
	Column     string `json:"column,omitempty"`
	SQL        string `json:"sql,omitempty"`
	Collation  string `json:"collation,omitempty"`
	Class      string `json:"class,omitempty"`
	Descending bool   `json:"descending,omitempty"`
	NullsFirst bool   `json:"nulls_first,omitempty"`
}

type savedTableCheck struct {
	Name     string   `json:"name"`
	Comment  string   `json:"comment,omitempty"`
	SQL      string   `json:"sql"`
	Reads    []string `json:"reads,omitempty"`
	NotValid bool     `json:"not_valid,omitempty"`
}

type savedForeignKey struct {
	Name       string           `json:"name"`
	Comment    string           `json:"comment,omitempty"`
	Columns    []string         `json:"columns"`
	Table      savedName        `json:"table,omitzero"`
	References []string         `json:"references"`
	OnUpdate   statement.Action `json:"on_update,omitempty"`
	OnDelete   statement.Action `json:"on_delete,omitempty"`
	Timing     statement.Timing `json:"timing,omitempty"`
}

func encodeConstraints(c statement.Constraints) (saved savedConstraints) {
	for _, x := range c.Indexes {
		var parts []savedIndexPart
		for _, p := range x.Parts {
			parts = append(parts, savedIndexPart{p.Column, p.SQL, p.Collation, p.Class, p.Descending, p.NullsFirst})
		}
		saved.Indexes = append(saved.Indexes, savedIndex{
			x.Name, x.Comment, x.KeyComment, x.Kind, x.Unique, x.NullsEqual, x.Timing, x.Method, parts, x.Include, x.Where, x.Reads,
		})
	}
	for _, check := range c.Checks {
		saved.Checks = append(saved.Checks, savedTableCheck(check))
	}
	for _, k := range c.ForeignKeys {
		saved.ForeignKeys = append(saved.ForeignKeys, savedForeignKey{k.Name, k.Comment, k.Columns, savedName(k.Table), k.References, k.OnUpdate, k.OnDelete, k.Timing})
	}
	return saved
}

func (saved savedConstraints) decode() (c statement.Constraints) {
	for _, x := range saved.Indexes {
		index := statement.Index{
			Name: x.Name, Comment: x.Comment, KeyComment: x.KeyComment, Kind: x.Kind, Unique: x.Unique, NullsEqual: x.NullsEqual, Timing: x.Timing,
			Method: x.Method, Include: x.Include, Where: x.Where, Reads: x.Reads,
		}
		for _, p := range x.Parts {
			direction := types.Direction{Descending: p.Descending, NullsFirst: p.NullsFirst}
			index.Parts = append(index.Parts, statement.IndexPart{Column: p.Column, SQL: p.SQL, Collation: p.Collation, Class: p.Class, Direction: direction})
		}
		c.Indexes = append(c.Indexes, index)
	}
	for _, check := range saved.Checks {
		c.Checks = append(c.Checks, statement.Check(check))
	}
	for _, k := range saved.ForeignKeys {
		c.ForeignKeys = append(c.ForeignKeys, statement.ForeignKey{
			Name: k.Name, Comment: k.Comment, Columns: k.Columns, Table: statement.Name(k.Table), References: k.References,
			OnUpdate: k.OnUpdate, OnDelete: k.OnDelete, Timing: k.Timing,
		})
	}
	return c
}

type savedSequence struct {
	Type      string `json:"type"`
	Start     int64  `json:"start"`
	Increment int64  `json:"increment"`
	Min       int64  `json:"min"`
	Max       int64  `json:"max"`
	Cache     int64  `json:"cache"`
	Cycle     bool   `json:"cycle,omitempty"`
	Last      int64  `json:"last_value"`
	Called    bool   `json:"is_called,omitempty"`
}

func encodeSequence(r *Relation) *savedSequence {
	s := r.Sequence
	last, called := r.Counter.Position()
	return &savedSequence{s.Type.CatalogName(), s.Start, s.Increment, s.Min, s.Max, s.Cache, s.Cycle, last, called}
}

func (s *savedSequence) decodeInto(r *Relation) error {
	t, _ := types.ByName(s.Type)
	if !t.IsInteger() || s.Increment == 0 {
		return fmt.Errorf("sequence %q has the type %q and the increment %d", r.Name.Name, s.Type, s.Increment)
	}
	r.Kind, r.Counter = statement.SequenceObject, &Counter{last: s.Last, called: s.Called}
	r.Sequence = &statement.Sequence{Type: t, Start: s.Start, Increment: s.Increment, Min: s.Min, Max: s.Max, Cache: s.Cache, Cycle: s.Cycle}
	return nil
}

// savedFunction lacks the body, which is saved as a view's query is.
type savedFunction struct {
	Parameters []savedParameter `json:"parameters,omitempty"`
	Result     savedColumn      `json:"result"`
	Set        bool             `json:"set,omitempty"`
	Standard   bool             `json:"standard,omitempty"`
	Volatility string           `json:"volatility"`
	Strict     bool             `json:"strict,omitempty"`
	Parallel   string           `json:"parallel"`
	Cost       float64          `json:"cost"`
	Rows       float64          `json:"rows,omitempty"`
}

type savedParameter struct {
	savedColumn
	Mode statement.ParameterMode `json:"mode"`
}

var volatilities = []string{function.Immutable: "immutable", function.Stable: "stable", function.Volatile: "volatile"}

func encodeFunction(f *statement.Function) *savedFunction {
	saved := &savedFunction{nil, encodeColumn(f.Result), f.Set, f.Standard, volatilities[f.Volatility], f.Strict, f.Parallel, f.Cost, f.Rows}
	for _, p := range f.Parameters {
		saved.Parameters = append(saved.Parameters, savedParameter{encodeColumn(p.ColumnDefinition), p.Mode})
	}
	return saved
}

func (s *savedFunction) decode(saved savedRelation) (*statement.Function, error) {
	body, err := decodeQuery(saved)
	volatility := slices.Index(volatilities, s.Volatility)
	if volatility < 0 {
		return nil, fmt.Errorf("function %q has the volatility %q", saved.Name, s.Volatility)
	}
	f := &statement.Function{
		Set: s.Set, Body: *body, Standard: s.Standard, Volatility: function.Volatility(volatility), Strict: s.Strict,
		Parallel: s.Parallel, Cost: s.Cost, Rows: s.Rows, Parameters: make([]statement.Parameter, len(s.Parameters)),
	}
	for i := 0; i < len(s.Parameters) && err == nil; i++ {
		f.Parameters[i].Mode = s.Parameters[i].Mode
		f.Parameters[i].ColumnDefinition, err = s.Parameters[i].decode(saved.Name)
	}
	if err == nil {
		f.Result, err = s.Result.decode(saved.Name)
	}
	return f, err
}
