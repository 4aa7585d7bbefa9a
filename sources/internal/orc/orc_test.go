package orc

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/format/formattest"
	"github.com/pail/pail/sources/internal/orc/meta"
)

// shared lets each file meet the buffers of the one before.
var shared = &Format{}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// sample returns a file that testdata/write.py wrote.
func sample(tb testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name+".orc"))
	must(tb, err)
	return data
}

func describe(t *testing.T, data []byte) format.File {
	f, err := formattest.Describe(t.Context(), shared, data)
	must(t, err)
	return f
}

func read(t *testing.T, data []byte, filter table.Predicate) ([]string, error) {
	f, err := formattest.Describe(t.Context(), shared, data)
	if err != nil {
		return nil, err
	}
	return formattest.Rows(t.Context(), f, filter, 5000)
}

func wantTable(t *testing.T, data []byte, header string, want ...string) {
	t.Helper()
	if got := formattest.Header(describe(t, data)); got != header {
		t.Errorf("got the columns %s, want %s", got, header)
	}
	rows, err := read(t, data, nil)
	if must(t, err); !slices.Equal(rows, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(rows, "\n"), strings.Join(want, "\n"))
	}
}

func TestUnionsMapsAndInstants(t *testing.T) {
	wantTable(t, sample(t, "shapes"), "choice:jsonb|by_list:jsonb|by_number:jsonb|at:timestamp with time zone",
		`1|[{"key": [1], "value": "x"}]|{"1": 0.5}|1969-12-31 23:59:58.499999+00`,
		`"b"|[]|{}|1970-01-01 00:00:00+00`,
		`3|NULL|NULL|NULL`,
		`"d"|[{"key": [], "value": null}]|{"-2": null}|1970-01-01 00:00:00.000001+00`)
}

// Spark wrote these in Los Angeles, in the Julian calendar.
func TestClocksAreTheWriters(t *testing.T) {
	var want []string
	for _, at := range []string{
		"0001-01-01 00:00:00", "1582-10-04 23:59:59.999999", "1880-06-01 12:00:00.25",
		"1969-12-31 15:59:58.001", "2024-07-15 12:00:00", "2100-01-15 12:00:00",
	} {
		want = append(want, fmt.Sprintf("%s|%s|%[2]s|1 year 2 mons|26:00:00.5", at[:len("2000-01-01")], at))
	}
	const clock = "timestamp without time zone"
	wantTable(t, sample(t, "times"), "day:date|clock:"+clock+"|plain:"+clock+"|months:interval|hours:interval", want...)

	summaries, first := describe(t, sample(t, "times")).Blocks()[0].Columns, datetime.Date(1, 1, 1)
	if day, clock := summaries[0], summaries[1]; day.Min.Int != first || !clock.Bounded || clock.Min.Int > datetime.Midnight(first) {
		t.Errorf("the bounds %+v and %+v were not rebased", day, clock)
	}
	if plain := summaries[2]; !plain.Bounded || plain.Min.Int != datetime.Midnight(first) {
		t.Errorf("the timestamps that Spark stores as integers have the bounds %+v", plain)
	}
}

// groupsRow is a row of the sample "groups".
func groupsRow(id int) []string {
	unlessMultiple := func(of int, value any) string {
		if id%of == 0 {
			return "NULL"
		}
		return fmt.Sprint(value)
	}
	ratio, items := float64(id/100), slices.Repeat([]string{fmt.Sprintf(`{"n": %d}`, id%10)}, id%3)
	if id == 1000 {
		ratio = math.NaN()
	}
	return []string{
		fmt.Sprint(id), fmt.Sprint(id / 500 * 7 % 10 * 100), unlessMultiple(7, fmt.Sprint("w", id/500*3%10)),
		unlessMultiple(5, fmt.Sprint("row ", id)), fmt.Sprintf("%.2f", float64(id%200)/4), unlessMultiple(3, "tf"[id%2:id%2+1]),
		fmt.Sprint(ratio), unlessMultiple(4, "["+strings.Join(items, ", ")+"]"),
	}
}

