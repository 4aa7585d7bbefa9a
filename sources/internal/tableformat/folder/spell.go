package folder

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// CanPartition reports whether the name of a folder gives back each value of a type, and equal values have one name.
func CanPartition(t types.Type) bool {
	_, _, isDecimal := t.PrecisionScale()
	plain := []types.Type{types.Bool, types.UUID, types.Date, types.Time, types.Timestamp, types.Timestamptz}
	return isDecimal || t.IsInteger() || t.Category() == types.StringCategory || slices.Contains(plain, t.Base())
}

// PartitionText spells a value that is not null.
func PartitionText(t types.Type, v types.Value) string {
	if t == types.Bool {
		return strconv.FormatBool(v.Bool)
	}
	return codec.Format(t, v, codec.DefaultStyle())
}

// PartitionName returns that of the key=value folder for a column's value.
func PartitionName(c table.Column, v types.Value) string {
	if v.Null {
		return escape(c.Name) + "=" + nullFolder
	}
	return escape(c.Name) + "=" + escape(PartitionText(c.Type, v))
}

// escape follows Hive, and also keeps a text from hiding its folder, or from being taken for a null.
func escape(text string) string {
	var out []byte
	for i, c := range []byte(text) {
		if c < ' ' || c == 0x7f || strings.IndexByte(`"#%'*/:=?\{[]^`, c) >= 0 || i == 0 && (c == '.' || text == nullFolder) {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
