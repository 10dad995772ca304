package kernels

// Saturate keeps the multipliers busy on registers alone, and returns the number of floating-point
// operations done. Timing it gives the peak that products are measured against.
func (l Level) Saturate(rounds int) int {
	l.peak(max(rounds, 1))
	return max(rounds, 1) * perRound * levels[l].lanes * 2
}

// perRound is the number of multiply-adds in one round.
const perRound = 24

func peakPortable(rounds int) {
	var sums, terms [perRound]float32
	for range rounds {
		for i, v := range &terms {
			sums[i] += v * v
		}
	}
}
