// Package system is pg_catalog and information_schema: ordinary tables, whose
// rows are made when they are scanned, from the catalog as a statement sees it.
package system

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// Each relation is a line "NAME OID table|view", then indented columns "NAME:TYPE", with "!" for NOT NULL.
var (
	//go:embed pg_catalog.txt
	systemText string
	//go:embed information_schema.txt
	informationText string
)

// definition is a relation of the system's.
type definition struct {
	name    statement.Name
	oid     uint32
	isView  bool
	columns []statement.ColumnDefinition
	places  map[string]int
	// relation is the same, as the resolver of names knows it.
	relation *catalog.Relation
}

var definitions = sync.OnceValues(func() ([]*definition, map[statement.Name]*definition) {
	all := append(parseDefinitions(catalog.SystemSchema, systemText), parseDefinitions(catalog.InformationSchema, informationText)...)
	all = append(all, parseDefinitions(authz.History.Schema, historyText+adviceText+refreshesText)...)
	byName := make(map[statement.Name]*definition, len(all))
	for _, d := range all {
		byName[d.name] = d
		d.relation = &catalog.Relation{
			ID: d.oid, Kind: statement.TableObject, Name: d.name, Columns: d.columns,
			Lifetime: catalog.Discovered, Server: catalog.SystemServer,
		}
	}
	return all, byName
})

func parseDefinitions(schema, text string) (all []*definition) {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if line[0] != ' ' {
			oid, _ := strconv.Atoi(words[1])
			all = append(all, &definition{
				name: statement.Name{Schema: schema, Name: words[0]}, oid: uint32(oid), isView: words[2] == "view", places: map[string]int{},
			})
			continue
		}
		d := all[len(all)-1]
		for _, word := range words {
			word, notNull := strings.CutSuffix(word, "!")
			name, typeName, _ := strings.Cut(word, ":")
			t, _ := types.ByName(typeName)
			d.places[name] = len(d.columns)
			d.columns = append(d.columns, statement.ColumnDefinition{Name: name, Type: t, NotNull: notNull})
		}
	}
	return all
}

func find(name statement.Name) *definition {
	_, byName := definitions()
	return byName[name]
}

// classOID is the OID of a relation in pg_catalog.
func classOID(name string) uint32 {
	return find(statement.Name{Schema: catalog.SystemSchema, Name: name}).oid
}

// sourceOf says where a relation's rows come from. It is nil for the kinds of object of which pail has none.
func sourceOf(name string) source {
	for _, family := range [...]func(string) source{ofRelations, ofIndexes, ofConstraints, ofTypes, ofRoutines, ofServer, ofRoles, ofGrants, ofInformation} {
		if s := family(name); s != nil {
			return s
		}
	}
	return nil
}
