package spill

import (
	"os"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
)

func TestAFileCountsItsBytesAndHasNoName(t *testing.T) {
	var counted int64
	folder := Folder{Path: t.TempDir(), Count: func(bytes int64) { counted += bytes }}
	file := folder.NewFile()
	defer file.Close()
	_, err := file.write([]byte("abc"))
	if entries, _ := os.ReadDir(folder.Path); err != nil || counted != 3 || len(entries) > 0 {
		t.Errorf("got %v, %d bytes and the entries %v", err, counted, entries)
	}
}

func TestAFullDiskIs53100(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("there is no /dev/full")
	}
	file := &File{disk: full}
	defer file.Close()
	if _, err := file.write([]byte("abc")); !sqlerr.Is(err, sqlerr.DiskFull) {
		t.Errorf("got %v", err)
	}
}