// ledger is an account that shows what was read, and what was not given back.
type ledger struct{ held, fetched int64 }

func (l *ledger) Reserve(bytes int64) error { l.held += bytes; return nil }
func (l *ledger) Release(bytes int64)       { l.held -= bytes }
func (l *ledger) Fetched(bytes int64)       { l.fetched += bytes }

// Each column is asked for in some batches only, and for some of their rows, so that it skips, picks and seeks.
func TestAnySelectionOfAnySpan(t *testing.T) {
	f := describe(t, sample(t, "groups"))
	for seed := range uint64(200) {
		random, account := rand.New(rand.NewPCG(seed, 0)), &ledger{}
		block := random.IntN(len(f.Blocks()))
		span := format.Span{Block: block, From: random.Int64N(1400), To: f.Blocks()[block].Rows}
		r, err := f.Open(t.Context(), span, format.ReadOptions{ReadOptions: table.ReadOptions{BatchRows: 8 << random.IntN(9), Account: account}})
		must(t, err)
		for n, _ := r.Next(); n > 0; n, _ = r.Next() {
			first := block*int(f.Blocks()[0].Rows) + int(format.FirstRow(r))
			for column, c := range f.Columns() {
				if random.IntN(int(seed%40)+1) > 0 {
					continue
				}
				var rows vector.Selection
				for gap, row := 1<<random.IntN(8), random.IntN(n+1); row < n; row += 1 + random.IntN(gap) {
					rows = append(rows, uint32(row))
				}
				v, err := r.Column(column, rows)
				must(t, err)
				for _, i := range rows {
					got := "NULL"
					if !v.IsNull(i) {
						got = codec.Format(c.Type, v.Value(i), codec.DefaultStyle())
					}
					if want := groupsRow(first + int(i))[column]; got != want {
						t.Fatalf("seed %d: row %d of %s is %s, want %s", seed, first+int(i), c.Name, got, want)
					}
				}
			}
		}
		if r.Close(); account.held != 0 {
			t.Fatalf("seed %d: %d bytes were not given back", seed, account.held)
		}
	}
}

func TestALateRowIsReachedByTheIndex(t *testing.T) {
	const word, text = 2, 3
	f, account := describe(t, sample(t, "groups")), &ledger{}
	r, err := f.Open(t.Context(), format.Span{From: 3001, To: 3002}, format.ReadOptions{ReadOptions: table.ReadOptions{BatchRows: 1, Account: account}})
	must(t, err)
	defer r.Close()
	_, _ = r.Next()
	v, err := r.Column(text, vector.All(1))
	if whole := f.Blocks()[0].Columns[text].Bytes; err != nil || v.StringAt(0) != "row 3001" || account.fetched > whole/4 {
		t.Errorf("read %d of %d bytes: %v", account.fetched, whole, err)
	}
	if v, err = r.Column(word, vector.All(1)); err != nil || v.Dictionary == nil || f.Distinct(t.Context(), 0, word) != 7 {
		t.Errorf("the dictionary was not kept: %v", err)
	}
}

func TestRowGroupsArePruned(t *testing.T) {
	const id, scattered, word, ratio = 0, 1, 2, 6
	is := func(column int, v types.Value) table.Predicate {
		return table.Compare{Column: column, Op: types.Equal, Value: v}
	}
	// The groups begin at the rows 0, 1000, 2000 and 3000, and in the second stripe at 3072 and 4072.
	for _, c := range []struct {
		filter     table.Predicate
		first, len int
	}{
		{is(id, types.Value{Int: 2500}), 2000, 1000},
		{table.Or{is(id, types.Value{Int: 3050}), is(id, types.Value{Int: 4499})}, 3000, 72 + 428},
		{is(scattered, types.Value{Int: 400}), 1000, 1000},
		{table.In{Column: scattered, Values: []types.Value{{Int: 450}, {Int: 500}}}, 2000, 1000},
		{is(word, types.Value{String: "w3"}), 0, 1000},
		{table.And{is(word, types.Value{String: "w3"}), is(id, types.Value{Int: 2500})}, 0, 0},
		{table.IsNull{Column: id}, 0, 0},
		{table.Compare{Column: ratio, Op: types.Greater, Value: types.Value{Float: 99}}, 1000, 1000},
	} {
		rows, err := read(t, sample(t, "groups"), c.filter)
		if must(t, err); len(rows) != c.len || c.len > 0 && rows[0] != strings.Join(groupsRow(c.first), "|") {
			t.Errorf("%+v left %d rows, from %q on", c.filter, len(rows), rows[:min(len(rows), 1)])
		}
	}
	if blocks := describe(t, sample(t, "groups")).Blocks(); blocks[0].Columns[ratio].Bounded || !blocks[1].Columns[ratio].Bounded {
		t.Error("only the stripe without a NaN has bounds that can be trusted")
	}
}

