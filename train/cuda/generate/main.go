//go:build gpu

// Generate compiles the kernels to PTX with NVRTC, which needs no GPU. It runs in train/cuda.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"gorgonia.org/cu/nvrtc"
)

var modules = []struct{ name, source, precision string }{
	{"plain", "plain.cu", "FLOAT32"},
	{"float32", "products.cu", "FLOAT32"},
	{"tf32", "products.cu", "TF32"},
	{"bfloat16", "products.cu", "BFLOAT16"},
}

func main() {
	if err := generate("kernels", "ptx"); err != nil {
		log.Fatal(err)
	}
}

func generate(sources, folder string) error {
	for _, module := range modules {
		ptx, err := compile(sources, module.source, module.precision)
		if err != nil {
			return err
		}
		header := fmt.Sprintf("// Code generated from %s with PRECISION=%s. DO NOT EDIT.\n", module.source, module.precision)
		if err := os.WriteFile(filepath.Join(folder, module.name+".ptx"), []byte(header+ptx), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func compile(sources, name, precision string) (string, error) {
	program, err := nvrtc.CreateProgram(fmt.Sprintf("#include %q\n", name), "module.cu")
	if err != nil {
		return "", err
	}
	defer func() { _ = program.Destroy() }()
	// Compute capability 8.0 is the first with TF32 and bfloat16. Without a cache, NVRTC leaves the driver alone.
	options := []string{"--gpu-architecture=compute_80", "--no-cache", "--std=c++17", "--ftz=true", "-I" + sources, "-DPRECISION=" + precision}
	if err := program.Compile(options...); err != nil {
		messages, _ := program.GetLog()
		return "", fmt.Errorf("%s: %w\n%s", name, err, messages)
	}
	ptx, err := program.GetPTX()
	return strings.TrimRight(ptx, "\x00\n") + "\n", err
}
