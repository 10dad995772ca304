package train

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/sieveline/sieveline/train/cpu"
	"github.com/sieveline/sieveline/train/kernels"
	"github.com/sieveline/sieveline/train/nets"
	"github.com/sieveline/sieveline/train/ops"
)

// Device is where a network runs.
type Device struct {
	// Name is the name that it was opened by, and Kernels names the code that runs on it, such as "avx2", or the card.
	Name, Kernels string
	newBackend    func() ops.Backend // for the host
	card          card
	precision     ops.Precision
}

// card is a device with memory of its own.
type card interface {
	newLearner(j *Job, l *nets.Layout, c course, p parameters) (learner, error)
	newExecutor(l *nets.Layout, weights []float32, precision ops.Precision) executor
}

// The names of the devices.
const (
	// CPU has the fastest kernels that this processor can run.
	CPU = "cpu"
	// Portable has the plain Go references, which are slow and serve as an oracle.
	Portable = "portable"
	// CUDA is the first NVIDIA GPU, and "cuda:N" is the one with that number. They need the build tag gpu.
	CUDA = "cuda"
)

// OpenDevice returns the device of the given name, at float32.
func OpenDevice(name string) (Device, error) {
	if name == Portable {
		return Device{Name: name, Kernels: "reference", newBackend: func() ops.Backend { return ops.Portable{} }}, nil
	}
	number, isCard := CardNumber(name)
	if name != CPU && !isCard {
		return Device{}, fmt.Errorf("there is no device %q; use %s or %s", name, CPU, CUDA)
	}
	level, err := kernels.Choose()
	d := Device{Name: name, Kernels: level.String(), newBackend: func() ops.Backend { return cpu.New(level) }, precision: ops.Float32}
	if err == nil && isCard {
		d.card, d.Kernels, err = openCard(number)
	}
	return d, err
}

// CardNumber returns the number of the GPU that a device's name stands for, if it stands for one.
func CardNumber(name string) (number int, isCard bool) {
	digits, numbered := strings.CutPrefix(name, CUDA+":")
	n, err := strconv.ParseUint(digits, 10, 16)
	return int(n), name == CUDA || numbered && err == nil
}

// Cards names every GPU that this build can use. If there is none, the error says why.
func Cards() (names []string, err error) {
	count, err := countCards()
	for number := range count {
		if _, _, err = openCard(number); err == nil {
			names = append(names, fmt.Sprint(CUDA, ":", number))
		}
	}
	if names == nil {
		return nil, err
	}
	return names, nil
}

// At returns the device with another precision for its matrix products. None means float32.
func (d Device) At(precision ops.Precision) (Device, error) {
	if d.precision = cmp.Or(precision, ops.Float32); d.card == nil && d.precision != ops.Float32 {
		return d, fmt.Errorf("%s needs a GPU, and the device is %s; use --device cuda, or set it to float32", precision, d.Name)
	}
	return d, nil
}

func (d Device) newLearner(j *Job, l *nets.Layout, c course, p parameters) (learner, error) {
	if d.card != nil {
		return d.card.newLearner(j, l, c, p)
	}
	return newHostLearner(j, l, c, p), nil
}

func (d Device) newExecutor(l *nets.Layout, weights []float32) executor {
	if d.card != nil {
		return d.card.newExecutor(l, weights, d.precision)
	}
	return hostExecutor{l, weights, d.newBackend}
}
