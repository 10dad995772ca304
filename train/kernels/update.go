package kernels

import (
	"math"
	"slices"
)

// Drain is dst = keep·dst + scale·src, and zeroes src.
func (l Level) Drain(dst, src []float32, keep, scale float32) {
	l.drain(dst[:len(src)], src, keep, scale)
}

func drainPortable(dst, src []float32, keep, scale float32) {
	for i, v := range src {
		dst[i], src[i] = keep*dst[i]+scale*v, 0
	}
}

// SumSquares returns the squared Euclidean norm of x.
func (l Level) SumSquares(x []float32) (sum float64) {
	const exactEnough = 4096 // terms in one float32 sum
	var total [1]float32
	for part := range slices.Chunk(x, exactEnough) {
		l.sumSquares(total[:], part)
		sum += float64(total[0])
	}
	return sum
}

func sumSquaresPortable(total, x []float32) {
	total[0] = 0
	for _, v := range x {
		total[0] += v * v
	}
}

// Adam holds the coefficients of an update, with g the gradient times Scale:
//
//	mean = Beta1·mean + (1 − Beta1)·g
//	square = Beta2·square + (1 − Beta2)·g²
//	weight = Keep·weight + Step·mean / (√square + Epsilon)
//
// A moment no larger than Tiny is stored as zero.
type Adam struct{ Scale, Beta1, Beta2, Epsilon, Keep, Step, Tiny float32 }

// AdamW applies an update to weights and to the two moments, and zeroes grads.
func (l Level) AdamW(u Adam, weights, grads, mean, square []float32) {
	n := len(grads)
	l.adamW(weights[:n], grads, mean[:n], square[:n], u.Scale, u.Beta1, 1-u.Beta1, u.Beta2, 1-u.Beta2, u.Epsilon, u.Keep, u.Step, u.Tiny)
}

func adamWPortable(
	weights, grads, mean, square []float32, scale, keepMean, takeMean, keepSquare, takeSquare, epsilon, keep, step, tiny float32,
) {
	stored := func(moment float32) float32 {
		if max(moment, -moment) > tiny {
			return moment
		}
		return 0
	}
	for i, g := range grads {
		g *= scale
		direction, size := keepMean*mean[i]+takeMean*g, keepSquare*square[i]+takeSquare*g*g
		grads[i], mean[i], square[i] = 0, stored(direction), stored(size)
		weights[i] = keep*weights[i] + step*direction/(float32(math.Sqrt(float64(size)))+epsilon)
	}
}
