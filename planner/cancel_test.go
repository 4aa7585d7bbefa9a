package planner

import (
	"context"
	"errors"
	"testing"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/table"
)

func TestCancelStopsAPassMidway(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	cause, requests := errors.New("canceled by a source"), 0
	source := moodySource(func(table.Request) table.Scan {
		requests++
		cancel(cause)
		return table.Scan{}
	})
	members := make([]member, 100)
	for i := range members {
		members[i].where = int64(i)
	}
	_, err := Plan(queryOf(source, members...), Options{Env: function.Env{Context: ctx}, Settings: settings.Query{SubplanMerging: true}})
	if !errors.Is(err, cause) || requests > len(members)/10 {
		t.Errorf("%v, after %d requests", err, requests)
	}
}
