package formatting

import (
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
)

// TimestampParser returns to_timestamp in UTC with one template. It is for one goroutine at a time.
func TimestampParser(template string) func(text string) (int64, error) {
	call := &lift.Call{Site: function.Site{Env: &function.Env{Style: codec.DefaultStyle()}}}
	return func(text string) (int64, error) { return parseTimestamp(call, text, template) }
}
