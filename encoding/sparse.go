package encoding

import "fmt"

// sparse places s = n − origin in an M×N×O grid and keeps the indices of its one cell.
type sparse struct{}

// MaxSide is the longest side of a sparse shape.
const MaxSide = 1 << 30

func (sparse) fit(s Scheme, first, last uint64) (Scheme, error) {
	if len(s.Shape) != 3 {
		return s, &Misfit{"shape", fmt.Sprintf("a shape has three sides, not %d", len(s.Shape)), "write it as [M, N, O]"}
	}
	if first < s.Origin {
		return s, &Misfit{"origin", fmt.Sprintf("the input starts at %d, below the origin %d", first, s.Origin),
			fmt.Sprintf("use an origin of at most %d, or leave it out", first)}
	}
	m, n, o := uint64(s.Shape[0]), uint64(s.Shape[1]), uint64(s.Shape[2])
	highest := last - s.Origin
	if highest/(n*o) < m {
		return s, nil
	}
	cause := fmt.Sprintf("[%d, %d, %d] holds %d integers from the origin %d, and the input reaches %d",
		m, n, o, m*n*o, s.Origin, last)
	// O decides what a model can learn, so the hint keeps it while M and N can make the room.
	o = max(o, highest/(MaxSide*MaxSide)+1)
	n = max(n, highest/o/MaxSide+1)
	return s, &Misfit{"shape", cause, fmt.Sprintf("shape: [%d, %d, %d] would fit", highest/o/n+1, n, o)}
}

func (sparse) features(s Scheme) []Feature {
	return []Feature{{"m_index", s.Shape[0]}, {"n_index", s.Shape[1]}, {"o_index", s.Shape[2]}}
}

func (sparse) encode(s Scheme, integers []uint64, columns [][]int32) {
	sideN, sideO := uint64(s.Shape[1]), uint64(s.Shape[2])
	ms, ns, os := columns[0][:len(integers)], columns[1][:len(integers)], columns[2][:len(integers)]
	// Neighbours mostly share a line of the grid, which saves both divisions.
	var m, n int32
	var lineStart uint64
	for i, integer := range integers {
		position := integer - s.Origin
		if position < lineStart || position-lineStart >= sideO {
			line := position / sideO
			m, n, lineStart = int32(line/sideN), int32(line%sideN), line*sideO
		}
		ms[i], ns[i], os[i] = m, n, int32(position-lineStart)
	}
}
