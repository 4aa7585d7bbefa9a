package catalog

import (
	"errors"
	"slices"
	"time"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
)

// savedMaterialized is what a relation has if it has both a view's SQL and a managed table's folder.
type savedMaterialized struct {
	Every    time.Duration `json:"refresh_every,omitempty"`
	Settings []savedOption `json:"settings,omitempty"`
	Last     *savedRefresh `json:"last_refresh,omitempty"`
}

type savedRefresh struct {
	At   time.Time             `json:"at"`
	Took time.Duration         `json:"took"`
	Kind statement.RefreshKind `json:"kind"`
	// Basis is lists of digests, laid end to end. The first has the plan's and the style's. Each other has a table's reading, and its files.
	Basis [][]byte `json:"basis,omitempty"`
}

func encodeMaterialized(m *statement.Materialized) *savedMaterialized {
	saved := &savedMaterialized{Every: m.Every, Settings: encodeOptions(m.Settings)}
	if m.Last == nil {
		return saved
	}
	saved.Last = &savedRefresh{At: m.Last.At.UTC(), Took: m.Last.Took, Kind: m.Last.Kind}
	if basis := m.Last.Basis; basis != nil {
		saved.Last.Basis = [][]byte{joinSums(basis.Plan, basis.Style)}
		for _, v := range basis.Tables {
			saved.Last.Basis = append(saved.Last.Basis, append(joinSums(v.Reading), joinSums(v.Files...)...))
		}
	}
	return saved
}

func joinSums(sums ...digest.Sum) (joined []byte) {
	for _, sum := range sums {
		joined = append(joined, sum[:]...)
	}
	return joined
}

func (s *savedMaterialized) decode(of savedRelation) (*statement.Materialized, error) {
	query, err := decodeQuery(of)
	if err != nil {
		return nil, err
	}
	m := &statement.Materialized{View: *query, Every: s.Every, Settings: decodeOptions(s.Settings)}
	if s.Last == nil {
		return m, nil
	}
	m.Last = &statement.Refreshed{At: s.Last.At, Took: s.Last.Took, Kind: s.Last.Kind}
	const size = len(digest.Sum{})
	for i, joined := range s.Last.Basis {
		if len(joined) == 0 || len(joined)%size != 0 || i == 0 && len(joined) != 2*size {
			return nil, errors.New("the basis of a materialized view is malformed")
		}
		var sums []digest.Sum
		for sum := range slices.Chunk(joined, size) {
			sums = append(sums, digest.Sum(sum))
		}
		if i == 0 {
			m.Last.Basis = &plan.Basis{Plan: sums[0], Style: sums[1]}
		} else {
			m.Last.Basis.Tables = append(m.Last.Basis.Tables, table.NewVersion(sums[0], sums[1:]))
		}
	}
	return m, nil
}
