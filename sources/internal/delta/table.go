package delta

import (
	"context"
	"strconv"
	"strings"
	"weak"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/delta/txlog"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/tableformat"
)

const (
	versionOption = "version"
	asOfOption    = "as_of"
)

// choice is what a table's options ask for. The zero choice is the latest version.
type choice struct {
	option statement.Option
	// number is a version, or a time in milliseconds since 1970.
	number int64
}

func parseChoice(options []statement.Option) (choice, error) {
	switch {
	case len(options) > 1:
		return choice{}, sqlerr.New(sqlerr.InvalidParameterValue, "options %q and %q cannot be given together", options[0].Name, options[1].Name)
	case len(options) == 0, options[0].Name == versionOption && strings.EqualFold(options[0].Value, "latest"):
		return choice{}, nil
	case options[0].Name == versionOption:
		number, err := strconv.ParseUint(options[0].Value, 10, 63)
		if err != nil {
			return choice{}, format.Invalid(options[0], "an integer from 0, or 'latest'")
		}
		return choice{options[0], int64(number)}, nil
	}
	at, err := codec.ParseText(types.Timestamptz, options[0].Value, codec.DefaultStyle())
	if err != nil {
		return choice{}, format.Invalid(options[0], "a timestamp")
	}
	return choice{options[0], datetime.FloorDiv(datetime.ToUnix(at.Int), microsPerMilli)}, nil
}

// foundTable implements tableformat.Table and tableformat.Replayed.
type foundTable struct {
	env *tableformat.Env
	at  tableformat.Location
	log *txlog.Log
	// known is the latest state that has been replayed, if any. It may be that of a table which was once in this place.
	known *txlog.State
	// recent ends at the last version that the table had when it was found, and has enough to build that.
	// whole may be listed later, and so have more.
	recent, whole *txlog.Listing
	chosen        map[choice]tableformat.Version
}

func (t *foundTable) Version(ctx context.Context, options []statement.Option) (tableformat.Version, error) {
	c, err := parseChoice(options)
	if err != nil {
		return nil, err
	}
	if t.chosen[c] == nil {
		state, err := t.choose(ctx, c)
		if err != nil {
			return nil, err
		}
		if t.chosen[c], err = versionOf(t.env, t.at, state); err != nil {
			return nil, err
		}
	}
	return t.chosen[c], nil
}

func (t *foundTable) Base() *held.Size {
	if t.known == nil {
		return nil
	}
	return t.known.Size
}

func (t *foundTable) choose(ctx context.Context, c choice) (*txlog.State, error) {
	switch c.option.Name {
	case versionOption:
		return t.state(ctx, c.number)
	case asOfOption:
		return t.stateAt(ctx, c)
	}
	return t.latest(ctx)
}

func (t *foundTable) latest(ctx context.Context) (*txlog.State, error) {
	if t.recent.Has(t.known) && t.known.Version == t.recent.Latest() {
		return t.known, nil
	}
	state, err := t.log.Replay(ctx, t.recent, t.recent.Latest(), t.known)
	if err == nil {
		t.known = state
		metacache.Put(t.env.Cache, latestKey{t.at}, state, state.Size.Bytes())
		// If the state is too large for the cache, the statements that run meanwhile can still share it.
		metacache.Put(t.env.Cache, latestKey{t.at}, weak.Make(state), 0)
	}
	return state, err
}

func (t *foundTable) listWhole(ctx context.Context) (err error) {
	if t.whole == nil {
		t.whole, err = t.log.List(ctx)
	}
	return err
}

func (t *foundTable) state(ctx context.Context, number int64) (*txlog.State, error) {
	if last := t.recent.Latest(); number > last {
		return nil, txlog.NoVersion(number, last)
	} else if number == last {
		return t.latest(ctx)
	}
	if err := t.listWhole(ctx); err != nil {
		return nil, err
	}
	key := pastKey{t.at, number}
	if state, _ := metacache.Get[*txlog.State](t.env.Cache, key); t.whole.Has(state) {
		return state, nil
	}
	state, err := t.log.Replay(ctx, t.whole, number, t.known)
	if err == nil {
		metacache.Put(t.env.Cache, key, state, state.Size.Bytes())
	}
	return state, err
}

func (t *foundTable) stateAt(ctx context.Context, c choice) (*txlog.State, error) {
	latest, err := t.latest(ctx)
	if err == nil {
		err = t.listWhole(ctx)
	}
	if err != nil {
		return nil, err
	}
	number, err := t.log.VersionAt(ctx, t.whole, latest, c.number)
	if err != nil {
		return nil, err
	} else if number < 0 {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "the table has no version for as_of %q", c.option.Value).
			WithDetail("Every commit in its log is later.")
	}
	return t.state(ctx, number)
}
