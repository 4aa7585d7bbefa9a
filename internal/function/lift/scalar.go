package lift

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// ErrNull from a lifted function makes its result null.
var ErrNull = errors.New("the result is null")

// Call is one call site in one worker.
type Call struct {
	function.Site
	// Buffer is scratch memory for one row. See Keep.
	Buffer []byte
	arena  vector.Arena
	memo   any
}

// Zone is the connection's time zone.
func (c *Call) Zone() *time.Location { return c.Env.Style.Zone }

// Keep returns a result with the given bytes, and takes their memory as the next Buffer.
func (c *Call) Keep(built []byte) string {
	const largestBuffer = 1 << 20
	if len(built) > largestBuffer { // neither copied nor kept for the next row
		c.Buffer = nil
		return vector.Borrow(built)
	}
	c.Buffer = built[:0]
	return c.arena.CopyBytes(built)
}

// Canceled is the error of a statement that was canceled. A slow function asks now and then.
func (c *Call) Canceled() error {
	if c.Env.Context == nil {
		return nil
	}
	return c.Env.Context.Err()
}

// Memo returns the state that a function keeps from row to row, which starts as the zero value.
func Memo[T any](c *Call) *T {
	state, ok := c.memo.(*T)
	if !ok {
		state = new(T)
		c.memo = state
	}
	return state
}

// Stored is the Go type of a types.Storage.
type Stored interface {
	bool | int64 | float64 | ~string | numeric.Numeric | datetime.Interval
}

func storageOf[T Stored]() types.Storage {
	switch any((*T)(nil)).(type) {
	case *bool:
		return types.AsBool
	case *int64:
		return types.AsInt
	case *float64:
		return types.AsFloat
	case *numeric.Numeric:
		return types.AsNumeric
	case *datetime.Interval:
		return types.AsInterval
	}
	return types.AsString
}

// column returns the slice of v that holds values of type T.
func column[T Stored](v *vector.Vector) []T {
	var slice unsafe.Pointer
	switch storageOf[T]() {
	case types.AsBool:
		slice = unsafe.Pointer(&v.Bools)
	case types.AsInt:
		slice = unsafe.Pointer(&v.Ints)
	case types.AsFloat:
		slice = unsafe.Pointer(&v.Floats)
	case types.AsNumeric, types.AsDecimal:
		slice = unsafe.Pointer(&v.Numerics)
	case types.AsInterval:
		slice = unsafe.Pointer(&v.Intervals)
	case types.AsString:
		slice = unsafe.Pointer(&v.Strings)
	}
	return *(*[]T)(slice) // T is that slice's element type, or a string type of another name
}

// Kernel declares a function with a kernel of its own that keeps no state.
func Kernel(signature string, kernel function.Kernel) *function.Function {
	return Stateful(signature, func(function.Site) function.Kernel { return kernel })
}

// Stateful declares a function with a kernel of its own for each call site.
func Stateful(signature string, makeKernel func(function.Site) function.Kernel) *function.Function {
	f := Declare(signature)
	f.Scalar = makeKernel
	return f
}

type loop func(c *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) error

// kernelOf runs a loop that sees numerics only in their wide form.
func kernelOf(site function.Site, run loop) function.Kernel {
	c := &Call{Site: site}
	wide, scratch := make([]*vector.Vector, len(site.Args)), make([]vector.Vector, len(site.Args))
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		c.arena.Reset()
		for k, arg := range args {
			wide[k] = arg.Wide(rows, &scratch[k])
		}
		if err := run(c, out, wide, rows); err != nil {
			return err
		}
		out.Narrow(rows)
		return nil
	}
}

// typed declares a loop over the given storages: those of the arguments, and then that of the result.
func typed(signature string, run loop, storages ...types.Storage) *function.Function {
	f := Stateful(signature, func(site function.Site) function.Kernel { return kernelOf(site, run) })
	matches := func(t types.Type, s types.Storage) bool { return t.Storage() == s }
	if f.CalledOnNull || !slices.EqualFunc(append(slices.Clone(f.Args), f.Result), storages, matches) {
		panic("the Go function does not match the signature " + signature)
	}
	return f
}

