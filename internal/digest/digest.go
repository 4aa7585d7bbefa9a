// Package digest fingerprints values by their structure, so that a field added to a type can never be left out of a key.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"reflect"
)

// Sum is the first half of a SHA-256. The same values give the same Sum in every process.
type Sum [16]byte

// Writer collects the values of one Sum. The zero value is ready.
type Writer struct {
	// Special, if set, is shown each pointer, interface and struct. If it returns true it has written the value itself.
	Special func(reflect.Value) bool

	bytes []byte
	// places numbers the pointers that were followed, so that a cycle ends.
	places map[pointer]int
	opaque bool
}

type pointer struct {
	to      reflect.Type
	address uintptr
}

// Of returns the Sum of a value that holds no map, channel or function.
func Of[T any](value T) Sum {
	var w Writer
	Write(&w, value)
	sum, ok := w.Sum()
	if !ok {
		panic("digest: " + reflect.TypeFor[T]().String() + " holds a map, a channel or a function")
	}
	return sum
}

// Write adds a value, with all that it points to.
func Write[T any](w *Writer, value T) { w.Value(reflect.ValueOf(&value).Elem()) }

// Refuse notes that what was written does not tell the value from all others.
func (w *Writer) Refuse() { w.opaque = true }

// Sum is false if the writer has met a map, a channel or a function, or was told to Refuse.
func (w *Writer) Sum() (Sum, bool) {
	whole := sha256.Sum256(w.bytes)
	return Sum(whole[:len(Sum{})]), !w.opaque
}

// Int adds a number.
func (w *Writer) Int(n int) { w.bytes = binary.AppendVarint(w.bytes, int64(n)) }

// String adds a text.
func (w *Writer) String(s string) {
	w.Int(len(s))
	w.bytes = append(w.bytes, s...)
}

// Value is Write for a value of any type.
func (w *Writer) Value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		if w.bytes = append(w.bytes, 0); v.Bool() {
			w.bytes[len(w.bytes)-1] = 1
		}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		w.bytes = binary.AppendVarint(w.bytes, v.Int())
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		w.bytes = binary.AppendUvarint(w.bytes, v.Uint())
	case reflect.Float32, reflect.Float64:
		w.bytes = binary.AppendUvarint(w.bytes, math.Float64bits(v.Float()))
	case reflect.String:
		w.String(v.String())
	case reflect.Slice, reflect.Array:
		w.Int(v.Len())
		for i := range v.Len() {
			w.Value(v.Index(i))
		}
	case reflect.Struct:
		if !w.isSpecial(v) {
			for i := range v.NumField() {
				w.Value(v.Field(i))
			}
		}
	default:
		w.reference(v)
	}
}

func (w *Writer) isSpecial(v reflect.Value) bool { return w.Special != nil && w.Special(v) }

func (w *Writer) reference(v reflect.Value) {
	const isNil, isSet = 0, 1
	if v.IsZero() {
		w.Int(isNil)
		return
	}
	w.Int(isSet)
	switch kind := v.Kind(); {
	case kind != reflect.Pointer && kind != reflect.Interface:
		w.Refuse()
	case w.isSpecial(v):
	case kind == reflect.Interface:
		w.String(v.Elem().Type().String())
		w.Value(v.Elem())
	case w.IsNew(v):
		w.Value(v.Elem())
	}
}

// IsNew writes a pointer's number, in the order in which pointers were first met, and reports whether this is its first time.
func (w *Writer) IsNew(p reflect.Value) bool {
	key := pointer{p.Type(), p.Pointer()}
	place, known := w.places[key]
	if !known {
		if w.places == nil {
			w.places = map[pointer]int{}
		}
		place = len(w.places)
		w.places[key] = place
	}
	w.Int(place)
	return !known
}
