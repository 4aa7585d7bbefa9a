package metadata

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
)

// Spec is one way to partition a table.
type Spec struct {
	ID     int              `json:"spec-id"`
	Fields []PartitionField `json:"fields"`
}

// PartitionField is a transform of a field.
type PartitionField struct {
	SourceID  int    `json:"source-id"`
	ID        int    `json:"field-id"`
	Name      string `json:"name"`
	Transform string `json:"transform"`
}

// Order is one way to sort a table's files. That of ID 0 has no fields.
type Order struct {
	ID     int         `json:"order-id"`
	Fields []SortField `json:"fields"`
}

// SortField is one key of an Order.
type SortField struct {
	SourceID  int    `json:"source-id"`
	Transform string `json:"transform"`
	Direction string `json:"direction"`
	Nulls     string `json:"null-order"`
}

// NewSortField sorts by a field's own values.
func NewSortField(id int, d types.Direction) SortField {
	f := SortField{SourceID: id, Transform: "identity", Direction: "asc", Nulls: "nulls-last"}
	if d.Descending {
		f.Direction = "desc"
	}
	if d.NullsFirst {
		f.Nulls = "nulls-first"
	}
	return f
}

// Ordering is false if the key is a transform of its field.
func (f SortField) Ordering() (types.Direction, bool) {
	return types.Direction{Descending: f.Direction == "desc", NullsFirst: f.Nulls == "nulls-first"}, f.Transform == "identity"
}

var transformNames = [...]string{
	layout.Identity: "identity", layout.Bucket: "bucket", layout.Truncate: "truncate",
	layout.Year: "year", layout.Month: "month", layout.Day: "day", layout.Hour: "hour",
}

// ParseTransform is false for void, and for a transform that pail does not know.
func ParseTransform(text string) (layout.Transform, bool) {
	name, rest, sized := strings.Cut(text, "[")
	width, _ := strconv.ParseInt(strings.TrimSuffix(rest, "]"), 10, 64)
	kind := slices.Index(transformNames[:], name)
	t := layout.Transform{Kind: layout.TransformKind(kind), Width: int(width)}
	takesWidth := t.Kind == layout.Bucket || t.Kind == layout.Truncate
	return t, kind >= 0 && sized == takesWidth && sized == (width > 0) && width == int64(int32(width))
}

// TransformName spells a transform as metadata does.
func TransformName(t layout.Transform) string {
	if t.Width > 0 {
		return fmt.Sprintf("%s[%d]", transformNames[t.Kind], t.Width)
	}
	return transformNames[t.Kind]
}

// Applies reports whether a column can be partitioned by a transform.
func (c *Column) Applies(t layout.Transform) bool {
	instant := c.Stored == types.Timestamp || c.Stored == types.Timestamptz
	switch {
	case c.Field.Type.Nested != nil || c.Type.ID == types.ArrayID || c.Type == types.JSON:
		return false
	case t.Kind == layout.Identity:
		return true
	case !c.ComparesAsStored():
		return false
	case t.Kind == layout.Bucket:
		return c.Stored != types.Bool && !c.Stored.IsFloat()
	case t.Kind == layout.Truncate:
		return c.Stored.IsInteger() || c.Stored.ID == types.NumericID || c.Stored == types.Text || c.Stored == types.Bytea
	default:
		return instant || c.Stored == types.Date && t.Kind != layout.Hour
	}
}