// settle turns ErrNull into a null row, and passes other errors on.
func settle(out *vector.Vector, row uint32, err error) error {
	if errors.Is(err, ErrNull) {
		out.SetNull(row)
		return nil
	}
	return err
}

// With1 lifts a function of one argument that knows its call.
func With1[A, R Stored](signature string, f func(*Call, A) (R, error)) *function.Function {
	return typed(signature, func(c *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
		result, a := column[R](out), column[A](args[0])
		for _, i := range rows {
			if result[i], err = f(c, a[i]); err != nil && settle(out, i, err) != nil {
				return err
			}
		}
		return nil
	}, storageOf[A](), storageOf[R]())
}

// With2 is With1 for two arguments.
func With2[A, B, R Stored](signature string, f func(*Call, A, B) (R, error)) *function.Function {
	return typed(signature, func(c *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
		result, a, b := column[R](out), column[A](args[0]), column[B](args[1])
		for _, i := range rows {
			if result[i], err = f(c, a[i], b[i]); err != nil && settle(out, i, err) != nil {
				return err
			}
		}
		return nil
	}, storageOf[A](), storageOf[B](), storageOf[R]())
}

// With3 is With1 for three arguments.
func With3[A, B, C, R Stored](signature string, f func(*Call, A, B, C) (R, error)) *function.Function {
	return typed(signature, func(call *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
		result, a, b, c := column[R](out), column[A](args[0]), column[B](args[1]), column[C](args[2])
		for _, i := range rows {
			if result[i], err = f(call, a[i], b[i], c[i]); err != nil && settle(out, i, err) != nil {
				return err
			}
		}
		return nil
	}, storageOf[A](), storageOf[B](), storageOf[C](), storageOf[R]())
}

// Try1 lifts a function of one argument that may fail.
func Try1[A, R Stored](signature string, f func(A) (R, error)) *function.Function {
	// Its loop is its own, since a call through With1 would cost as much as many a function does.
	return typed(signature, func(_ *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
		result, a := column[R](out), column[A](args[0])
		for _, i := range rows {
			if result[i], err = f(a[i]); err != nil && settle(out, i, err) != nil {
				return err
			}
		}
		return nil
	}, storageOf[A](), storageOf[R]())
}

// Try2 is Try1 for two arguments.
func Try2[A, B, R Stored](signature string, f func(A, B) (R, error)) *function.Function {
	return typed(signature, func(_ *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
		result, a, b := column[R](out), column[A](args[0]), column[B](args[1])
		for _, i := range rows {
			if result[i], err = f(a[i], b[i]); err != nil && settle(out, i, err) != nil {
				return err
			}
		}
		return nil
	}, storageOf[A](), storageOf[B](), storageOf[R]())
}

// Try3 is Try1 for three arguments.
func Try3[A, B, C, R Stored](signature string, f func(A, B, C) (R, error)) *function.Function {
	return With3(signature, func(_ *Call, a A, b B, c C) (R, error) { return f(a, b, c) })
}

// Pure1 lifts a function of one argument that cannot fail.
func Pure1[A, R Stored](signature string, f func(A) R) *function.Function {
	return typed(signature+" safe", func(_ *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		result, a := column[R](out), column[A](args[0])
		for _, i := range rows {
			result[i] = f(a[i])
		}
		return nil
	}, storageOf[A](), storageOf[R]())
}

// Pure2 is Pure1 for two arguments.
func Pure2[A, B, R Stored](signature string, f func(A, B) R) *function.Function {
	return typed(signature+" safe", func(_ *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		result, a, b := column[R](out), column[A](args[0]), column[B](args[1])
		for _, i := range rows {
			result[i] = f(a[i], b[i])
		}
		return nil
	}, storageOf[A](), storageOf[B](), storageOf[R]())
}

// Pure3 is Pure1 for three arguments.
func Pure3[A, B, C, R Stored](signature string, f func(A, B, C) R) *function.Function {
	return With3(signature+" safe", func(_ *Call, a A, b B, c C) (R, error) { return f(a, b, c), nil })
}

// Shortcut is a fast path that handles only some inputs. It returns false for the others, and may have written to out
// by then.
type Shortcut func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool

