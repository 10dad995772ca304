package table

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go"
)

func TestParquetGoReadsDeltasOfAnyWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := range 65 {
		for _, count := range []int{1, 2, 33, 128, 129, 130, 257, 700} {
			for _, rising := range []bool{false, true} {
				values := make([]uint64, count)
				for i := range values {
					if values[i] = random.Uint64() >> (64 - width); rising && i > 0 {
						values[i] += values[i-1]
					}
				}
				ours := appendDeltas([]byte("before"), values)[len("before"):]
				back, err := parquet.DeltaBinaryPacked.DecodeInt64(nil, ours)
				if err != nil || !bytes.Equal(unsafecast.Slice[byte](back), unsafecast.Slice[byte](values)) {
					t.Fatalf("%d values of %d bits, rising %v, read back wrong: %v", count, width, rising, err)
				}
				if theirs, _ := parquet.DeltaBinaryPacked.EncodeInt64(nil, unsafecast.Slice[int64](values)); len(ours) > len(theirs)+binary.MaxVarintLen64 {
					t.Fatalf("%d values of %d bits, rising %v, take %d bytes and not %d", count, width, rising, len(ours), len(theirs))
				}
			}
		}
	}
}
