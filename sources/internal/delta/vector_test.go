package delta

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/sqlerr"
)

func serialize(positions ...uint64) []byte {
	b := roaring64.BitmapOf(positions...)
	b.RunOptimize()
	body, _ := b.ToBytes()
	return append(binary.LittleEndian.AppendUint32(nil, 1681511377), body...)
}

func frame(data []byte) string {
	framed := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
	return string(binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(data)))
}

func encodeZ85(data []byte) string {
	var digits []byte
	for padded := append([]byte(string(data)), 0, 0, 0); len(padded) >= 4; padded = padded[4:] {
		for place := uint32(85 * 85 * 85 * 85); place > 0; place /= 85 {
			digits = append(digits, z85Digits[binary.BigEndian.Uint32(padded)/place%85])
		}
	}
	return string(digits)
}

func describeVector(storage, text string, bytes, rows int64) string {
	return fmt.Sprintf(`"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"sizeInBytes":%d,"cardinality":%d}`, storage, text, bytes, rows)
}

func inline(positions ...uint64) string {
	data := serialize(positions...)
	return describeVector(inLog, encodeZ85(data), int64(len(data)), int64(len(positions)))
}

func at(offset int, vector string) string {
	return strings.Replace(vector, "{", fmt.Sprintf(`{"offset":%d,`, offset), 1)
}

func TestVectorsWhereverTheyAre(t *testing.T) {
	const name = "deletion_vector_30313233-3435-3637-3839-616263646566.bin"
	id, first, second := encodeZ85([]byte("0123456789abcdef")), frame(serialize(1)), serialize(0, 4, 5, 6, 7, 9)
	size := int64(len(second))
	for _, vector := range []string{
		inline(0, 4, 5, 6, 7, 9),
		at(1+len(first), describeVector(inFileByUUID, id, size, 6)),
		at(1, describeVector(inFileByUUID, "a b"+id, size, 6)),
		describeVector(inNamedFile, "file:"+root+"/a%20b/"+name, size, 6),
	} {
		x := newFixture(t)
		x.numbers("a", 0, 9)
		x.put(name, "\x01"+first+frame(second))
		x.put("a b/"+name, "\x01"+frame(second))
		x.commit(0, create, add("a", vector))
		x.wantRows("1 2 3 8")
		files, err := x.choose(nil)
		must(t, err)
		if _, rows, err := files.Measure(t.Context(), 0); rows != 4 {
			t.Errorf("measured %d rows, %v", rows, err)
		}
	}
}

func TestDamagedVectorNamesItsFile(t *testing.T) {
	good, log := serialize(1, 2), logName(0, "json")
	size, unsorted := int64(len(good)), append([]byte(string(good[:len(good)-4])), 2, 0, 1, 0)
	huge := append([]byte(string(good[:4])), 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, 0)
	stored := describeVector(inNamedFile, root+"/v.bin", size, 2)
	for _, c := range []struct{ vector, file, blamed string }{
		{stored, frame(good)[:size], "v.bin"},
		{stored, frame(good)[:size+4] + "crc!", "v.bin"},
		{stored, frame(unsorted), "v.bin"},
		{stored, frame(append([]byte("magi"), good[4:]...)), "v.bin"},
		{at(1<<62, stored), frame(good), "v.bin"},
		{describeVector(inNamedFile, root+"/v.bin", size, 1), frame(good), "v.bin"},
		{describeVector(inNamedFile, root+"/v.bin", 1<<40, 2), frame(good), log},
		{describeVector(inFileByUUID, "short", size, 2), "", log},
		{describeVector(inLog, "~~~~~", 4, 2), "", log},
		{describeVector(inLog, encodeZ85(huge), 12, 2), "", log},
		{inline(3), "", log},
	} {
		x := newFixture(t)
		x.numbers("a", 0, 2)
		x.put("v.bin", "\x01"+c.file)
		x.commit(0, create, add("a", c.vector))
		x.wantError(sqlerr.DataCorrupted, c.blamed)
	}
}

func TestAVectorIsCountedAndGivesWayToQueries(t *testing.T) {
	x := newFixture(t)
	x.numbers("a", 0, 3)
	x.commit(0, create, add("a", inline(0, 2)))
	x.wantRows("1 3")
	if x.deletes.Used() == 0 {
		t.Error("the vector is not counted")
	}
	must(t, x.deletes.NewAccount().Reserve(x.deletes.Limit()))
	x.wantRows("1 3")
}
