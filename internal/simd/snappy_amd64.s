//go:build !purego

#include "textflag.h"

// Where an element begins is known only from the one before, and that chain of loads would bound the speed. So a
// stretch of input is first surveyed as if an element began at every byte, 32 bytes at a time. One load then steps
// over two elements. A survey has these tables, by place in the stretch, for the elements that one move of 16 bytes makes:
#define STRETCH 1024
#define SURVEYED (STRETCH+64)
#define SIZE 0               // the element's bytes of input, or 0 if it is no such element
#define PAIR SURVEYED        // those of it and the next, or 0 unless both are
#define LENGTH (2*SURVEYED)  // its bytes of output
#define OFFSET (3*SURVEYED)  // in 16 bits, how far back it copies from, or 0 for a literal

#define SPLAT(value, x, y) \
	MOVL         $(value), AX \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// MOVE makes the element at a place, unless it copies from before the output.
#define MOVE(place, damaged) \
	MOVWLZX OFFSET(R14)(place*2), BX \
	MOVBLZX LENGTH(R14)(place*1), CX \
	LEAQ    1(R15)(place*1), R12 \
	MOVQ    DI, DX \
	SUBQ    BX, DX \
	CMPQ    DX, R10 \
	JLT     damaged \
	TESTL   BX, BX \
	CMOVQEQ R12, DX \
	VMOVDQU (DX), X0 \
	VMOVDQU X0, (DI) \
	ADDQ    CX, DI

