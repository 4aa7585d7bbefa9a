package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pail/pail/internal/statement"
)

// formatVersion is that of the whole data directory. A release reads every earlier one.
// Version 2 added comments. Version 3 added managed tables. Version 4 added servers, user mappings, and the tables of servers.
// Version 5 added the IDs of relations and columns, bound views, the log, and mounts.
// Version 6 added roles, grants and policies, which an earlier release would ignore.
// Version 7 added keys, checks, indexes, sequences, functions and materialized views.
const formatVersion = 7

// document is the saved catalog. It has types of its own, so that no renaming in Go changes the format.
type document struct {
	Version int `json:"version"`
	// Log is a random ID. Only the lines of catalog.log that carry it apply on top of this document.
	Log       string          `json:"log,omitempty"`
	NextID    uint32          `json:"next_id,omitempty"`
	Schemas   []string        `json:"schemas,omitempty"`
	Relations []savedRelation `json:"relations,omitempty"`
	Comments  []savedComment  `json:"comments,omitempty"`
	Servers   []savedServer   `json:"servers,omitempty"`
	Mappings  []savedMapping  `json:"user_mappings,omitempty"`
	Mounts    []savedMount    `json:"mounts,omitempty"`
	savedAccess
}

type savedMount struct {
	Kind     MountKind `json:"kind"`
	Server   string    `json:"server"`
	Database string    `json:"database,omitempty"`
	Schema   string    `json:"schema,omitempty"`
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

type savedName struct {
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
}

type savedOption struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Restore returns the contents of a managed table from its Address. It reads nothing yet.
type Restore func(folder string, version int) (SavedContents, error)

func encode(l layer, log string) ([]byte, error) {
	doc := document{Version: formatVersion, Log: log, NextID: l.nextID, Schemas: slices.Sorted(maps.Keys(l.schemas))}
	for _, r := range l.relations.all() {
		doc.Relations = append(doc.Relations, encodeRelation(r))
	}
	for name, comments := range l.comments.all() {
		doc.Comments = append(doc.Comments, encodeComments(name, comments)...)
	}
	for _, s := range sortedServers(l.servers) {
		doc.Servers = append(doc.Servers, savedServer{s.Name, s.Wrapper, s.Type, s.Version, encodeOptions(s.Options)})
	}
	for _, m := range sortedMappings(l.mappings) {
		doc.Mappings = append(doc.Mappings, savedMapping{m.Server, m.User, encodeOptions(m.Options)})
	}
	for _, m := range sortedMounts(l.mounts, func(*Mount) bool { return true }) {
		doc.Mounts = append(doc.Mounts, savedMount{m.Kind, m.Server, m.Database, m.Schema})
	}
	doc.savedAccess = encodeAccess(l.access)
	data, err := json.MarshalIndent(doc, "", "  ")
	return append(data, '\n'), err
}

func encodeComments(name statement.Name, comments Comments) (saved []savedComment) {
	for _, column := range slices.Sorted(maps.Keys(comments)) {
		saved = append(saved, savedComment{savedName(name), column, comments[column]})
	}
	return saved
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

func decode(data []byte, restore Restore) (_ *layer, log string, _ error) {
	var doc document
	err := json.Unmarshal(data, &doc)
	if doc.Version > formatVersion {
		return nil, "", fmt.Errorf("it has format %d, and this release reads up to format %d", doc.Version, formatVersion)
	}
	if err != nil {
		return nil, "", err
	}
	if doc.Version < 1 {
		return nil, "", errors.New("it has no format version")
	}
	l := &layer{schemas: map[string]bool{}, mounts: map[string]*Mount{}, nextID: max(doc.NextID, firstSavedID)}
	for _, s := range doc.Servers {
		server := statement.Server{Name: s.Name, Wrapper: s.Wrapper, Type: s.Type, Version: s.Version, Options: decodeOptions(s.Options)}
		l.servers = with(l.servers, s.Name, &Server{Server: server})
	}
	for _, m := range doc.Mappings {
		name := statement.Mapping{Server: m.Server, User: m.User}
		l.mappings = with(l.mappings, name, &Mapping{Mapping: name, Options: decodeOptions(m.Options)})
	}
	for _, saved := range doc.Mounts {
		m := Mount{Kind: saved.Kind, Server: saved.Server, Database: saved.Database, Schema: saved.Schema}
		l.mounts[m.key()] = &m
	}
	for _, schema := range doc.Schemas {
		l.schemas[schema] = true
	}
	l.access = decodeAccess(doc.savedAccess)
	return l, doc.Log, cmp.Or(l.add(doc.Relations, doc.Comments, restore), l.protect(doc.Protections))
}

// add decodes relations and comments into a layer. Relations of earlier formats get their IDs in turn, so alike at each start.
func (l *layer) add(relations []savedRelation, comments []savedComment, restore Restore) error {
	for _, saved := range relations {
		r, err := decodeRelation(saved, restore)
		if err != nil {
			return err
		}
		if r.ID == 0 {
			r.ID = l.nextID
			l.nextID++
			if err := r.numberColumns(); err != nil {
				return err
			}
		}
		l.put(r)
	}
	for _, saved := range comments {
		name := statement.Name(saved.savedName)
		l.comments = l.comments.with(name, with(l.comments.get(name), saved.Column, saved.Text))
	}
	return nil
}
