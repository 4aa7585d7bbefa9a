package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/iceberg/managed"
)

// formatVersion is that of the whole data directory. A release reads every earlier one.
// Version 2 added comments, and the keys of renamed relations. Version 3 added managed tables.
// Version 4 added servers, user mappings, and the tables of servers.
const formatVersion = 4

// document is the saved catalog. It has types of its own, so that no renaming in Go changes the format.
type document struct {
	Version   int             `json:"version"`
	Schemas   []string        `json:"schemas,omitempty"`
	Relations []savedRelation `json:"relations,omitempty"`
	Comments  []savedComment  `json:"comments,omitempty"`
	Servers   []savedServer   `json:"servers,omitempty"`
	Mappings  []savedMapping  `json:"user_mappings,omitempty"`
}

type savedServer struct {
	Name    string        `json:"name"`
	Wrapper string        `json:"wrapper"`
	Type    string        `json:"type,omitempty"`
	Version string        `json:"version,omitempty"`
	Options []savedOption `json:"options,omitempty"`
}

// savedMapping has no User if it is for PUBLIC.
type savedMapping struct {
	Server  string        `json:"server"`
	User    string        `json:"user,omitempty"`
	Options []savedOption `json:"options,omitempty"`
}

// savedComment has no Name if it is on a schema.
type savedComment struct {
	savedName
	Column string `json:"column,omitempty"`
	Text   string `json:"text"`
}

type savedRelation struct {
	savedName
	Key     string        `json:"key,omitempty"`
	Columns []savedColumn `json:"columns,omitempty"`
	// A foreign table has options, and a server unless it is of files. A view has SQL.
	Server  string        `json:"server,omitempty"`
	Options []savedOption `json:"options,omitempty"`
	SQL     string        `json:"sql,omitempty"`
	Uses    []savedUse    `json:"uses,omitempty"`
	// A managed table is a version of the Iceberg table in a folder. Its options only repeat what that says.
	Folder  string `json:"folder,omitempty"`
	Version int    `json:"version,omitempty"`
}

type savedName struct {
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
}

type savedColumn struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Modifier int32  `json:"typmod"`
	NotNull  bool   `json:"not_null,omitempty"`
	Default  string `json:"default,omitempty"`
	Remote   string `json:"remote_name,omitempty"`
}

type savedOption struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type savedUse struct {
	Written  savedName `json:"written"`
	Resolved savedName `json:"resolved"`
}

func encode(l layer) ([]byte, error) {
	doc := document{Version: formatVersion, Schemas: slices.Sorted(maps.Keys(l.schemas))}
	for _, r := range sorted(l.relations) {
		doc.Relations = append(doc.Relations, encodeRelation(r))
	}
	for _, name := range slices.SortedFunc(maps.Keys(l.comments), CompareNames) {
		for _, column := range slices.Sorted(maps.Keys(l.comments[name])) {
			doc.Comments = append(doc.Comments, savedComment{savedName(name), column, l.comments[name][column]})
		}
	}
	for _, s := range sortedServers(l.servers) {
		doc.Servers = append(doc.Servers, savedServer{s.Name, s.Wrapper, s.Type, s.Version, encodeOptions(s.Options)})
	}
	for _, m := range sortedMappings(l.mappings) {
		doc.Mappings = append(doc.Mappings, savedMapping{m.Server, m.User, encodeOptions(m.Options)})
	}
	data, err := json.MarshalIndent(doc, "", "  ")
	return append(data, '\n'), err
}

func encodeOptions(options []statement.Option) (saved []savedOption) {
	for _, option := range options {
		saved = append(saved, savedOption(option))
	}
	return saved
}

func decodeOptions(saved []savedOption) (options []statement.Option) {
	for _, option := range saved {
		options = append(options, statement.Option(option))
	}
	return options
}

func encodeRelation(r *Relation) savedRelation {
	saved := savedRelation{savedName: savedName(r.Name), Key: r.key, Server: r.Server, Options: encodeOptions(r.Options)}
	for _, c := range r.Columns {
		saved.Columns = append(saved.Columns, savedColumn{c.Name, c.Type.CatalogName(), c.Type.Modifier(), c.NotNull, c.Default, c.RemoteName})
	}
	if r.Managed != nil {
		saved.Folder, saved.Version = r.Managed.Folder, r.Managed.Version
	}
	if r.View != nil {
		saved.SQL = r.View.SQL
		for _, use := range r.View.Uses {
			saved.Uses = append(saved.Uses, savedUse{savedName(use.Written), savedName(use.Resolved)})
		}
	}
	return saved
}

func decode(data []byte) (*layer, error) {
	var doc document
	err := json.Unmarshal(data, &doc)
	if doc.Version > formatVersion {
		return nil, fmt.Errorf("it has format %d, and this release reads up to format %d", doc.Version, formatVersion)
	}
	if err != nil {
		return nil, err
	}
	if doc.Version < 1 {
		return nil, errors.New("it has no format version")
	}
	l := &layer{schemas: map[string]bool{}, relations: map[statement.Name]*Relation{}, comments: map[statement.Name]Comments{}}
	for _, saved := range doc.Comments {
		name := statement.Name(saved.savedName)
		l.comments[name] = with(l.comments[name], saved.Column, saved.Text)
	}
	for _, s := range doc.Servers {
		server := statement.Server{Name: s.Name, Wrapper: s.Wrapper, Type: s.Type, Version: s.Version, Options: decodeOptions(s.Options)}
		l.servers = with(l.servers, s.Name, &Server{Server: server})
	}
	for _, m := range doc.Mappings {
		name := statement.Mapping{Server: m.Server, User: m.User}
		l.mappings = with(l.mappings, name, &Mapping{Mapping: name, Options: decodeOptions(m.Options)})
	}
	for _, schema := range doc.Schemas {
		l.schemas[schema] = true
	}
	for _, saved := range doc.Relations {
		if l.relations[statement.Name(saved.savedName)], err = decodeRelation(saved); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func decodeRelation(saved savedRelation) (_ *Relation, err error) {
	r := &Relation{Kind: statement.ForeignTableObject, Name: statement.Name(saved.savedName), key: saved.Key, Server: saved.Server, Options: decodeOptions(saved.Options)}
	var names []string
	for _, c := range saved.Columns {
		t, ok := types.ByName(c.Type)
		if !ok {
			return nil, fmt.Errorf("column %q of %q has the unknown type %q", c.Name, saved.Name, c.Type)
		}
		r.Columns = append(r.Columns, statement.ColumnDefinition{Name: c.Name, Type: t.WithModifier(c.Modifier), NotNull: c.NotNull, Default: c.Default, RemoteName: c.Remote})
		names = append(names, c.Name)
	}
	if saved.SQL != "" {
		r.Kind, r.View = statement.ViewObject, &statement.View{SQL: saved.SQL, Columns: names}
		for _, use := range saved.Uses {
			r.View.Uses = append(r.View.Uses, statement.Use{Written: statement.Name(use.Written), Resolved: statement.Name(use.Resolved)})
		}
	}
	if saved.Folder != "" {
		r.Kind = statement.TableObject
		r.Managed, err = managed.Saved(saved.Folder, saved.Version)
	}
	return r, err
}
