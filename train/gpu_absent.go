//go:build !gpu

package train

import "errors"

var errNoCUDA = errors.New("this build has no CUDA back end; use --device cpu, or build with -tags gpu as docs/gpu.md shows")

func countCards() (int, error) { return 0, errNoCUDA }

func openCard(int) (card, string, error) { return nil, "", errNoCUDA }
