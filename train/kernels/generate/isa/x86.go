package isa

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

var x86Integers = []reg.GPPhysical{
	reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI,
	reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
}

// x86Scratch holds values within one operation, except that AVX2 keeps the tail's mask in it.
var x86Scratch = reg.R15

// x86 is the part of the translation that has nothing to do with vectors.
type x86 struct {
	asm       *build.Context
	constants map[uint32]operand.Mem
}

func newX86() x86 {
	asm := build.NewContext()
	asm.ConstraintExpr("amd64")
	return x86{asm: asm, constants: map[uint32]operand.Mem{}}
}

func (x x86) Assembly() ([]byte, error) {
	file, err := x.asm.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "train/kernels/generate"}).Print(file)
}

func (x x86) begin(name, signature string, _ int) {
	x.asm.Function(name)
	x.asm.Attributes(attr.NOSPLIT)
	x.asm.SignatureExpr(signature)
}

// end clears the upper halves, or the SSE code that Go compiles to would stall.
func (x x86) end() {
	x.asm.VZEROUPPER()
	x.asm.RET()
}

func (x x86) flushDenormals(body func()) {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	saved, changed := x.asm.AllocLocal(4), x.asm.AllocLocal(4)
	x.asm.VSTMXCSR(saved)
	x.asm.MOVL(saved, x86Scratch.As32())
	x.asm.ORL(operand.U32(flushToZero|denormalsAreZero), x86Scratch.As32())
	x.asm.MOVL(x86Scratch.As32(), changed)
	x.asm.VLDMXCSR(changed)
	body()
	x.asm.VLDMXCSR(saved)
}

func (x x86) constant(value float32) operand.Mem {
	bits := math.Float32bits(value)
	if _, ok := x.constants[bits]; !ok {
		x.constants[bits] = x.asm.ConstData(fmt.Sprintf("float%08x", bits), operand.U32(bits))
	}
	return x.constants[bits]
}

func memory(a Addr) operand.Mem {
	m := operand.Mem{Base: x86Integers[a.Base], Disp: a.Offset}
	if a.Scale != 0 {
		m.Index, m.Scale = x86Integers[a.Index], uint8(a.Scale)
	}
	return m
}

func (x x86) loadArgument(dst Reg, from slot) {
	x.asm.MOVQ(operand.NewParamAddr(from.name, from.offset), x86Integers[dst])
}

func (x x86) label(name string) { x.asm.Label(name) }

func (x x86) jump(label string) { x.asm.JMP(operand.LabelRef(label)) }

func (x x86) branch(c Cond, label string) {
	jumps := [...]func(operand.Op){Equal: x.asm.JEQ, NotEqual: x.asm.JNE, Below: x.asm.JCS, AtLeast: x.asm.JCC}
	jumps[c](operand.LabelRef(label))
}

func (x x86) jumpIf(a Reg, c Cond, b Reg, label string) {
	x.asm.CMPQ(x86Integers[a], x86Integers[b])
	x.branch(c, label)
}

func (x x86) jumpIfConst(a Reg, c Cond, b int, label string) {
	x.asm.CMPQ(x86Integers[a], operand.I32(b))
	x.branch(c, label)
}

func (x x86) decrementAndRepeat(counter Reg, label string) {
	x.asm.DECQ(x86Integers[counter])
	x.branch(NotEqual, label)
}

func (x x86) Set(dst Reg, value int) { x.asm.MOVQ(operand.I32(value), x86Integers[dst]) }

func (x x86) Address(dst Reg, a Addr) {
	switch {
	case a == At(a.Base):
		x.asm.MOVQ(x86Integers[a.Base], x86Integers[dst])
	case a == Indexed(dst, a.Index, 1):
		x.asm.ADDQ(x86Integers[a.Index], x86Integers[dst])
	case a == At(dst).Plus(a.Offset):
		x.asm.ADDQ(operand.I32(a.Offset), x86Integers[dst])
	default:
		x.asm.LEAQ(memory(a), x86Integers[dst])
	}
}

func (x x86) Multiply(dst, by Reg) { x.asm.IMULQ(x86Integers[by], x86Integers[dst]) }

func (x x86) Double(dst Reg, times int) { x.asm.SHLQ(operand.U8(times), x86Integers[dst]) }

func (x x86) LoadIndex(dst Reg, from Addr) { x.asm.MOVL(memory(from), x86Integers[dst].As32()) }

func (x x86) Prefetch(a Addr) { x.asm.PREFETCHT0(memory(a)) }
