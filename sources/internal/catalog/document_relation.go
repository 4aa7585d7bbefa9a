package catalog

import (
	"cmp"
	"fmt"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
)

type savedRelation struct {
	savedName
	ID         uint32        `json:"id,omitempty"`
	Columns    []savedColumn `json:"columns,omitempty"`
	LastColumn int           `json:"last_column,omitempty"`
	// Type is set for an enum, a domain or a composite type, which have nothing else.
	Type *savedType `json:"defines,omitempty"`

	// A foreign table has options, and a server unless it is of files.
	Server  string        `json:"server,omitempty"`
	Options []savedOption `json:"options,omitempty"`
	// A view has SQL. It is not Bound if an earlier format stored it.
	SQL        string     `json:"sql,omitempty"`
	Uses       []savedUse `json:"uses,omitempty"`
	Headings   []string   `json:"headings,omitempty"`
	Bound      bool       `json:"bound,omitempty"`
	Positional bool       `json:"positional,omitempty"`
	// A managed table is a version of the Iceberg table in a folder. Its options only repeat what that says.
	Folder  string `json:"folder,omitempty"`
	Version int    `json:"version,omitempty"`

	Materialized *savedMaterialized `json:"materialized,omitempty"`
	Sequence     *savedSequence     `json:"sequence,omitempty"`
	Function     *savedFunction     `json:"function,omitempty"`
	savedConstraints
}

// savedColumn is a relation's own, or one that a view recorded of another.
type savedColumn struct {
	ID       int    `json:"id,omitempty"`
	Name     string `json:"name"`
	Type     string `json:"type"`
	Modifier int32  `json:"typmod"`
	NotNull  bool   `json:"not_null,omitempty"`
	Default  string `json:"default,omitempty"`
	Remote   string `json:"remote_name,omitempty"`
	FromFile bool   `json:"from_file,omitempty"`
	Read     bool   `json:"read,omitempty"`
	// Declared is set for a type of the catalog's. Type is then that which holds its values.
	Declared  *savedType         `json:"declared,omitempty"`
	Collation string             `json:"collation,omitempty"`
	Generated bool               `json:"generated,omitempty"`
	Sequence  uint32             `json:"sequence,omitempty"`
	Identity  statement.Identity `json:"identity,omitempty"`
}

type savedUse struct {
	Written  savedName      `json:"written,omitzero"`
	Call     string         `json:"call,omitempty"`
	Resolved savedName      `json:"resolved,omitzero"`
	ID       uint32         `json:"id,omitempty"`
	Columns  []savedColumn  `json:"columns,omitempty"`
	WholeRow bool           `json:"whole_row,omitempty"`
	ByKey    bool           `json:"by_key,omitempty"`
	Mentions []savedMention `json:"mentions,omitempty"`
}

type savedMention struct {
	Start int                   `json:"start"`
	End   int                   `json:"end"`
	Form  statement.MentionForm `json:"form"`
}

func encodeRelation(r *Relation) savedRelation {
	saved := savedRelation{savedName: savedName(r.Name), ID: r.ID, LastColumn: r.LastColumn, Options: encodeOptions(r.Options)}
	for _, c := range r.Columns {
		saved.Columns = append(saved.Columns, encodeColumn(c))
	}
	saved.savedConstraints = encodeConstraints(r.Constraints)
	switch contents, managed := r.Contents.(SavedContents); {
	case r.IsType():
		saved.Type = encodeType(r.Type)
	case r.Sequence != nil:
		saved.Sequence = encodeSequence(r)
	case r.Function != nil:
		saved.Function = encodeFunction(r.Function)
	case managed:
		saved.Folder, saved.Version = contents.Address()
	case r.View == nil && r.Server != FilesServer:
		saved.Server = r.Server
	}
	if query := r.Query(); query != nil {
		saved.SQL, saved.Headings, saved.Bound, saved.Positional = query.SQL, query.Headings, !query.Unbound, query.Positional
		for _, use := range query.Uses {
			saved.Uses = append(saved.Uses, encodeUse(use))
		}
	}
	if r.Materialized != nil {
		saved.Materialized = encodeMaterialized(r.Materialized)
	}
	return saved
}

func encodeColumn(c statement.ColumnDefinition) savedColumn {
	return savedColumn{
		ID: c.ID, Name: c.Name, Type: c.Type.CatalogName(), Modifier: c.Type.Modifier(), NotNull: c.NotNull, Default: c.Default, Remote: c.RemoteName,
		Declared: encodeDefined(c.Declared), Collation: c.Collation, Generated: c.Generated, Sequence: c.Sequence, Identity: c.Identity,
	}
}

