#include "textflag.h"

// MASK sets a bit of out for each of the 32 bytes at offset(SI) that is in Y0 to Y3.
#define MASK(offset, out) \
	VMOVDQU   offset(SI), Y4 \
	VPCMPEQB  Y0, Y4, Y5     \
	VPCMPEQB  Y1, Y4, Y6     \
	VPCMPEQB  Y2, Y4, Y7     \
	VPCMPEQB  Y3, Y4, Y4     \
	VPOR      Y5, Y6, Y5     \
	VPOR      Y7, Y4, Y4     \
	VPOR      Y5, Y4, Y4     \
	VPMOVMSKB Y4, out

// func maskChunksAVX2(masks *uint64, data *byte, chunks int, wanted *[4]byte)
TEXT ·maskChunksAVX2(SB), NOSPLIT, $0-32
	MOVQ         masks+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         chunks+16(FP), CX
	MOVQ         wanted+24(FP), AX
	VPBROADCASTB 0(AX), Y0
	VPBROADCASTB 1(AX), Y1
	VPBROADCASTB 2(AX), Y2
	VPBROADCASTB 3(AX), Y3

chunk:
	MASK(0, AX)
	MASK(32, BX)
	MOVL AX, 0(DI)
	MOVL BX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  chunk
	VZEROUPPER
	RET
