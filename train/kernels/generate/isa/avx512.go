package isa

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx512 keeps the tail's mask in K1. K2 is scratch.
type avx512 struct{ avx }

// AVX512 returns the translation to AVX-512 (F, DQ and VL, with BMI2).
func AVX512() Target { return avx512{avx{x86: newX86(), size: reg.S512, count: 32}} }

func (avx512) Name() string { return "AVX512" }

func (x avx512) registers() (int, int) { return len(x86Integers), x.count - 1 }

func (x avx512) setTail(lanes Reg) {
	x.asm.MOVQ(operand.I32(-1), x86Scratch)
	x.asm.BZHIQ(x86Integers[lanes], x86Scratch, x86Scratch)
	x.asm.KMOVW(x86Scratch.As32(), reg.K1)
}

func (x avx512) load(dst int, from Addr, tail bool) {
	if tail {
		x.asm.VMOVUPS_Z(memory(from), reg.K1, x.vec(dst))
		return
	}
	x.asm.VMOVUPS(memory(from), x.vec(dst))
}

func (x avx512) store(to Addr, src int, tail bool) {
	if tail {
		x.asm.VMOVUPS(x.vec(src), reg.K1, memory(to))
		return
	}
	x.asm.VMOVUPS(x.vec(src), memory(to))
}

func (x avx512) clearPastTail(v int) { x.asm.VMOVAPS_Z(x.vec(v), reg.K1, x.vec(v)) }

func (x avx512) loadQuad(dst, quad int, from Addr) {
	if quad == 0 {
		x.asm.VMOVUPS(memory(from), sized(dst, reg.S128))
		return
	}
	x.asm.VINSERTF32X4(operand.U8(quad), memory(from), x.vec(dst), x.vec(dst))
}

func (x avx512) keepWherePositive(v, gate int) {
	x.clear(x.scratch())
	x.asm.VCMPPS(lessThan, x.vec(gate), x.scratch(), reg.K2)
	x.asm.VMOVAPS_Z(x.vec(v), reg.K2, x.vec(v))
}

func (x avx512) reduceLanes(op binaryOp, v int) {
	const swapHalves, swapQuads = 0x4e, 0xb1
	for _, order := range []operand.U8{swapHalves, swapQuads} {
		x.asm.VSHUFF32X4(order, x.vec(v), x.vec(v), x.scratch())
		x.binary(op, v, v, x.count-1)
	}
	x.reduceQuads(op, v)
}