func encodeUse(use statement.Use) savedUse {
	saved := savedUse{Written: savedName(use.Written), Call: use.Call, Resolved: savedName(use.Name), ID: use.OID, WholeRow: use.WholeRow, ByKey: use.ByKey}
	for _, c := range use.Columns {
		saved.Columns = append(saved.Columns, savedColumn{
			ID: c.ID, Name: c.Name, Type: c.Type.Stored().CatalogName(), Modifier: c.Type.Stored().Modifier(),
			Declared: encodeDefined(c.Type), FromFile: c.FromFile, Read: c.Read,
		})
	}
	for _, m := range use.Mentions {
		saved.Mentions = append(saved.Mentions, savedMention(m))
	}
	return saved
}

func (c savedColumn) decode(owner string) (d statement.ColumnDefinition, err error) {
	t, ok := types.ByName(c.Type)
	if !ok {
		return d, fmt.Errorf("column %q of %q has the unknown type %q", c.Name, owner, c.Type)
	}
	d = statement.ColumnDefinition{
		ID: c.ID, Name: c.Name, Type: t.WithModifier(c.Modifier), NotNull: c.NotNull, Default: c.Default, RemoteName: c.Remote,
		Collation: c.Collation, Generated: c.Generated, Sequence: c.Sequence, Identity: c.Identity,
	}
	d.Declared, err = c.Declared.decode()
	return d, err
}

func decodeRelation(saved savedRelation, restore Restore) (_ *Relation, err error) {
	r := &Relation{ID: saved.ID, Name: statement.Name(saved.savedName), LastColumn: saved.LastColumn, Options: decodeOptions(saved.Options)}
	for _, c := range saved.Columns {
		column, err := c.decode(saved.Name)
		if err != nil {
			return nil, err
		}
		r.Columns = append(r.Columns, column)
	}
	r.Constraints = saved.decode()
	switch {
	case saved.Sequence != nil:
		err = saved.Sequence.decodeInto(r)
	case saved.Function != nil:
		r.Kind = statement.FunctionObject
		r.Function, err = saved.Function.decode(saved)
	case saved.Type != nil:
		if r.Type, err = saved.Type.decode(); err != nil || r.Type.Definition() == nil {
			return nil, cmp.Or(err, fmt.Errorf("type %q has no definition", saved.Name))
		}
		r.Kind = statement.KindOfType(r.Type.Definition())
	case saved.Materialized != nil:
		r.Kind, r.Server = statement.MaterializedViewObject, ManagedServer
		if r.Materialized, err = saved.Materialized.decode(saved); err == nil {
			r.Contents, err = restore(saved.Folder, saved.Version)
		}
	case saved.SQL != "":
		r.Kind = statement.ViewObject
		r.View, err = decodeQuery(saved)
	case saved.Folder != "":
		r.Kind, r.Server = statement.TableObject, ManagedServer
		r.Contents, err = restore(saved.Folder, saved.Version)
	default:
		r.Kind, r.Server = statement.ForeignTableObject, cmp.Or(saved.Server, FilesServer)
	}
	return r, err
}

func decodeQuery(saved savedRelation) (_ *statement.View, err error) {
	query := &statement.View{
		SQL: saved.SQL, Headings: saved.Headings, Positional: saved.Positional, Unbound: !saved.Bound, Uses: make([]statement.Use, len(saved.Uses)),
	}
	for i := 0; i < len(saved.Uses) && err == nil; i++ {
		query.Uses[i], err = decodeUse(saved.Uses[i], saved)
	}
	return query, err
}

func decodeUse(saved savedUse, view savedRelation) (statement.Use, error) {
	use := statement.Use{
		Written: statement.Name(saved.Written), Call: saved.Call, Name: statement.Name(saved.Resolved), OID: saved.ID,
		WholeRow: saved.WholeRow, ByKey: saved.ByKey,
	}
	for _, c := range saved.Columns {
		column, err := c.decode(view.Name)
		if err != nil {
			return use, err
		}
		use.Columns = append(use.Columns, statement.UsedColumn{ID: c.ID, Name: c.Name, Type: column.SQLType(), FromFile: c.FromFile, Read: c.Read})
	}
	for _, m := range saved.Mentions {
		if m.Start < 0 || m.Start > m.End || m.End > len(view.SQL) {
			return use, fmt.Errorf("view %q names a table outside its SQL", view.Name)
		}
		use.Mentions = append(use.Mentions, statement.Mention(m))
	}
	return use, nil
}
