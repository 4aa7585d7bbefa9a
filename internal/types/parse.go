package types

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
)

var typeName = regexp.MustCompile(`^(?:"?pg_catalog"?\.)?("[a-z0-9_]+"|[a-z0-9_ ]+?) ?(?:\( ?(\d{1,8}) ?(?:, ?(-?\d{1,4}) ?)?\))?( with[a-z ]+)? ?(\[\d*\])*$`)

var aliases = map[string]string{"int": "int4", "decimal": "numeric", "dec": "numeric", "float": "float8", "char": "character"}

// Parse reads a type as SQL writes it, such as numeric(10, 2)[].
func Parse(text string) (Type, error) {
	if m := typeName.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(text)), " ")); m != nil {
		name := cmp.Or(aliases[m[1]], strings.Trim(m[1], `"`)+m[4])
		for _, t := range All() {
			if name != t.CatalogName() && name != t.String() {
				continue
			}
			if name == "character" {
				m[2] = cmp.Or(m[2], "1")
			}
			if t = t.withWritten(m[2], m[3]); m[5] != "" {
				t = ArrayOf(t)
			}
			if t.OID() != 0 {
				return t, nil
			}
		}
	}
	return Unknown, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, text)
}

func (t Type) withWritten(first, second string) Type {
	n, _ := strconv.Atoi(first)
	scale, _ := strconv.Atoi(second)
	switch {
	case n > 0 && t.ID == NumericID:
		return NumericOf(n, scale)
	case n > 0 && (t.Category() == StringCategory || t.Category() == BitCategory):
		return t.WithLength(n)
	}
	return t
}
