// Package isa is the small vector instruction set that the kernels are written in,
// with its translations to AVX2, AVX-512 and NEON.
package isa

// Reg is a 64-bit integer register.
type Reg int

// Addr is the address Base + Index*Scale + Offset, in bytes. A zero Scale means no index.
type Addr struct {
	Base, Index   Reg
	Scale, Offset int
}

// At is the address that base holds.
func At(base Reg) Addr { return Addr{Base: base} }

// Indexed is the address base + index*scale. The scale is 1, 2, 4 or 8.
func Indexed(base, index Reg, scale int) Addr { return Addr{Base: base, Index: index, Scale: scale} }

// Plus moves the address by a number of bytes.
func (a Addr) Plus(bytes int) Addr {
	a.Offset += bytes
	return a
}

// Cond compares two integers, without sign.
type Cond int

// The comparisons.
const (
	Equal Cond = iota
	NotEqual
	Below
	AtLeast
)

// slot is the place of an argument in Go's stack frame.
type slot struct {
	name   string
	offset int
}

// binaryOp is an operation on two vectors.
type binaryOp int

const (
	add binaryOp = iota
	sub
	mul
	div
	maximum // a NaN in the second operand comes through
	interleaveLow
	interleaveHigh
)

// Target translates to one processor's assembly.
type Target interface {
	// Name is the suffix of the target's functions.
	Name() string
	// Assembly returns the source file of the functions emitted so far.
	Assembly() ([]byte, error)

	lanes() int
	registers() (integers, vectors int)
	begin(name, signature string, argumentBytes int)
	end()
	flushDenormals(body func())

	integerTarget
	vectorTarget
}

type integerTarget interface {
	loadArgument(dst Reg, from slot)
	label(name string)
	jump(label string)
	jumpIf(a Reg, c Cond, b Reg, label string)
	jumpIfConst(a Reg, c Cond, b int, label string)
	decrementAndRepeat(counter Reg, label string)

	// Set puts a constant in dst.
	Set(dst Reg, value int)
	// Address puts the address itself in dst, so it also copies and adds integers.
	Address(dst Reg, a Addr)
	// Multiply is dst *= by.
	Multiply(dst, by Reg)
	// Double doubles dst a number of times.
	Double(dst Reg, times int)
	// LoadIndex reads 32 bits, without sign.
	LoadIndex(dst Reg, from Addr)
	// Prefetch asks for the cache line at an address, which need not be valid.
	Prefetch(a Addr)
}

// vectorTarget works on single vector registers, given by number. The tail is the first
// few lanes, as chosen by setTail. Loading it clears the other lanes, and neither loading
// nor storing it touches their memory.
type vectorTarget interface {
	setTail(lanes Reg)
	load(dst int, from Addr, tail bool)
	store(to Addr, src int, tail bool)
	clearPastTail(v int)
	storeFirstLane(to Addr, src int)
	loadQuad(dst, quad int, from Addr)
	broadcast(dst int, from Addr)
	broadcastArgument(dst int, from slot)
	fill(dst int, value float32)

	move(dst, src int)
	binary(op binaryOp, dst, a, b int)
	mulAdd(dst, a, b, c int)
	sqrt(dst, src int)
	shiftLeft(v, bits int)
	keepWherePositive(v, gate int)
	reduceLanes(op binaryOp, v int) // add or maximum
}
