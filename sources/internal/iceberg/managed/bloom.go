package managed

import (
	"slices"
	"sync"
)

// AddBloomFilters gives some columns Bloom filters in the data files that the target writes. It comes before any row.
func (t *Target) AddBloomFilters(columns []string) {
	plain := t.data
	t.data = sync.OnceValues(func() (*fileSettings, error) {
		settings, err := plain()
		for i := 0; err == nil && i < len(settings.columns); i++ {
			c := &settings.columns[i]
			if leaf := settings.encoding.Leaves[c.Field.ID]; slices.Contains(columns, c.Name) && c.Field.Type.Nested == nil {
				leaf.Bloom = true
				settings.encoding.Leaves[c.Field.ID] = leaf
			}
		}
		return settings, err
	})
}
