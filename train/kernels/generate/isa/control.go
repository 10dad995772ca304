package isa

import "fmt"

// Label is a place to jump to.
type Label string

// NewLabel returns a label that is unique in the function.
func (m *Machine) NewLabel(purpose string) Label {
	m.labels++
	return Label(fmt.Sprintf("%s%d", purpose, m.labels))
}

// Place puts a label before the next instruction.
func (m *Machine) Place(l Label) { m.label(string(l)) }

// Jump goes to a label.
func (m *Machine) Jump(l Label) { m.jump(string(l)) }

// JumpIf goes to a label if the comparison holds.
func (m *Machine) JumpIf(a Reg, c Cond, b int, l Label) { m.jumpIfConst(a, c, b, string(l)) }

// IfAtLeast runs body if the register that value returns holds bound or more.
// That register is free again inside body.
func (m *Machine) IfAtLeast(value func() Reg, bound int, body func()) {
	skip := m.NewLabel("skip")
	m.Scope(func() { m.JumpIf(value(), Below, bound, skip) })
	m.Scope(body)
	m.Place(skip)
}

// IfGiven runs body unless the slice argument is empty.
func (m *Machine) IfGiven(name string, body func()) {
	m.IfAtLeast(func() Reg { return m.Len(name) }, 1, body)
}

// IfBelow runs body if a < b, without sign.
func (m *Machine) IfBelow(a, b Reg, body func()) {
	skip := m.NewLabel("skip")
	m.jumpIf(a, AtLeast, b, string(skip))
	m.Scope(body)
	m.Place(skip)
}

// Repeat runs body count times, and uses count up. The count must be positive.
func (m *Machine) Repeat(count Reg, body func()) {
	loop := m.NewLabel("repeat")
	m.Place(loop)
	m.Scope(body)
	m.decrementAndRepeat(count, string(loop))
}

// Steps uses count up in steps of each size in turn, for as long as that size fits.
func (m *Machine) Steps(count Reg, sizes []int, body func(size int)) {
	for _, size := range sizes {
		loop, done := m.NewLabel("step"), m.NewLabel("done")
		m.JumpIf(count, Below, size, done)
		m.Place(loop)
		m.Scope(func() { body(size) })
		m.Increase(count, -size)
		m.JumpIf(count, AtLeast, size, loop)
		m.Place(done)
	}
}

// Span is a stretch of a row that a Sweep has reached: whole vectors, or one partial vector.
type Span struct {
	m *Machine
	// Offset is the distance in bytes from the start of the row.
	Offset Reg
	// Vectors is the number of vectors.
	Vectors int
	tail    bool
}

// Sweep covers a row of count floats with spans, and uses count up. Each width in turn is a
// number of vectors, and the last must be 1. What is then left over is a partial vector.
func (m *Machine) Sweep(count Reg, widths []int, body func(Span)) {
	m.Scope(func() {
		offset := m.Int(0)
		sizes := make([]int, len(widths))
		for i, vectors := range widths {
			sizes[i] = vectors * m.Lanes()
		}
		m.Steps(count, sizes, func(size int) {
			body(Span{m: m, Offset: offset, Vectors: size / m.Lanes()})
			m.Increase(offset, size*FloatBytes)
		})
		m.IfAtLeast(func() Reg { return count }, 1, func() {
			m.setTail(count)
			body(Span{m: m, Offset: offset, Vectors: 1, tail: true})
		})
	})
}

// Vec takes enough registers for the span.
func (s Span) Vec() Vec { return s.m.Vec(s.Vectors) }

// In is the span's address in a row.
func (s Span) In(row Reg) Addr { return Indexed(row, s.Offset, 1) }

// Read returns new registers that hold the span of a row.
func (s Span) Read(row Reg) Vec {
	v := s.Vec()
	s.Load(v, s.In(row))
	return v
}

// Write stores the span of a row.
func (s Span) Write(row Reg, v Vec) { s.Store(s.In(row), v) }

// Load reads as many floats as the span has. Lanes past them become zero.
func (s Span) Load(dst Vec, from Addr) {
	for i, r := range dst {
		s.m.load(r, from.Plus(i*s.m.Lanes()*FloatBytes), s.tail)
	}
}

// Store writes as many floats as the span has.
func (s Span) Store(to Addr, src Vec) {
	for i, r := range src {
		s.m.store(to.Plus(i*s.m.Lanes()*FloatBytes), r, s.tail)
	}
}

// Trim clears the lanes past the end of the row.
func (s Span) Trim(v Vec) {
	if s.tail {
		s.m.clearPastTail(v[0])
	}
}