DATA places<>+0(SB)/8, $0x0706050403020100
DATA places<>+8(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL places<>(SB), RODATA|NOPTR, $16

// func unsnappy(dst, src *byte, out, in, outLimit, inLimit int) (newOut, newIn int)
//
// It decodes elements until it passes a limit, or meets one that it leaves to Go.
// It reads at most 96 bytes of input beyond the limit, and writes at most 80 of output.
//
// R15 is the start of the stretch, SI the next element's place in it and R8 its length. DI is the next output,
// R9 its limit, R10 the start of the output, R11 the table of tags, and R14 the survey.
TEXT ·unsnappy(SB), 0, $5504-64
	MOVQ dst+0(FP), R10
	MOVQ out+16(FP), DI
	MOVQ outLimit+32(FP), R9
	ADDQ R10, DI
	ADDQ R10, R9
	MOVQ src+8(FP), R15
	MOVQ in+24(FP), SI
	LEAQ ·snappyTags(SB), R11
	LEAQ 31(SP), R14
	ANDQ $-32, R14
	SPLAT(1, X15, Y15)
	SPLAT(3, X14, Y14)
	SPLAT(7, X13, Y13)
	SPLAT(16, X12, Y12)
	SPLAT(63, X11, Y11)
	SPLAT(0x70, X10, Y10)
	VBROADCASTI128 places<>(SB), Y9
	VPXOR Y8, Y8, Y8

stretch:
	ADDQ    SI, R15
	XORL    SI, SI
	MOVQ    src+8(FP), R8
	ADDQ    inLimit+40(FP), R8
	SUBQ    R15, R8
	JLE     done
	MOVL    $STRETCH, AX
	CMPQ    R8, AX
	CMOVQGT AX, R8
	LEAQ    32(R8), BX
	XORL    AX, AX

survey:
	VMOVDQU   (R15)(AX*1), Y0
	VPAND     Y14, Y0, Y1            // the kind
	VPCMPEQB  Y8, Y1, Y2             // a literal
	VPCMPEQB  Y15, Y1, Y3            // a copy whose offset has 11 bits
	VPSRLW    $2, Y0, Y4
	VPAND     Y13, Y4, Y5
	VPADDB    Y14, Y5, Y5
	VPAND     Y11, Y4, Y4
	VPBLENDVB Y3, Y5, Y4, Y4
	VPADDB    Y15, Y4, Y4            // the length
	VMOVDQA   Y4, LENGTH(R14)(AX*1)
	VPSRLW    $5, Y0, Y0
	VPAND     Y13, Y0, Y0
	VMOVDQU   2(R15)(AX*1), Y5
	VPBLENDVB Y3, Y0, Y5, Y5
	VPANDN    Y5, Y2, Y5             // the offset's high byte
	VPANDN    1(R15)(AX*1), Y2, Y6   // and its low one
	VPUNPCKLBW Y5, Y6, Y0
	VPUNPCKHBW Y5, Y6, Y3
	VPERM2I128 $0x20, Y3, Y0, Y7
	VPERM2I128 $0x31, Y3, Y0, Y0
	VMOVDQA   Y7, OFFSET(R14)(AX*2)
	VMOVDQA   Y0, (OFFSET+32)(R14)(AX*2)
	VPCMPEQB  Y8, Y5, Y5
	VPANDN    Y5, Y2, Y5
	VPSUBUSB  Y6, Y4, Y6
	VPAND     Y5, Y6, Y6             // not 0 if a copy overlaps itself
	VPCMPEQB  Y14, Y1, Y0            // nor if its offset has 32 bits
	VPOR      Y0, Y6, Y6
	VPSUBB    Y2, Y4, Y0
	VPSUBUSB  Y12, Y0, Y0            // nor if it is over 16 bytes long, or a literal over 15
	VPOR      Y0, Y6, Y6
	VPCMPEQB  Y8, Y6, Y6
	VPAND     Y2, Y4, Y4
	VPADDB    Y15, Y1, Y1
	VPADDB    Y4, Y1, Y1
	VPAND     Y6, Y1, Y1
	VMOVDQA   Y1, SIZE(R14)(AX*1)
	ADDQ      $32, AX
	CMPQ      AX, BX
	JCS       survey
	XORL      AX, AX

pairing:
	// The next element begins within the same 16 bytes, or the following ones. Each shuffle gives 0 for the other case.
	VMOVDQA  SIZE(R14)(AX*1), Y0
	VMOVDQU  (SIZE+16)(R14)(AX*1), Y1
	VPADDB   Y9, Y0, Y2
	VPADDB   Y10, Y2, Y3
	VPSUBB   Y12, Y2, Y2
	VPSHUFB  Y3, Y0, Y3
	VPSHUFB  Y2, Y1, Y1
	VPOR     Y3, Y1, Y1
	VPCMPEQB Y8, Y1, Y2
	VPADDB   Y0, Y1, Y1
	VPANDN   Y1, Y2, Y1
	VMOVDQA  Y1, PAIR(R14)(AX*1)
	ADDQ     $32, AX
	CMPQ     AX, R8
	JCS      pairing
	PCALIGN  $64

pair:
	MOVBLZX PAIR(R14)(SI*1), AX
	TESTL   AX, AX
	JEQ     single
	MOVBLZX SIZE(R14)(SI*1), R13
	ADDL    SI, R13
	MOVE(SI, done)
	MOVE(R13, second)
	ADDL    AX, SI

next:
	CMPQ DI, R9
	JCC  done
	CMPL SI, R8
	JCS  pair
	JMP  stretch

second:
	MOVL R13, SI

done:
	VZEROUPPER
	SUBQ R10, DI
	ADDQ R15, SI
	SUBQ src+8(FP), SI
	MOVQ DI, newOut+48(FP)
	MOVQ SI, newIn+56(FP)
	RET

single:
	// AX is the tag, BX the offset, 0 for a literal, CX the length, and DX where a copy reads.
	MOVBLZX (R15)(SI*1), AX
	LEAQ    (AX)(AX*1), R12
	MOVWLZX 1(R15)(SI*1), BX
	ANDW    (R11)(R12*8), BX
	ADDW    2(R11)(R12*8), BX
	MOVQ    8(R11)(R12*8), CX
	MOVQ    DI, DX
	SUBQ    BX, DX
	CMPQ    DX, R10
	JLT     done
	CMPL    BX, 4(R11)(R12*8)
	JCS     overlapping
	LEAQ    1(R15)(SI*1), R12
	ANDL    $3, AX
	CMOVQEQ R12, DX
	CMOVLEQ CX, AX
	LEAL    1(SI)(AX*1), SI
	VMOVDQU (DX), X0
	VMOVDQU 16(DX), X1
	VMOVDQU X0, (DI)
	VMOVDQU X1, 16(DI)
	CMPL    CX, $32
	JHI     long

copied:
	ADDQ CX, DI
	JMP  next

long:
	VMOVDQU 32(DX), X0
	VMOVDQU 48(DX), X1
	VMOVDQU X0, 32(DI)
	VMOVDQU X1, 48(DI)
	JMP     copied

overlapping:
	// Long literals, and tags that are left to Go, come here too, with no offset.
	TESTL BX, BX
	JEQ   literal
	ANDL  $3, AX
	LEAL  1(SI)(AX*1), SI
	XORL  R12, R12
	CMPL  BX, $16
	JHI   forward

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

literal:
	// Its length is in the next byte or two. Leaving it to Go would cost a new survey.
	MOVBLZX 1(R15)(SI*1), CX
	LEAQ    2(R15)(SI*1), DX
	CMPL    AX, $(60<<2)
	JEQ     bounded
	MOVWLZX 1(R15)(SI*1), CX
	INCQ    DX
	CMPL    AX, $(61<<2)
	JNE     done

bounded:
	INCL CX
	LEAQ (DI)(CX*1), R12
	CMPQ R12, R9
	JHI  done
	LEAQ (DX)(CX*1), R13
	SUBQ src+8(FP), R13
	CMPQ R13, inLimit+40(FP)
	JHI  done
	LEAQ (DX)(CX*1), SI
	SUBQ R15, SI
	XORL R12, R12
	JMP  forward
