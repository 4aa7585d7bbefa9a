package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/syntax"
)

// computedValue stands in a call for an argument that is computed. A view then finds its record of the call, whatever the value.
const computedValue = "(computed)"

// withoutComputedVersion returns a call of read_iceberg or read_delta without the expressions that choose a table's version, and those by their names.
func withoutComputedVersion(call *pg.FuncCall) (*pg.FuncCall, map[string]*pg.Node) {
	plain, computed := &pg.FuncCall{Funcname: call.Funcname, Args: slices.Clone(call.Args), Location: call.Location}, map[string]*pg.Node{}
	for i, arg := range call.Args {
		named := arg.GetNamedArgExpr()
		if _, choosesVersion := statement.VersionType(named.GetName()); !choosesVersion {
			continue
		}
		if _, literal := syntax.Literal(named.Arg); !literal {
			computed[named.Name] = named.Arg
			standIn := &pg.NamedArgExpr{Name: named.Name, Arg: pg.MakeAConstStrNode(computedValue, named.Location), Location: named.Location}
			plain.Args[i] = &pg.Node{Node: &pg.Node_NamedArgExpr{NamedArgExpr: standIn}}
		}
	}
	if len(computed) == 0 {
		return call, nil
	}
	return plain, computed
}

// computeVersion gives the options that were set aside their values. A table's columns depend on its version, so that cannot
// wait for the statement to run. Where they cannot be computed yet, they are left out, and the columns are the current ones.
func (b *Binder) computeVersion(options []statement.Option, computed map[string]*pg.Node) (known []statement.Option) {
	for _, option := range options {
		ok := true
		if node := computed[option.Name]; node != nil {
			option.Value, ok = b.computeArgument(option.Name, node)
		}
		if ok {
			known = append(known, option)
		}
	}
	return known
}

func (b *Binder) computeArgument(name string, node *pg.Node) (_ string, ok bool) {
	// It sees no other FROM item. Since it is run, it needs its privileges even where the statement is only described.
	outer, describing := b.level, b.in.Describing
	b.level, b.in.Describing = &level{}, false
	defer func() { b.level, b.in.Describing = outer, describing }()
	t, _ := statement.VersionType(name)
	arg := b.exprIn(inFunction, node)
	value := b.convert(arg, t, function.Assignment)
	if value == nil {
		b.hinted(arg.at(), sqlerr.DatatypeMismatch, rewriteHint, "argument %s must be of type %s, not of type %s", name, t, arg.typ)
	}
	if b.failed() || b.unchecked || b.recording != nil || b.in.Evaluate == nil || describing && len(b.in.Parameters) > 0 {
		return "", false
	}
	b.checkDemands()
	if b.failed() {
		return "", false
	}
	r := placeholderResult()
	r.targets = []target{{name: name, value: typed(value)}}
	row, err := b.in.Evaluate(b.finish(r))
	if err == nil && row[0].Null {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "argument %s must not be null", name)
	}
	if err != nil {
		b.Fail(arg.at(), err)
		return "", false
	}
	return codec.Format(t, row[0], codec.DefaultStyle()), true
}

// fileFunction binds read_parquet and the other read_ functions. Their arguments must be constants, since the files give the columns.
func (b *Binder) fileFunction(n *pg.RangeFunction, calls []fromCall, function string) fromItem {
	written, computed := withoutComputedVersion(calls[0].node.GetFuncCall())
	c := b.invocation(written)
	switch {
	case len(calls) > 1 || n.Ordinality || calls[0].definitions != nil:
		b.Unsupported(c.Location, "%s with ROWS FROM, ORDINALITY or a column definition list", c.name)
	case len(c.args) != len(c.names)+1:
		b.Fail(c.Location, functionError(nil, c).WithHint("Write %s('path', option => 'value', ...).", c.name))
	}
	if b.failed() {
		return placeholderItem()
	}
	options := make([]statement.Option, len(c.args))
	for i, name := range append([]string{"location"}, c.names...) {
		value, ok := syntax.Literal(c.args[i].node)
		if !ok {
			b.Errorf(c.args[i].at(), sqlerr.InvalidParameterValue, "the arguments of %s must be plain literals, and not null", c.name)
			return placeholderItem()
		}
		options[i] = statement.Option{Name: name, Value: value}
	}
	call := statement.Use{Call: fmt.Sprintf("%s%q", function, options)}
	use := b.recordedUse(call)
	if use != nil && use.Name != (statement.Name{}) {
		options[0].Value = use.Name.String()
	}
	if options = b.computeVersion(options, computed); b.failed() {
		return placeholderItem()
	}
	r, err := b.in.Catalog.TableFunction(b.role, function, options)
	if err != nil {
		b.Fail(c.Location, err)
		return placeholderItem()
	}
	node, s := b.read(r, source{name: function}, n.Alias, c.Location)
	if b.isRecording() {
		s = b.recording.use(call, r, s, b.recording.tokens.Literal(c.args[0].at()))
	} else if use != nil {
		node, s = b.asRecorded(use, r, node, s, c.Location)
	}
	return b.named(node, s, n.Alias)
}
