//go:build !purego

#include "textflag.h"

// func unsnappy(dst, src *byte, out, in, outLimit, inLimit int) (newOut, newIn int)
//
// It decodes elements until it passes a limit, or meets one that it leaves to Go.
// An element reads at most 66 bytes of input and writes at most 80 of output.
//
// SI and DI are the next input and output, R8 and R9 their limits, R10 the start of
// the output, R11 the table of tags, and AX the next tag.
TEXT ·unsnappy(SB), NOSPLIT, $0-64
	MOVQ    dst+0(FP), R10
	MOVQ    src+8(FP), SI
	MOVQ    out+16(FP), DI
	MOVQ    outLimit+32(FP), R9
	MOVQ    inLimit+40(FP), R8
	ADDQ    R10, DI
	ADDQ    R10, R9
	ADDQ    SI, R8
	ADDQ    in+24(FP), SI
	LEAQ    ·snappyTags(SB), R11
	MOVBLZX (SI), AX
	PCALIGN $64

element:
	// BX is the offset, 0 for a literal, CX the length, and DX where a copy reads.
	LEAQ    (AX)(AX*1), R12
	MOVWLZX 1(SI), BX
	ANDW    (R11)(R12*8), BX
	ADDW    2(R11)(R12*8), BX
	MOVQ    8(R11)(R12*8), CX
	MOVQ    DI, DX
	SUBQ    BX, DX
	CMPQ    DX, R10
	JLT     done
	CMPL    BX, 4(R11)(R12*8)
	JCS     overlapping

	// Load the next tag from both places where it may be, and then choose.
	MOVL    AX, R12
	SHRL    $2, R12
	INCQ    SI
	ANDL    $3, AX
	CMOVQEQ SI, DX
	MOVBLZX 1(SI)(R12*1), R13
	LEAQ    1(SI)(R12*1), R12
	LEAQ    (SI)(AX*1), BX
	MOVBLZX (SI)(AX*1), AX
	CMOVLEQ R13, AX
	CMOVQEQ R12, BX
	MOVQ    BX, SI

	VMOVDQU (DX), X0
	VMOVDQU 16(DX), X1
	VMOVDQU X0, (DI)
	VMOVDQU X1, 16(DI)
	CMPL    CX, $32
	JHI     long

copied:
	ADDQ CX, DI
	CMPQ SI, R8
	JCC  done
	CMPQ DI, R9
	JCS  element

done:
	SUBQ R10, DI
	SUBQ src+8(FP), SI
	MOVQ DI, newOut+48(FP)
	MOVQ SI, newIn+56(FP)
	RET

long:
	VMOVDQU 32(DX), X0
	VMOVDQU 48(DX), X1
	VMOVDQU X0, 32(DI)
	VMOVDQU X1, 48(DI)
	JMP     copied

overlapping:
	// Tags that are left to Go come here too, with no offset.
	TESTL   BX, BX
	JEQ     done
	ANDL    $3, AX
	LEAQ    1(SI)(AX*1), SI
	MOVBLZX (SI), AX
	XORL    R12, R12
	CMPL    BX, $16
	JHI     forward

	SHLL    $5, BX
	LEAQ    ·repeats(SB), R13
	VMOVDQU (DX), X0
	VPSHUFB (R13)(BX*1), X0, X0
	MOVBLZX 16(R13)(BX*1), BX

repeat:
	VMOVDQU X0, (DI)(R12*1)
	ADDL    BX, R12
	CMPL    R12, CX
	JCS     repeat
	JMP     copied

forward:
	VMOVDQU (DX)(R12*1), X0
	VMOVDQU X0, (DI)(R12*1)
	ADDL    $16, R12
	CMPL    R12, CX
	JCS     forward
	JMP     copied
