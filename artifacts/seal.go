package artifacts

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
)

// Manifests, receipts and run records are JSON objects whose first member is the SHA-256 of all
// the bytes after that member, so that damage to them is noticed as it is in a table.

const sealLength = len(`{"sha256":"",`) + 2*sha256.Size

var errBrokenSeal = errors.New("it does not match its checksum")

func sealOf(rest []byte) []byte { return fmt.Appendf(nil, `{"sha256":"%x",`, sha256.Sum256(rest)) }

func seal(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	rest := append(data[1:], '\n')
	return append(sealOf(rest), rest...), nil
}

func sealed(data []byte) bool {
	return len(data) > sealLength && bytes.HasPrefix(data, sealOf(data[sealLength:]))
}

func unseal(data []byte, v any) error {
	if !sealed(data) {
		return errBrokenSeal
	}
	return json.Unmarshal(data, v)
}
