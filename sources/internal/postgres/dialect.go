package postgres

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

func placeholder(number int) string { return "$" + strconv.Itoa(number) }

func collated(sql remote.SQL, collation string) remote.SQL {
	return remote.Format("(%s COLLATE "+quote(collation)+")", sql)
}

func isText(t types.Type) bool { return t.Category() == types.StringCategory }

// isOrdered reports whether both servers order a type's values alike, given the collation C.
func isOrdered(t types.Type) bool {
	return hasPortableBinary(t) && codec.Comparable(t) && t.ID != types.ArrayID && t.ID != types.JSONBID && t.ID != types.CharID
}

// Name implements remote.Server.
func (v *session) Name() string { return v.pool.name }

func (v *session) refusal(format string, args ...any) error {
	return fmt.Errorf("%s is not sent to server %s", fmt.Sprintf(format, args...), v.Name())
}

// Relation implements remote.Server.
func (v *session) Relation(read remote.Read, alias string) (remote.SQL, []remote.Term, error) {
	t, ok := read.Table.(*foreignTable)
	if !ok || t.session != v {
		return nil, nil, v.refusal("table %s", read.Table.Name())
	}
	terms, err := t.terms(read.Request.Columns, alias)
	return remote.Text(t.relation + " AS " + alias), terms, err
}

// Read implements remote.Server.
func (v *session) Read(q remote.Query) (*table.Scan, error) {
	return &table.Scan{Splits: []table.Split{&split{session: v, sql: q.SQL, columns: q.Columns}}, Files: 1}, nil
}

// Key implements remote.Server. Every term has a deterministic collation, under which equal
// text has equal bytes. Only an order needs another, so the server's indexes still serve equality.
func (v *session) Key(t remote.Term, ordered bool) (remote.SQL, error) {
	switch {
	case !isOrdered(t.Type) && (ordered || t.Type.ID != types.JSONBID):
		return nil, v.refusal("comparing values of type %s", t.Type)
	case !ordered || !isText(t.Type):
		return t.SQL, nil
	case !v.database.utf8:
		return nil, v.refusal("ordering text in an encoding other than UTF8")
	case v.database.bytewise:
		return collated(t.SQL, "default"), nil
	}
	return collated(t.SQL, "C"), nil
}

// Unite implements remote.Server. The arms have their types already.
func (*session) Unite(arms []remote.Term) ([]remote.Term, error) { return arms, nil }

// Expr implements remote.Server.
func (v *session) Expr(e plan.Expr, operands []remote.Term) (_ remote.Term, err error) {
	term, spelled := remote.Term{Type: e.ResultType()}, remote.Spellings(operands)
	switch e := e.(type) {
	case *plan.Const:
		term.SQL, err = v.constant(e)
		return term, err
	case *plan.Call:
		term.SQL, err = v.call(e, operands)
		return term, err
	case *plan.Compare:
		err = v.keys(spelled, operands, e.Op != types.Equal && e.Op != types.NotEqual)
	case *plan.In:
		err = v.keys(spelled, operands, false)
	}
	if err != nil {
		return term, err
	}
	var ok bool
	if term.SQL, ok = remote.Standard(e, spelled); !ok {
		return term, v.refusal("an expression of this form")
	}
	return term, nil
}

// keys spells some terms as Key does.
func (v *session) keys(spelled []remote.SQL, terms []remote.Term, ordered bool) (err error) {
	for i, t := range terms {
		if spelled[i], err = v.Key(t, ordered); err != nil {
			return err
		}
	}
	return nil
}

func (v *session) constant(c *plan.Const) (remote.SQL, error) {
	text := c.Value.String
	switch holdsText := c.Type.Storage() == types.AsString && c.Type.ID != types.ByteaID && c.Type.ID != types.UUIDID; {
	case !hasPortableBinary(c.Type):
		return nil, v.refusal("a constant of type %s", c.Type)
	case holdsText && !v.database.utf8 && slices.ContainsFunc([]byte(text), func(b byte) bool { return b >= utf8.RuneSelf }):
		return nil, v.refusal("text that the database's encoding may lack")
	case isText(c.Type) && (strings.ContainsRune(text, 0) || !utf8.ValidString(text)):
		return nil, v.refusal("text that PostgreSQL cannot hold")
	case c.Type.ID == types.NameID: // whose collation C might meet a column's other one
		return collated(cast(remote.Value(c), c.Type), "default"), nil
	}
	return cast(remote.Value(c), c.Type), nil
}