func TestAStripeIsLeftOnceItsDictionaryLacksAString(t *testing.T) {
	f := describe(t, sample(t, "groups"))
	f.(*file).writer.soundBlooms = false
	// Statistics leave two groups of the first stripe, which has w3, and one of the second, which does not.
	const word, oneBatch = 2, 5
	rows, err := formattest.Rows(t.Context(), f, table.Compare{Column: word, Op: types.Equal, Value: types.Value{String: "w3"}}, math.MaxInt)
	if must(t, err); len(rows) != 2000+oneBatch {
		t.Errorf("%d rows were left", len(rows))
	}
}

func TestWritersAreTrustedByTheirVersions(t *testing.T) {
	price := node{kind: meta.Decimal, typ: types.NumericOf(9, 2)}
	for _, c := range []struct {
		library meta.Writer
		version int64
		n       node
		sound   bool
	}{
		{meta.Java, 0, node{kind: meta.Long}, false}, {meta.Java, 1, node{kind: meta.String}, true},
		{meta.Java, 5, node{kind: meta.Timestamp}, false}, {meta.Java, 6, node{kind: meta.Timestamp}, true},
		{meta.Java, 6, price, false}, {meta.Java, 7, price, true}, {meta.CPP, 6, price, true},
	} {
		if w := (writer{library: c.library, version: c.version}); w.boundsAreSound(&c.n) != c.sound {
			t.Errorf("%+v: the opposite holds", c)
		}
	}
	for release, sound := range map[string]bool{"": false, "1.6.11": false, "1.7.0-SNAPSHOT": false, "1.7.1": true, "1.10.0": true} {
		if writerOf(&meta.Postscript{}, &meta.Footer{Writer: meta.CPP, SoftwareVersion: release}).soundBlooms != sound {
			t.Errorf("the Bloom filters of C++ %q: the opposite holds", release)
		}
	}
	byIceberg := meta.Footer{Calendar: meta.JulianGregorian, Types: []meta.Type{{Attributes: map[string]string{"iceberg.id": "1"}}}}
	if writerOf(&meta.Postscript{}, &byIceberg).julian || !writerOf(&meta.Postscript{}, &meta.Footer{}).julian {
		t.Error("Iceberg's days are Gregorian, and old Hive's Julian")
	}
}

// message encodes pairs of a field's number and its value, which is an int or a string.
func message(fields ...any) string {
	var out []byte
	for pair := range slices.Chunk(fields, 2) {
		switch id := protowire.Number(pair[0].(int)); value := pair[1].(type) {
		case int:
			out = binary.AppendUvarint(protowire.AppendTag(out, id, protowire.VarintType), uint64(value))
		case string:
			out = protowire.AppendString(protowire.AppendTag(out, id, protowire.BytesType), value)
		}
	}
	return string(out)
}

// handmade is a file without compression, of one stripe, whose rows are not structs.
type handmade struct {
	types []string
	rows  int
	// streams are those of the first column.
	streams  map[meta.StreamKind]string
	encoding string
	// These are added to the messages of their names.
	stripeFooter, footer, postscript string
}

