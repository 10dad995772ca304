package kernels

import "math"

// LayerNorm brings each row of x to mean 0 and variance 1, multiplies by gain and adds bias.
// The rows are as long as gain, and epsilon is added to their variance.
func (l Level) LayerNorm(y, x, gain, bias []float32, epsilon float32) {
	cols := len(gain)
	l.layerNorm(y[:len(x)], x, gain, bias[:cols], len(x)/cols, cols, 1/float32(cols), epsilon)
}

// LayerNormBackward takes the gradient dy of LayerNorm's result. It overwrites dx, and adds to dGain and dBias.
func (l Level) LayerNormBackward(dx, dGain, dBias, dy, x, gain []float32, epsilon float32) {
	cols := len(gain)
	l.layerNormBackward(dx[:len(x)], dGain[:cols], dBias[:cols], dy[:len(x)], x, gain, len(x)/cols, cols, 1/float32(cols), epsilon)
}

func statistics(row []float32, perCol, epsilon float32) (mean, inverseDeviation float32) {
	for _, v := range row {
		mean += v
	}
	mean *= perCol
	var squares float32
	for _, v := range row {
		squares += (v - mean) * (v - mean)
	}
	return mean, 1 / float32(math.Sqrt(float64(squares*perCol+epsilon)))
}

func layerNormPortable(y, x, gain, bias []float32, rows, cols int, perCol, epsilon float32) {
	for i := range rows {
		row := x[i*cols:][:cols]
		mean, scale := statistics(row, perCol, epsilon)
		for j, v := range row {
			y[i*cols+j] = (v-mean)*scale*gain[j] + bias[j]
		}
	}
}

func layerNormBackwardPortable(dx, dGain, dBias, dy, x, gain []float32, rows, cols int, perCol, epsilon float32) {
	for i := range rows {
		row, grad := x[i*cols:][:cols], dy[i*cols:][:cols]
		mean, scale := statistics(row, perCol, epsilon)
		var shift, slope float32
		for j, v := range row {
			shift += grad[j] * gain[j]
			slope += grad[j] * gain[j] * (v - mean) * scale
		}
		for j, v := range row {
			unit := (v - mean) * scale
			dGain[j] += grad[j] * unit
			dBias[j] += grad[j]
			dx[i*cols+j] = (grad[j]*gain[j] - (shift+slope*unit)*perCol) * scale
		}
	}
}
