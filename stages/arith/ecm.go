package arith

import (
	"math/big"
	"math/bits"
	"sync"
)

const (
	// curvesFrom is where elliptic curves overtake Pollard's rho.
	curvesFrom = 1 << 34
	// maxCurves hands to rho the rare integers whose factors always show together.
	maxCurves = 100
	// stageTwoRatio is how far the second stage reaches beyond the first one's bound.
	stageTwoRatio = 25
)

// effort is the work spent on one curve.
type effort struct {
	bound      uint64
	multiplier []uint64 // the bits of lcm(1…bound), from the second highest down
}

// efforts rise from curve to curve, since most composites have a small factor.
var efforts = sync.OnceValue(func() (list []effort) {
	for _, bound := range []uint64{27, 47, 67, 85, 125, 125, 165, 165, 205} {
		lcm := big.NewInt(1)
		for _, p := range primesUpTo(bound) {
			for power := uint64(p); power <= bound; power *= uint64(p) {
				lcm.Mul(lcm, big.NewInt(int64(p)))
			}
		}
		e := effort{bound: bound}
		for i := lcm.BitLen() - 2; i >= 0; i-- {
			e.multiplier = append(e.multiplier, uint64(lcm.Bit(i)))
		}
		list = append(list, e)
	}
	return list
})

// point is a point of a Montgomery curve in projective form, without its y.
type point struct{ x, z uint64 }

// curve is By² = x³ + Ax² + x, with a24 = (A + 2)/4 (Montgomery 1987).
type curve struct {
	montgomery
	a24 uint64
}

// splitByCurves is Lenstra's elliptic curve method.
func (m montgomery) splitByCurves() (uint64, bool) {
	list := efforts()
	hardest := min(len(list)-1, max(0, bits.Len64(m.n)-38)/3)
	for i := range maxCurves {
		if d := m.tryCurve(uint64(6+i), list[min(i, hardest)]); d != 1 && d != m.n {
			return d, true
		}
	}
	return 0, false
}

// tryCurve returns a divisor of n, which may be 1 or n. It uses Suyama's curve of parameter
// sigma, whose order is a multiple of 12.
func (m montgomery) tryCurve(sigma uint64, e effort) uint64 {
	u, v := sigma*sigma-5, 4*sigma
	inverse, d := inverseMod(4*u*v, m.n)
	if d != 1 {
		return d
	}
	cube := func(x uint64) uint64 { return m.mul(x, m.mul(x, x)) }
	inverse = m.from(inverse)
	x := cube(m.mul(m.from(4*u*u), inverse))                                         // (u/v)³
	a24 := m.mul(cube(m.mul(m.sub(0, m.from(u-v)), inverse)), m.from(4*v*v*(3*u+v))) // (v−u)³(3u+v)/(16u³v)
	c := curve{m, a24}
	q := c.multiply(x, e.multiplier)
	if d := GCD(q.z, m.n); d != 1 {
		return d
	}
	return GCD(c.stageTwo(q, e.bound*stageTwoRatio), m.n)
}

// inverseMod returns 1/a modulo n and gcd(a, n). The first means nothing unless the second is 1.
func inverseMod(a, n uint64) (inverse, gcd uint64) {
	// Euclid's cofactors alternate in sign, so only their sizes are kept.
	r0, r1, t0, t1, negative := n, a, uint64(0), uint64(1), true
	for r1 != 0 {
		r0, r1, t0, t1, negative = r1, r0%r1, t1, t0+r0/r1*t1, !negative
	}
	if negative {
		t0 = n - t0
	}
	return t0, r0
}

// multiply runs Montgomery's ladder from the point (x : 1). It spells out double and sum, to
// share their terms and stay free of calls.
func (c curve) multiply(x uint64, multiplier []uint64) point {
	m := c.montgomery
	low := point{x, m.one()}
	high, swapped := c.double(low), uint64(0)
	for _, bit := range multiplier {
		plus, minus := m.add(low.x, low.z), m.sub(low.x, low.z)
		otherPlus, otherMinus := m.add(high.x, high.z), m.sub(high.x, high.z)
		s, t := m.mul(minus, otherPlus), m.mul(plus, otherMinus)
		if bit != swapped {
			plus, minus = otherPlus, otherMinus
		}
		swapped = bit
		plus, minus = m.mul(plus, plus), m.mul(minus, minus)
		s, t = m.add(s, t), m.sub(s, t)
		high = point{m.mul(s, s), m.mul(x, m.mul(t, t))}
		cross := m.sub(plus, minus)
		low = point{m.mul(plus, minus), m.mul(cross, m.add(minus, m.mul(c.a24, cross)))}
	}
	if swapped == 1 {
		return high
	}
	return low
}

func (c curve) double(p point) point {
	plus, minus := c.add(p.x, p.z), c.sub(p.x, p.z)
	plus, minus = c.mul(plus, plus), c.mul(minus, minus)
	cross := c.sub(plus, minus)
	return point{c.mul(plus, minus), c.mul(cross, c.add(minus, c.mul(c.a24, cross)))}
}

// sum returns p + q, given p − q.
func (c curve) sum(p, q, difference point) point {
	s, t := c.mul(c.sub(p.x, p.z), c.add(q.x, q.z)), c.mul(c.add(p.x, p.z), c.sub(q.x, q.z))
	s, t = c.add(s, t), c.sub(s, t)
	return point{c.mul(difference.z, c.mul(s, s)), c.mul(difference.x, c.mul(t, t))}
}

// stageTwo returns a multiple of every factor of n modulo which q has a prime order up to
// bound. Such an order is 60k ± j for a wheel residue j, and then 60k·q and j·q share their x.
func (c curve) stageTwo(q point, bound uint64) uint64 {
	q2 := c.double(q)
	q3 := c.sum(q2, q, q)
	q5, q6 := c.sum(q3, q2, q), c.double(q3)
	q7, q11 := c.sum(q6, q, q5), c.sum(q6, q5, q)
	q13, q17 := c.sum(q7, q6, q), c.sum(q11, q6, q5)
	q19, q23 := c.sum(q13, q6, q7), c.sum(q17, q6, q11)
	babies := [8]point{q, q7, q11, q13, q17, q19, q23, c.sum(q23, q6, q17)}
	var babyXZ [8]uint64
	for j, baby := range babies {
		babyXZ[j] = c.mul(baby.x, baby.z)
	}
	step := c.double(c.double(c.sum(q13, q2, q11)))
	giant, next := step, c.double(step)
	m, even, odd := c.montgomery, uint64(1), uint64(1)
	for range bound / 60 {
		xz := m.mul(giant.x, giant.z)
		for j := range babies {
			term := m.sub(m.mul(m.sub(giant.x, babies[j].x), m.add(giant.z, babies[j].z)), m.sub(xz, babyXZ[j]))
			even, odd = odd, m.mul(even, term)
		}
		giant, next = next, c.sum(next, step, giant)
	}
	return m.mul(even, odd)
}