func (h handmade) bytes() []byte {
	var data, described, schema string
	for kind := range meta.RowIndex {
		data, described = data+h.streams[kind], described+message(1, message(1, int(kind), 3, len(h.streams[kind])))
	}
	for _, t := range h.types {
		schema, described = schema+message(4, t), described+message(2, h.encoding)
	}
	described += h.stripeFooter
	footer := message(3, message(1, len(magic), 3, len(data), 4, len(described), 5, h.rows)) + schema + h.footer
	postscript := message(1, len(footer)) + h.postscript + message(8000, magic)
	return append([]byte(magic+data+described+footer+postscript), byte(len(postscript)))
}

func of(kind meta.Kind, more ...any) []string {
	return []string{message(append([]any{1, int(kind)}, more...)...)}
}

func TestWhatOnlyHiveWrites(t *testing.T) {
	padded := handmade{types: of(meta.Char), rows: 2, streams: map[meta.StreamKind]string{meta.Data: " a    ", meta.Length: "\xfe\x03\x03"}}
	wantTable(t, padded.bytes(), "value:text", " a", "")
	// 15 at the scales 1 and -2.
	undeclared := handmade{types: of(meta.Decimal), rows: 2, streams: map[meta.StreamKind]string{meta.Data: "\x1e\x1e", meta.Secondary: "\xfe\x02\x03"}}
	wantTable(t, undeclared.bytes(), "value:numeric", "1.5", "1500")
}

func TestBadFilesAreNamed(t *testing.T) {
	type streams = map[meta.StreamKind]string
	const huge = "\xff\xff\xff\xff\xff\x07" // one literal, of 2^31 - 1
	var deep []string
	for id := range maxDepth + 1 {
		deep = append(deep, of(meta.List, 2, id+1)...)
	}
	for name, c := range map[string]struct {
		code sqlerr.Code
		handmade
	}{
		"too few values":    {sqlerr.DataCorrupted, handmade{types: of(meta.Long), rows: 4, streams: streams{meta.Data: "\x00\x00\x00"}}},
		"a long smallint":   {sqlerr.DataCorrupted, handmade{types: of(meta.Short), rows: 1, streams: streams{meta.Data: huge}}},
		"a long string":     {sqlerr.DataCorrupted, handmade{types: of(meta.String), rows: 1, streams: streams{meta.Length: huge}}},
		"a huge dictionary": {sqlerr.DataCorrupted, handmade{types: of(meta.String), rows: 1, encoding: message(1, 1, 2, 1<<40)}},
		"a code beyond": {sqlerr.DataCorrupted, handmade{types: of(meta.String), rows: 1, encoding: message(1, 1, 2, 1),
			streams: streams{meta.Data: "\xff\x01", meta.Length: "\xff\x01", meta.DictionaryData: "a"}}},
		"a huge scale": {sqlerr.DataCorrupted, handmade{types: of(meta.Decimal, 5, 9), rows: 1, streams: streams{meta.Data: "\x02", meta.Secondary: huge}}},
		"a wrong tag":  {sqlerr.DataCorrupted, handmade{types: append(of(meta.Union, 2, 1), ""), rows: 1, streams: streams{meta.Data: "\xff\x01"}}},
		"a cycle":      {sqlerr.DataCorrupted, handmade{types: of(meta.List, 2, 0), rows: 1}},
		"other rows":   {sqlerr.DataCorrupted, handmade{types: of(meta.Struct), rows: 1 << 50, footer: message(6, 1)}},
		"a far stream": {sqlerr.DataCorrupted, handmade{types: of(meta.Long), rows: 1, stripeFooter: message(1, message(1, 1, 3, 1<<40))}},
		"a far footer": {sqlerr.DataCorrupted, handmade{types: of(meta.Long), postscript: message(1, 1<<40)}},
		"a long list":  {sqlerr.ProgramLimitExceeded, handmade{types: append(of(meta.List, 2, 1), ""), rows: 1, streams: streams{meta.Length: huge}}},
		"deep nesting": {sqlerr.ProgramLimitExceeded, handmade{types: deep}},
		"many columns": {sqlerr.ProgramLimitExceeded, handmade{footer: strings.Repeat(message(4, ""), 1<<17+1)}},
		"encryption":   {sqlerr.FeatureNotSupported, handmade{types: of(meta.Long), footer: message(10, message(3, ""))}},
		"a new codec":  {sqlerr.FeatureNotSupported, handmade{types: of(meta.Long), postscript: message(2, 99)}},
		"a new type":   {sqlerr.FeatureNotSupported, handmade{types: of(99)}},
		"a new zone":   {sqlerr.FeatureNotSupported, handmade{types: of(meta.Timestamp), rows: 1, stripeFooter: message(3, "Mars/Olympus")}},
		"null rows":    {sqlerr.FeatureNotSupported, handmade{types: of(meta.Struct), rows: 2, streams: streams{meta.Present: "\xff\x80"}}},
	} {
		wantFailure(t, name, c.bytes(), c.code)
	}
	wantFailure(t, "Hive ACID", sample(t, "acid"), sqlerr.FeatureNotSupported)
	wantFailure(t, "half a character in each string", sample(t, "not_utf8"), sqlerr.CharacterNotInRepertoire)
	for whole, size := sample(t, "times"), 0; size < len(whole); size++ {
		wantFailure(t, fmt.Sprint("cut to ", size), whole[:size], sqlerr.DataCorrupted)
	}
}

