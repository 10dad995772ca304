package kernels

import (
	"math"
	"slices"
)

// Exponentials is dst = exp(x − shift), and sums dst. The shift is x's greatest element, up to rounding.
func (l Level) Exponentials(dst, x []float32) (shift, sum float32) {
	var results [2]float32
	l.exponentials(dst[:extent(1, len(x), 0, 1)], x, results[:])
	return results[0], results[1]
}

func exponentialsPortable(dst, x, results []float32) {
	shift, sum := slices.Max(x), 0.0
	for i, v := range x {
		dst[i] = float32(math.Exp(float64(v - shift)))
		sum += float64(dst[i])
	}
	results[0], results[1] = shift, float32(sum)
}

// Softmax replaces each column of x by the softmax of scale times that column.
// The scale must be positive. An entry of -Inf gets exactly zero.
func (l Level) Softmax(x Matrix, scale float32) {
	l.softmaxColumns(x.floats(), x.Rows, x.Cols, x.Stride, scale*math.Log2E)
}

// softmaxColumnsPortable works in base 2.
func softmaxColumnsPortable(x []float32, rows, cols, stride int, scale float32) {
	for j := range cols {
		greatest, sum := x[j], float32(0)
		for i := range rows {
			greatest = max(greatest, x[i*stride+j])
		}
		for i := range rows {
			x[i*stride+j] = float32(math.Exp2(float64((x[i*stride+j] - greatest) * scale)))
			sum += x[i*stride+j]
		}
		for i := range rows {
			x[i*stride+j] /= sum
		}
	}
}

// SoftmaxBackward turns d, the gradient of Softmax's result p, into the gradient of its input.
// d is laid out like p.
func (l Level) SoftmaxBackward(d []float32, p Matrix, scale float32) {
	probabilities := p.floats()
	l.softmaxColumnsBackward(d[:len(probabilities)], probabilities, p.Rows, p.Cols, p.Stride, scale)
}

func softmaxColumnsBackwardPortable(d, p []float32, rows, cols, stride int, scale float32) {
	for j := range cols {
		var expected float32
		for i := range rows {
			expected += d[i*stride+j] * p[i*stride+j]
		}
		for i := range rows {
			d[i*stride+j] = (d[i*stride+j] - expected) * p[i*stride+j] * scale
		}
	}
}
