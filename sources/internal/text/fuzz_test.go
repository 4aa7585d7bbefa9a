package text_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/format/formattest"
	"github.com/pail/pail/sources/internal/text"
	"github.com/pail/pail/sources/internal/text/csv"
	"github.com/pail/pail/sources/internal/text/json"
	"github.com/pail/pail/sources/internal/text/xml"
)

// fuzz demands that a failure names the file, and that the rows do not depend on where blocks and windows end.
func fuzz(f *testing.F, syntax text.Syntax, seeds []sample) {
	for i, s := range seeds {
		if len(s.content) < 500 {
			f.Add(s.content, uint8(i), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, content string, mode, size uint8) {
		whole := text.NewFormat(syntax, text.Options{Mode: text.Mode(mode % 4)}, nil)
		want, wantErr := read(t, whole, content)
		if wantErr != nil && (sqlerr.Is(wantErr, sqlerr.InternalError) || !strings.Contains(wantErr.Error(), formattest.Path)) {
			t.Fatal(wantErr)
		}
		pieces := *whole
		pieces.Shrink(int64(size%32)+1, int64(size/8)+1)
		if got, err := read(t, &pieces, content); (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Fatalf("whole: %q, %v\nin pieces: %q, %v", want, wantErr, got, err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzz(f, csv.Sniff, slices.Concat(savedCSV(), oddCSV(), linesThatAreNoRows()))
}
func FuzzJSON(f *testing.F) { fuzz(f, json.Sniff, jsonSamples()) }

func FuzzXML(f *testing.F) {
	f.Add("<!\u07e7>\xff", uint8(15), uint8(36)) // a bad byte between records is no damage
	fuzz(f, xml.Sniff, xmlSamples())
}

// FuzzHiveText demands that no file gives an internal error, and that the rows do not depend on the size of the pieces.
func FuzzHiveText(f *testing.F) {
	tables := []string{
		"n:int,s:string",
		"b:boolean,d:decimal(5,2),f:double,day:date,at:timestamp,c:char(3),raw:binary",
		"a:array<int>,m:map<string,array<date>>,s:struct<a:int,b:array<string>>,u:uniontype<int,string>",
	}
	dialects := [][]string{
		nil,
		{"delimiter", ",", "collection_delimiter", ":", "map_key_delimiter", "=", "escape", `\`},
		{"header_lines", "1", "footer_lines", "2", "null", ""},
		{"encoding", "latin1"},
	}
	for _, content := range []string{
		"1\x01a\r\n2\x01\\N\n\n3\x01\xe9\rlast",
		"true\x011.255\x01-1e3\x012026-02-01\x012026-02-01 10:00:00.5\x01abcd\x01YQ==\n",
		"1\x02x\x01k\x032026-02-01\x04\\N\x011\x02a\x03b\x011\x02x\n",
		"1:2,a\\,b=2026-02-01,1:x\\n,0:5\n\\",
	} {
		for i := range len(tables) * len(dialects) {
			f.Add(content, uint8(i), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, content string, choice, size uint8) {
		columns, options := tables[int(choice)%len(tables)], dialects[int(choice)%len(dialects)]
		want := readHive(t, columns, content, 1<<20, options...)
		if want == string(sqlerr.InternalError) {
			t.Fatal("internal error")
		}
		if got := readHive(t, columns, content, int64(size%32)+1, options...); got != want {
			t.Fatalf("whole: %q\nin pieces: %q", want, got)
		}
	})
}