func wantFailure(t *testing.T, name string, data []byte, code sqlerr.Code) {
	t.Helper()
	if _, err := read(t, data, nil); !sqlerr.Is(err, code) || !strings.Contains(err.Error(), formattest.Path) {
		t.Errorf("%s: got %v, want %s", name, err, code)
	}
}

func TestTextIsNotTakenForORC(t *testing.T) {
	if hasMagic([]byte("ORCID\x01name\r\n1\tAnn\n")) || !hasMagic(sample(t, "times")) {
		t.Error("the content was misjudged")
	}
}

// readAnyBytes requires rows, or an error that names the file.
func readAnyBytes(t *testing.T, data []byte) {
	f, err := formattest.Describe(t.Context(), shared, data)
	if err == nil && len(f.Columns()) > 0 && len(f.Blocks()) > 0 {
		filter := table.Or{table.IsNull{}, table.Compare{Column: min(len(f.Columns())-1, 1), Op: types.Equal, Value: types.Value{Int: 500}}}
		_, _ = formattest.Rows(t.Context(), f, filter, 20)
		_, err = formattest.Rows(t.Context(), f, nil, 20)
	}
	if err != nil && (sqlerr.Is(err, sqlerr.InternalError) || !strings.Contains(err.Error(), formattest.Path)) {
		t.Fatal(err)
	}
}

func TestDamagedBytesNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"groups", "shapes", "times"} {
		for whole, i := sample(t, name), 0; i < 400; i++ {
			damaged := slices.Clone(whole)
			damaged[random.IntN(len(damaged))] = byte(random.Int())
			readAnyBytes(t, damaged)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"groups", "shapes", "times"} {
		f.Add(sample(f, name))
	}
	// These have no compression, so a change reaches the runs and the footers.
	const runs = "\x00\x01\x02\xfe\x01\x03\x0a\x27\x10\xc6\x09\x02\x02\x22\x42\x42\x46"
	streams := map[meta.StreamKind]string{meta.Present: "\xff\xb0", meta.Data: runs, meta.Length: runs, meta.DictionaryData: "abcdefghi", meta.Secondary: runs}
	for kind := range meta.Geometry {
		bounds := message(1, 2, 2, 4, 3, 2, 4, 4)
		h := handmade{
			types: of(kind), rows: 4, streams: streams, encoding: message(1, int(kind%2*2)), postscript: message(6, 9),
			stripeFooter: message(3, "PST"), footer: message(7, message(1, 3, 2, bounds, 7, bounds, 9, bounds, 6, message(1, "1", 2, "2.5"))),
		}
		switch kind {
		case meta.Varchar:
			h.encoding = message(1, 1, 2, 3)
		case meta.List, meta.Union:
			h.types = append(of(kind, 2, 1), of(meta.Struct)...)
		}
		f.Add(h.bytes())
	}
	f.Fuzz(readAnyBytes)
}
