package ops

import "math"

// SGD is the update w = Keep·w − Step·g.
type SGD struct {
	Keep float32 // 1 − rate · weight decay
	Step float32 // the rate times the clipping factor
}

// AdamW is the update of Loshchilov and Hutter, with g scaled by GradScale first:
//
//	mean = Beta1·mean + (1 − Beta1)·g
//	square = Beta2·square + (1 − Beta2)·g²
//	w = Keep·w − Step·mean / (√square·RootScale + Epsilon)
//
// A moment smaller than TinyMoment is stored as zero.
type AdamW struct {
	GradScale    float32 // the clipping factor
	Beta1, Beta2 float32
	Keep         float32 // 1 − rate · weight decay
	Step         float32 // rate / (1 − Beta1^t)
	RootScale    float32 // 1 / √(1 − Beta2^t)
	Epsilon      float32
}

// TinyMoment keeps the moments of rarely used embeddings from decaying into subnormal numbers,
// which many processors handle a hundred times more slowly.
const TinyMoment = 1e-30

// Drain implements Backend.
func (Portable) Drain(dst, src []float32) {
	addScaled(dst, src, 1)
	clear(src)
}

// SumSquares implements Backend.
func (Portable) SumSquares(x []float32) float64 {
	var sum float64
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return sum
}

// SGD implements Backend.
func (Portable) SGD(u SGD, weights, grads []float32) {
	for i, g := range grads {
		weights[i] = u.Keep*weights[i] - u.Step*g
	}
	clear(grads)
}

// AdamW implements Backend.
func (Portable) AdamW(u AdamW, weights, grads, mean, square []float32) {
	for i, g := range grads {
		g *= u.GradScale
		mean[i] = flushTiny(u.Beta1*mean[i] + (1-u.Beta1)*g)
		square[i] = flushTiny(u.Beta2*square[i] + (1-u.Beta2)*g*g)
		root := float32(math.Sqrt(float64(square[i])))
		weights[i] = u.Keep*weights[i] - u.Step*mean[i]/(root*u.RootScale+u.Epsilon)
	}
	clear(grads)
}

func flushTiny(x float32) float32 {
	if -TinyMoment < x && x < TinyMoment {
		return 0
	}
	return x
}