// Else returns the kernel that tries the shortcut first.
func (s Shortcut) Else(general function.Kernel) function.Kernel {
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		storage, length := out.Storage, out.Len()
		if s(out, args, rows) {
			return nil
		}
		out.Reset(storage, length)
		return general(out, args, rows)
	}
}

// Hasten gives a scalar function a fast path.
func Hasten(shortcut Shortcut, f *function.Function) *function.Function {
	general := f.Scalar
	f.Scalar = func(site function.Site) function.Kernel { return shortcut.Else(general(site)) }
	return f
}

// Identity declares a function that returns its argument.
func Identity(signature string) *function.Function { return Kernel(signature+" safe", Copy) }

// Copy is the kernel that returns its first argument.
func Copy(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	src := *args[0]
	src.Nulls = nil // no selected row is null, and the others are not ours to mark
	out.Gather(&src, vector.All(vector.MaxRows), rows)
	return nil
}

// ValueFunc computes one row from arguments of any number and type. It may change args.
type ValueFunc func(c *Call, args []types.Value) (types.Value, error)

// Values lifts a ValueFunc.
func Values(signature string, f ValueFunc) *function.Function { return Stateful(signature, f.Kernel) }

// Kernel makes the kernel that calls f for each row.
func (f ValueFunc) Kernel(site function.Site) function.Kernel {
	var values []types.Value
	return kernelOf(site, func(c *Call, out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		for _, i := range rows {
			values = rowOf(values, args, i)
			if err := f.setRow(c, out, i, values); err != nil {
				return err
			}
		}
		return nil
	})
}

// setRow calls f itself, since each function that passed the result on would copy it, at about the cost of f's work.
func (f ValueFunc) setRow(c *Call, out *vector.Vector, row uint32, args []types.Value) error {
	if bytes := c.roomFor(args); bytes > 0 {
		if err := c.Env.Memory.Reserve(bytes); err != nil {
			return err
		}
		defer c.Env.Memory.Release(bytes)
	}
	result, err := f(c, args)
	if err != nil {
		return settle(out, row, err)
	}
	out.Set(row, result)
	return nil
}

// roomFor is what it would take to hold the parts of the large arguments one by one.
func (c *Call) roomFor(args []types.Value) (bytes int64) {
	const large, elementBytes, memberBytes = 256 << 10, 2 * int64(unsafe.Sizeof(types.Value{})), 32
	for k := range args {
		switch text := args[k].String; {
		case len(text) < large || args[k].Null || c.Env.Memory == nil:
		case c.Args[k].ID == types.ArrayID:
			bytes += elementBytes * int64(array.Length(text))
		case c.Result.ID == types.JSONBID:
			bytes += 2*int64(len(text)) + memberBytes*int64(strings.Count(text, ","))
		}
	}
	return bytes
}

func rowOf(values []types.Value, args []*vector.Vector, row uint32) []types.Value {
	values = vector.Resize(values, len(args))
	for k, arg := range args {
		arg.Load(row, &values[k])
	}
	return values
}

// Int wraps a result.
func Int(n int64) types.Value { return types.Value{Int: n} }

// Bool wraps a result.
func Bool(b bool) types.Value { return types.Value{Bool: b} }

// Float wraps a result.
func Float(f float64) types.Value { return types.Value{Float: f} }

// String wraps a result.
func String[S ~string](s S) types.Value { return types.Value{String: string(s)} }

// Own returns a value that stays valid when its source is reused.
func Own(v types.Value) types.Value {
	v.String = strings.Clone(v.String)
	return v
}

// Invalid is the error for an argument that a function does not take.
func Invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// OutOfRange is the error for a number that an integer type cannot hold.
func OutOfRange(t types.Type) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", t)
}

// ErrDivisionByZero is returned by every kind of division.
var ErrDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")

// Errors of float arithmetic.
var (
	ErrOverflow  = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	ErrUnderflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
)

// maxBytes is the size of the largest value. It is a quarter of PostgreSQL's, since all queries share one process.
const maxBytes = 256 << 20

// Make checks that a value of so many bytes is allowed, and counts it against the budget. A function calls it first if
// its result may be far larger than its arguments.
func (c *Call) Make(bytes int64) error {
	if bytes > maxBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "requested length too large")
	}
	return c.Budget.Spend(max(bytes, 0))
}
