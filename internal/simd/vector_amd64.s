//go:build !purego

#include "textflag.h"

// The selecting loops keep the next output in DI, and the current row in each lane of Y15.
#define BEGIN_SELECT \
	MOVQ         DI, R8           \
	LEAQ         ·setBits(SB), R9 \
	VPXOR        Y15, Y15, Y15    \
	MOVQ         $8, AX           \
	VMOVQ        AX, X14          \
	VPBROADCASTD X14, Y14

// EMIT outputs the rows of the eight-bit mask in AX.
#define EMIT \
	VPMOVZXBD (R9)(AX*8), Y2 \
	VPADDD    Y15, Y2, Y2    \
	VMOVDQU   Y2, (DI)       \
	POPCNTL   AX, AX         \
	LEAQ      (DI)(AX*4), DI \
	VPADDD    Y14, Y15, Y15

#define END_SELECT \
	SUBQ R8, DI \
	SHRQ $2, DI \
	VZEROUPPER

// SIGNS gathers the sign bits of Y0 and Y1 in AX.
#define SIGNS \
	VMOVMSKPD Y0, AX \
	VMOVMSKPD Y1, BX \
	SHLL      $4, BX \
	ORL       BX, AX

#define BROADCAST(from, x, y) \
	VMOVQ        from, x \
	VPBROADCASTQ x, y

// func selectRange(out *uint32, values *int64, n int, low, width int64) int
TEXT ·selectRange(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ n+16(FP), CX
	BEGIN_SELECT

	// Flipping the sign of both sides makes the signed comparison an unsigned one.
	MOVQ low+24(FP), AX
	MOVQ width+32(FP), BX
	BTCQ $63, AX
	BTCQ $63, BX
	BROADCAST(AX, X12, Y12)
	BROADCAST(BX, X13, Y13)

loop:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VPSUBQ   Y12, Y0, Y0
	VPSUBQ   Y12, Y1, Y1
	VPCMPGTQ Y13, Y0, Y0
	VPCMPGTQ Y13, Y1, Y1
	SIGNS
	XORL     $0xff, AX
	EMIT
	ADDQ     $64, SI
	SUBQ     $8, CX
	JNZ      loop

	END_SELECT
	MOVQ DI, ret+40(FP)
	RET

// func selectFlags(out *uint32, flags *bool, n int, flip uint64) int
TEXT ·selectFlags(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ flags+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ flip+24(FP), DX
	BEGIN_SELECT

loop:
	VMOVQ     (SI), X0
	VPSLLQ    $7, X0, X0
	VPMOVMSKB X0, AX
	XORL      DX, AX
	EMIT
	ADDQ      $8, SI
	SUBQ      $8, CX
	JNZ       loop

	END_SELECT
	MOVQ DI, ret+32(FP)
	RET

// MEMBER shifts the bitmap's bit for one value into AX.
#define MEMBER(at) \
	MOVQ    at(SI), BX       \
	SUBQ    R11, BX          \
	CMPQ    BX, R12          \
	CMOVQHI R12, BX          \
	MOVQ    BX, DX           \
	SHRQ    $6, DX           \
	MOVQ    (R10)(DX*8), DX  \
	BTQ     BX, DX           \
	ADCL    AX, AX

// func selectMembers(out *uint32, values *int64, n int, bitmap *uint64, low int64, beyond uint64) int
TEXT ·selectMembers(SB), NOSPLIT, $0-56
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ bitmap+24(FP), R10
	MOVQ low+32(FP), R11
	MOVQ beyond+40(FP), R12
	BEGIN_SELECT

loop:
	XORL AX, AX
	MEMBER(56)
	MEMBER(48)
	MEMBER(40)
	MEMBER(32)
	MEMBER(24)
	MEMBER(16)
	MEMBER(8)
	MEMBER(0)
	EMIT
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ  loop

	END_SELECT
	MOVQ DI, ret+48(FP)
	RET

#define WIDEN(extend, size, label) \
label:                             \
	extend  (SI), Y0           \
	extend  (4*size)(SI), Y1   \
	VPADDQ  Y2, Y0, Y0         \
	VPADDQ  Y2, Y1, Y1         \
	VMOVDQU Y0, (DI)           \
	VMOVDQU Y1, 32(DI)         \
	ADDQ    $(8*size), SI      \
	ADDQ    $64, DI            \
	SUBQ    $8, CX             \
	JNZ     label              \
	VZEROUPPER                 \
	RET

// func widen(out *int64, narrow unsafe.Pointer, n, size int, base int64)
TEXT ·widen(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ narrow+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ base+32(FP), AX
	BROADCAST(AX, X2, Y2)
	CMPQ size+24(FP), $2
	JEQ  two
	JHI  four
	WIDEN(VPMOVSXBQ, 1, one)
	WIDEN(VPMOVSXWQ, 2, two)
	WIDEN(VPMOVSXDQ, 4, four)

#define WIDEN_CODES(extend, size, label) \
label:                        \
	extend  (SI), Y0      \
	VMOVDQU Y0, (DI)      \
	ADDQ    $(8*size), SI \
	ADDQ    $32, DI       \
	SUBQ    $8, CX        \
	JNZ     label         \
	VZEROUPPER            \
	RET

// func widenCodes(out *uint32, narrow unsafe.Pointer, n, size int)
TEXT ·widenCodes(SB), NOSPLIT, $0-32
	MOVQ out+0(FP), DI
	MOVQ narrow+8(FP), SI
	MOVQ n+16(FP), CX
	CMPQ size+24(FP), $2
	JEQ  two
	JHI  four
	WIDEN_CODES(VPMOVZXBD, 1, one)
	WIDEN_CODES(VPMOVZXWD, 2, two)
	WIDEN_CODES(VMOVDQU, 4, four)

// func unpack(out *uint32, packed *byte, n, width int, plan *unpackPlan)
TEXT ·unpack(SB), NOSPLIT, $0-40
	MOVQ    out+0(FP), DI
	MOVQ    packed+8(FP), SI
	MOVQ    n+16(FP), DX
	MOVQ    width+24(FP), CX
	MOVQ    plan+32(FP), AX
	VMOVDQU (AX), Y1
	VMOVDQU 32(AX), Y2
	MOVQ    $1, AX
	SHLQ    CX, AX
	DECQ    AX
	VMOVQ   AX, X3
	VPBROADCASTD X3, Y3
	MOVQ    CX, BX
	SHRQ    $1, BX

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0
	VPSHUFB     Y1, Y0, Y0
	VPSRLVD     Y2, Y0, Y0
	VPAND       Y3, Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        CX, SI
	ADDQ        $32, DI
	SUBQ        $8, DX
	JNZ         loop

	VZEROUPPER
	RET

// func selectCodes(out, codes *uint32, n int, set *CodeSet) int
TEXT ·selectCodes(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ codes+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ set+24(FP), BX
	BEGIN_SELECT
	VMOVDQU  (BX), Y12
	VPCMPEQD Y13, Y13, Y13
	VPSRLD   $27, Y13, Y13

	// Each lane takes the set's word for its code, and shifts the code's bit up to the sign.
loop:
	VMOVDQU   (SI), Y0
	VPSRLD    $5, Y0, Y1
	VPERMD    Y12, Y1, Y1
	VPANDN    Y13, Y0, Y0
	VPSLLVD   Y0, Y1, Y1
	VMOVMSKPS Y1, AX
	EMIT
	ADDQ      $32, SI
	SUBQ      $8, CX
	JNZ       loop

	END_SELECT
	MOVQ DI, ret+32(FP)
	RET
