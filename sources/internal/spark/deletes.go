package spark

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// maxBroadcastDeletes is the most deleted rows that every task is given. For more, Spark chooses how to join.
const maxBroadcastDeletes = 1 << 20

// pruning spells the rows of some data files that are not deleted. The files' rows are r, and each kind of
// delete is a table that they are joined to. A row that meets none survives.
type pruning struct {
	*relation
	files []table.ExportedFile
	// rows has the wanted columns, and then those that the joins need.
	rows fileSet
	// joins are the clauses, and survives what is true of a row that meets no delete in them.
	joins, survives []remote.SQL
	// partitions numbers them from 1, so that 0 stands for all.
	partitions map[string]int64
}

// selectSurvivors gives the SELECT of some files' rows, less the deleted ones.
//
// Spark applies a query's filters as early as it can, and one that fails for a deleted row would fail the query. So each
// column is made to depend on the joins, which no filter can then pass. Only the request's own, which cannot fail, goes before them.
func (r *relation) selectSurvivors(files []table.ExportedFile, request table.Request) (remote.SQL, error) {
	p := &pruning{relation: r, files: files, rows: fileSet{columns: slices.Clip(r.columns)}, partitions: map[string]int64{"": 0}}
	for _, f := range files {
		f.Origins = slices.Clip(f.Origins)
		p.rows.files = append(p.rows.files, f.StoredFile)
	}
	groups := deleteFilesOf(files)
	err := cmp.Or(p.joinVectors(), p.joinPositions(groups[""]))
	delete(groups, "")
	for _, keys := range slices.Sorted(maps.Keys(groups)) {
		err = cmp.Or(err, p.joinKeys(groups[keys]))
	}
	if err != nil {
		return nil, err
	}
	rows, err := r.selectFiles(p.rows)
	if err != nil {
		return nil, err
	}
	survives := remote.Join(p.survives, " AND ")
	list := selectList(len(r.columns), func(i int) remote.SQL { return fill("if($1, r."+columnName(i)+", NULL)", survives) })
	filter := spellPredicate(request.Filter, func(field int) (remote.Term, bool) {
		i := slices.Index(request.Columns, field)
		if i < 0 {
			return remote.Term{}, false
		}
		return remote.Term{SQL: remote.Text("r." + columnName(i)), Type: r.columns[i].term}, true
	})
	return fill("SELECT $1 FROM ($2) AS r$3 WHERE $4 AND $5", list, rows, slices.Concat(p.joins...), filter, survives), nil
}

// deleteFilesOf groups the files of deletes by their keys. Those of positions have none.
func deleteFilesOf(files []table.ExportedFile) map[string][]*table.DeleteFile {
	groups, seen := map[string][]*table.DeleteFile{}, map[*table.DeleteFile]bool{}
	for _, f := range files {
		for _, d := range f.Deletes.Files {
			if seen[d] {
				continue
			}
			var keys string
			for _, k := range d.Keys {
				keys += fmt.Sprint(k.ID, " ")
			}
			groups[keys], seen[d] = append(groups[keys], d), true
		}
	}
	return groups
}

// join adds the table g of so many deletes, whose column marker is never null.
func (p *pruning) join(deletes remote.SQL, rows int64, marker string, on func(g string) remote.SQL) {
	alias := fmt.Sprint("g", len(p.joins))
	from := fill("($1) AS "+alias, deletes)
	if rows <= maxBroadcastDeletes {
		from = broadcast(deletes, alias)
	}
	p.joins = append(p.joins, fill(" LEFT JOIN $1 ON $2", from, on(alias)))
	p.survives = append(p.survives, remote.Text(alias+"."+marker+" IS NULL"))
}

// addColumn gives a set a further column, and returns its name.
func (s *fileSet) addColumn(t types.Type, origin func(file int) table.Origin) string {
	for i := range s.files {
		s.files[i].Origins = append(slices.Clip(s.files[i].Origins), origin(i))
	}
	s.columns = append(slices.Clip(s.columns), columnOf(t))
	return columnName(len(s.columns) - 1)
}

// addNumber is addColumn for a number that each file has.
func (s *fileSet) addNumber(number func(file int) int64) string {
	return s.addColumn(types.Int8, func(file int) table.Origin { return table.Origin{Constant: types.Value{Int: number(file)}} })
}

func (p *pruning) partition(name string) int64 {
	if _, known := p.partitions[name]; !known {
		p.partitions[name] = int64(len(p.partitions))
	}
	return p.partitions[name]
}

// locateRows has the data files tell the position of each row, and returns the column that has its file's place among them.
func (p *pruning) locateRows(needed func(*table.Deletes) bool) (file string, _ error) {
	if slices.ContainsFunc(p.files, func(f table.ExportedFile) bool { return needed(f.Deletes) && !tellsPositions(f.StoredFile) }) {
		return "", errors.New("it cannot tell the positions of rows in ORC files, by which some are deleted")
	}
	p.rows.positions = true
	return "r." + p.rows.addNumber(func(file int) int64 { return int64(file) }), nil
}

