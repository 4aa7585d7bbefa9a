package files

import (
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/warnings"
)

// leniency says which failures make a statement skip a file.
type leniency struct {
	corrupt, missing bool
	warnings         *warnings.Sender
}

// skipsFile reports whether the settings say to ignore err, and if so warns of it.
func (l leniency) skipsFile(path string, err error) bool {
	const dataException = "22"
	e := sqlerr.From(err)
	damaged := e.Code == sqlerr.DataCorrupted || strings.HasPrefix(string(e.Code), dataException)
	if l.corrupt && damaged || l.missing && e.Code == sqlerr.UndefinedFile {
		l.warnings.SkippedFile(path, e)
		return true
	}
	return false
}

// lenientReader ends a file at its first failure. It decodes each batch whole
// before it announces it, so that no row is half read.
type lenientReader struct {
	*reader
	leniency leniency
	vectors  []*vector.Vector
	gaveUp   bool
}

// Next implements table.Reader.
func (r *lenientReader) Next() (int, error) {
	if r.gaveUp {
		return 0, nil
	}
	n, err := r.nextBatch(r.vectors)
	if r.gaveUp = err != nil && r.leniency.skipsFile(r.file.stored.Path, err); r.gaveUp {
		return 0, nil
	}
	return n, err
}

// Column implements table.Reader.
func (r *lenientReader) Column(column int, _ vector.Selection) (*vector.Vector, error) {
	return r.vectors[column], nil
}

// Lists implements table.ListReader. The batch has been decoded before anything could ask for them.
func (r *lenientReader) Lists(column int, rows vector.Selection) (*vector.Vector, error) {
	return r.Column(column, rows)
}
