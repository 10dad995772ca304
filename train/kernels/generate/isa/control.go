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

// Span is a stretch of a row that a Sweep has reached: some vectors, the last of which may be partial.
type Span struct {
	m *Machine
	// Offset is the distance in bytes from the start of the row.
	Offset Reg
	// Vectors is the number of vectors.
	Vectors int
	tail    bool
}

// Sweep covers a row of count floats with spans, and uses count up. Each width in turn is a
// number of vectors. What is left after the last is one span, which ends in a partial vector if need be.
// There is only one tail, so sweeps do not nest.
func (m *Machine) Sweep(count Reg, widths []int, body func(Span)) {
	m.Scope(func() {
		offset, done := m.Int(0), m.NewLabel("swept")
		sizes := make([]int, len(widths))
		for i, vectors := range widths {
			sizes[i] = vectors * m.Lanes()
		}
		m.Steps(count, sizes, func(size int) {
			body(Span{m: m, Offset: offset, Vectors: size / m.Lanes()})
			m.Increase(offset, size*FloatBytes)
		})
		// finish takes the rest, if that is at least the given whole vectors and further lanes.
		finish := func(whole, lanes int) {
			m.IfAtLeast(func() Reg { return count }, whole*m.Lanes()+lanes, func() {
				if lanes > 0 {
					if whole > 0 {
						m.Increase(count, -whole*m.Lanes())
					}
					m.setTail(count)
				}
				body(Span{m: m, Offset: offset, Vectors: whole + lanes, tail: lanes > 0})
				m.Jump(done)
			})
		}
		for whole := widths[len(widths)-1] - 1; whole > 0; whole-- {
			finish(whole, 1)
			finish(whole, 0)
		}
		finish(0, 1)
		m.Place(done)
	})
}

func (s Span) partial(vector int) bool { return s.tail && vector == s.Vectors-1 }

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
		s.m.load(r, from.Plus(i*s.m.Lanes()*FloatBytes), s.partial(i))
	}
}

// Store writes as many floats as the span has.
func (s Span) Store(to Addr, src Vec) {
	for i, r := range src {
		s.m.store(to.Plus(i*s.m.Lanes()*FloatBytes), r, s.partial(i))
	}
}

// Trim clears the lanes past the end of the row.
func (s Span) Trim(v Vec) {
	if s.tail {
		s.m.clearPastTail(v[len(v)-1])
	}
}