// scoped is some files of deletes, with columns for the partition and the sequence numbers that each applies to.
type scoped struct {
	fileSet
	partition, before string
	rows              int64
}

func (p *pruning) scope(deletes []*table.DeleteFile, columns []column) (s scoped, _ error) {
	s.columns = columns
	for _, d := range deletes {
		if err := checkOrigins(d.Origins); err != nil {
			return s, fmt.Errorf("a column that its deletes go by %w", err)
		}
		s.files, s.rows = append(s.files, d.StoredFile), s.rows+d.Rows
	}
	s.partition = s.addNumber(func(i int) int64 { return p.partition(deletes[i].Partition) })
	s.before = s.addNumber(func(i int) int64 { return deletes[i].Before })
	return s, nil
}

// joinPositions matches each delete with its data file first, so that the rows are joined by two numbers.
func (p *pruning) joinPositions(deletes []*table.DeleteFile) error {
	if deletes == nil {
		return nil
	}
	file, err := p.locateRows(func(d *table.Deletes) bool {
		return slices.ContainsFunc(d.Files, func(f *table.DeleteFile) bool { return f.Keys == nil })
	})
	if err != nil {
		return err
	}
	set, err := p.scope(deletes, []column{columnOf(types.Text), columnOf(types.Int8)})
	if err != nil {
		return err
	}
	only := set.addColumn(types.Text, func(i int) table.Origin { return table.Origin{Constant: types.Value{String: deletes[i].Name}} })
	positions, err := p.selectFiles(set.fileSet)
	if err != nil {
		return err
	}
	partitions := make([]int64, len(p.files))
	for i, f := range p.files {
		partitions[i] = p.partition(f.Deletes.Partition)
	}
	targets, err := p.selectLookup(lookup{len(p.files), []lookupColumn{
		{"file", types.Int8, func(i int) types.Value { return types.Value{Int: int64(i)} }},
		{"name", types.Text, func(i int) types.Value { return types.Value{String: p.files[i].Deletes.Name} }},
		{"part", types.Int8, func(i int) types.Value { return types.Value{Int: partitions[i]} }},
		{"seq", types.Int8, func(i int) types.Value { return types.Value{Int: p.files[i].Deletes.Sequence} }},
	}})
	applies := fmt.Sprintf("t.seq < p.%s AND p.%s IN (0, t.part) AND p.%s IN ('', t.name)", set.before, set.partition, only)
	malformed := raise(sqlerr.DataCorrupted, "a delete lacks its file or its position")
	p.join(
		fill("SELECT t.file, p.f1 AS pos FROM ($1) AS p JOIN $2 ON if(p.f0 IS NULL OR p.f1 IS NULL, "+malformed+", p.f0) = t.name AND "+applies,
			positions, broadcast(targets, "t")),
		set.rows, "file", func(g string) remote.SQL {
			return remote.Text(fmt.Sprintf("%s = %s.file AND r.pos = %[2]s.pos", file, g))
		})
	return err
}

// joinKeys keeps only the last delete of each key, so that a key that is often replaced does not multiply its rows.
func (p *pruning) joinKeys(deletes []*table.DeleteFile) error {
	var columns []column
	var own []remote.SQL
	for _, k := range deletes[0].Keys {
		if kindOf(k.Type) == "" || kindOf(k.Type) == intervalKind || k.Type == types.Numeric {
			return fmt.Errorf("its deletes go by a column of type %s", k.Type)
		}
		origins := make([]table.Origin, len(p.files))
		for i, f := range p.files {
			var has bool
			if origins[i], has = f.Deletes.Keys[k]; !has { // and so none of these deletes applies to it
				origins[i].Constant = types.Null
			}
		}
		if err := checkOrigins(origins); err != nil {
			return fmt.Errorf("a column that its deletes go by %w", err)
		}
		name := p.rows.addColumn(k.Type, func(i int) table.Origin { return origins[i] })
		columns, own = append(columns, columnOf(k.Type)), append(own, key(remote.Term{SQL: remote.Text("r." + name), Type: k.Type}))
	}
	set, err := p.scope(deletes, columns)
	if err != nil {
		return err
	}
	rows, err := p.selectFiles(set.fileSet)
	keys := selectList(len(columns), func(i int) remote.SQL {
		return key(remote.Term{SQL: remote.Text("k." + columnName(i)), Type: columns[i].term})
	})
	partition := p.rows.addNumber(func(i int) int64 { return p.partition(p.files[i].Deletes.Partition) })
	sequence := p.rows.addNumber(func(i int) int64 { return p.files[i].Deletes.Sequence })
	p.join(
		fill(fmt.Sprintf("SELECT $1, k.%s AS part, max(k.%s) AS seq FROM ($2) AS k GROUP BY ALL", set.partition, set.before), keys, rows),
		set.rows, "seq", func(g string) remote.SQL {
			on := remote.Text(fmt.Sprintf("r.%s < %s.seq AND %[2]s.part IN (0, r.%s)", sequence, g, partition))
			for i, k := range own {
				on = fill("$1 AND $2 <=> "+g+"."+columnName(i), on, k)
			}
			return on
		})
	return err
}
