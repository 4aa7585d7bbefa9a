//go:build !amd64 || purego

package simd

import "unsafe"

// With hasAVX2 false, none of the functions below is called.
var hasAVX2 = false

func selectRange(*uint32, *int64, int, int64, int64) int             { panic("no assembly") }
func selectFlags(*uint32, *bool, int, uint64) int                    { panic("no assembly") }
func selectMembers(*uint32, *int64, int, *uint64, int64, uint64) int { panic("no assembly") }
func selectCodes(_, _ *uint32, _ int, _ *CodeSet) int                { panic("no assembly") }
func widen(*int64, unsafe.Pointer, int, int, int64)                  { panic("no assembly") }
func widenCodes(*uint32, unsafe.Pointer, int, int)                   { panic("no assembly") }
func unpack(*uint32, *byte, int, int, *unpackPlan)                   { panic("no assembly") }
func unsnappy(_, _ *byte, _, _, _, _ int) (newOut, newIn int)        { panic("no assembly") }
