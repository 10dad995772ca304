package train

import (
	"fmt"

	"github.com/sieveline/sieveline/train/cpu"
	"github.com/sieveline/sieveline/train/kernels"
	"github.com/sieveline/sieveline/train/ops"
)

// Device is where a network runs.
type Device struct {
	// Name is the name that it was opened by, and Kernels names the code that runs on it, such as "avx2".
	Name, Kernels string
	newBackend    func() ops.Backend
}

// The names of the devices.
const (
	// CPU has the fastest kernels that this processor can run.
	CPU = "cpu"
	// Portable has the plain Go references, which are slow and serve as an oracle.
	Portable = "portable"
)

// OpenDevice returns the device of the given name.
func OpenDevice(name string) (Device, error) {
	switch name {
	case CPU:
		level, err := kernels.Choose()
		return Device{name, level.String(), func() ops.Backend { return cpu.New(level) }}, err
	case Portable:
		return Device{name, "reference", func() ops.Backend { return ops.Portable{} }}, nil
	}
	return Device{}, fmt.Errorf("this build has no device %q; use %s", name, CPU)
}
