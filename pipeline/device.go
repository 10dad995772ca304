package main

import (
	"strings"

	"github.com/sieveline/sieveline/stages"
)

var devices = []string{"auto", "cpu", "cuda"}

func chooseDevice(name string) (string, error) {
	switch {
	case name == "auto" || name == "cpu":
		return "cpu", nil
	case strings.HasPrefix(name, "cuda"):
		return "", stages.Blame("--device", "this build has no CUDA back end").Advise("use --device cpu")
	}
	return "", stages.Blame("--device", "there is no device %q", name).Suggest(name, devices)
}
