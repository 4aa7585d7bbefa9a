package check

import (
	"testing"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

type target struct{ table.Target }

func (target) Columns() []table.Column { return []table.Column{{Name: "id", Type: types.Int8}} }

func TestAWriteNeedsItsColumnsAndItsOrder(t *testing.T) {
	id, text := &plan.Column{ID: 1, Type: types.Int8}, &plan.Column{ID: 2, Type: types.Text}
	for name, c := range map[string]struct {
		input            physical.Operator
		columns          []*plan.Column
		removes, ordered bool
		valid            bool
	}{
		"sorted":                 {input: &physical.WriteSort{}, columns: []*plan.Column{id}, valid: true},
		"another type":           {input: &physical.WriteSort{}, columns: []*plan.Column{text}},
		"no ID of a row":         {input: &physical.WriteSort{}, columns: []*plan.Column{id}, removes: true},
		"unsorted":               {input: &physical.Values{}, columns: []*plan.Column{id}},
		"only said to be sorted": {input: &physical.Values{}, columns: []*plan.Column{id}, ordered: true},
	} {
		write := &physical.Write{
			Write: plan.Write{Target: target{}, Values: 1, Removes: c.removes}, Rules: table.WriteRules{Order: []table.SortKey{{}}}, Ordered: c.ordered,
		}
		root := &physical.Node{Operator: write, Inputs: []*physical.Node{{Operator: c.input, Columns: c.columns}}}
		if err := Plan(&physical.Plan{Root: root}); (err == nil) != c.valid {
			t.Errorf("%s: %v", name, err)
		}
	}
}
