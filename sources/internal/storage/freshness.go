package storage

import (
	"context"
	"time"
)

type freshnessKey struct{}

// freshness says how old an answer about a store may be.
type freshness struct {
	start time.Time
	// strict allows no time to live.
	strict bool
}

// WithStart returns the context of a statement that began at some time. The statement must see what was written before then,
// so a store may give it any answer that was asked for since, by this statement or by another.
func WithStart(ctx context.Context, start time.Time) context.Context {
	return context.WithValue(ctx, freshnessKey{}, freshness{start: start})
}

// Afresh returns a context that is given no answer which was asked for before now, whatever the time to live.
func Afresh(ctx context.Context) context.Context {
	return context.WithValue(ctx, freshnessKey{}, freshness{time.Now(), true})
}

// Horizon returns the time from which on a listing must have been requested, for a context to reuse it.
// A context with no start is taken to begin now.
func Horizon(ctx context.Context, ttl time.Duration) time.Time {
	f, ok := ctx.Value(freshnessKey{}).(freshness)
	switch {
	case !ok:
		return time.Now().Add(-ttl)
	case f.strict:
		return f.start
	}
	return f.start.Add(-ttl)
}
