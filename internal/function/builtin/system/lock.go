package system

import (
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

// advisoryLocks declares each function for a key of one int8, and for one of two int4.
func advisoryLocks() (all lift.Set) {
	declare := func(name, result string, like function.AdvisoryLock, act func(*function.Env, function.AdvisoryLock) (bool, error)) {
		for _, parameters := range []string{"(int8) ", "(int4, int4) "} {
			all = append(all, lift.Values(name+parameters+result+" volatile", func(c *lift.Call, args []types.Value) (types.Value, error) {
				l := like
				if l.Key, l.IsPair = args[0].Int, len(args) == 2; l.IsPair {
					l.Key = l.Key<<32 | int64(uint32(args[1].Int))
				}
				done, err := act(c.Env, l)
				return lift.Bool(done), err
			}))
		}
	}
	try := func(env *function.Env, l function.AdvisoryLock) (bool, error) { return env.Locks.TryLock(l) }
	unlock := func(env *function.Env, l function.AdvisoryLock) (bool, error) { return env.Locks.Unlock(l), nil }
	for _, suffix := range []string{"", "_shared"} {
		brief := function.AdvisoryLock{Shared: suffix != ""}
		lasting := function.AdvisoryLock{Shared: suffix != "", Lasting: true}
		declare("pg_advisory_lock"+suffix, "void", lasting, awaitLock)
		declare("pg_advisory_xact_lock"+suffix, "void", brief, awaitLock)
		declare("pg_try_advisory_lock"+suffix, "bool", lasting, try)
		declare("pg_try_advisory_xact_lock"+suffix, "bool", brief, try)
		declare("pg_advisory_unlock"+suffix, "bool", lasting, unlock)
	}
	return append(all,
		lift.Values("pg_advisory_unlock_all() void volatile", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			c.Env.Locks.UnlockAll()
			return types.Value{}, nil
		}),
		lift.Values("pg_blocking_pids(int4) int4[] volatile", func(c *lift.Call, args []types.Value) (types.Value, error) {
			var list []types.Value
			for _, id := range c.Env.Locks.Blockers(int32(args[0].Int)) {
				list = append(list, lift.Int(int64(id)))
			}
			return lift.String(array.List(list).Encode(types.Int4)), nil
		}),
	)
}

// awaitLock gives up its core while it waits. Otherwise the lock's holder might find no core on which to unlock.
func awaitLock(env *function.Env, l function.AdvisoryLock) (got bool, err error) {
	if got, err = env.Locks.TryLock(l); !got && err == nil {
		env.Idle(func() { err = env.Locks.Lock(env.Context, l) })
	}
	return got, err
}
