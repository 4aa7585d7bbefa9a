package text

import (
	"bytes"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/format"
)

// Define completes the definition of a text format. begins tells it from a file's first character that is no blank.
func Define(d format.Definition, syntax Syntax, begins func(first byte) bool) format.Definition {
	d.Options = append(d.Options, "mode", "corrupt_record_column", "encoding", "date_format")
	d.Check = func(option statement.Option) error { return new(Options).Set(option) }
	d.Recognize = func(head []byte) bool {
		trimmed := bytes.TrimLeft(head, " \t\r\n\ufeff")
		return len(trimmed) > 0 && bytes.IndexByte(head, 0) < 0 && begins(trimmed[0])
	}
	d.Traits = func(options []statement.Option) format.Traits {
		mode := OptionsOf(format.Config{Options: options}).Mode
		return format.Traits{ProjectionSensitive: true, Forgiving: mode != Strict && mode != FailFast, Surveyed: true, Untyped: true}
	}
	d.New = func(c format.Config) format.Format { return NewFormat(syntax, OptionsOf(c), c.Declared) }
	return d
}

// OptionsOf returns those of a table's options that text formats take.
func OptionsOf(c format.Config) Options {
	o := Options{DefaultEncoding: c.TextEncoding}
	for _, option := range c.Options {
		_ = o.Set(option) // it has been checked
	}
	return o
}
