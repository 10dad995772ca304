package table

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// bounds are the least and greatest of some integers. Signed ones have their sign bit flipped,
// so that every type compares as unsigned.
//
// Only integer columns get statistics. Readers disagree on where NaN sorts, so bounds on floats
// can hide rows, and nothing is gained by skipping row groups on booleans or short texts.
type bounds struct{ low, high uint64 }

const signBit = 1 << 63

var noBounds = bounds{low: math.MaxUint64}

func signedOf(bound uint64) int64 { return int64(bound ^ signBit) }

func (b bounds) union(other bounds) bounds {
	return bounds{min(b.low, other.low), max(b.high, other.high)}
}

func (p *page) bounds() bounds {
	if p.count == 0 {
		return noBounds
	}
	switch p.leaf.ID() {
	case arrow.UINT8:
		return extremes(p.values, 0)
	case arrow.UINT16:
		return extremes(unsafecast.Slice[uint16](p.values), 0)
	case arrow.INT8:
		return extremes(unsafecast.Slice[int8](p.values), signBit)
	case arrow.INT16:
		return extremes(unsafecast.Slice[int16](p.values), signBit)
	case arrow.UINT32:
		low, high, _ := parquet.Uint(32).Type().NewPage(0, p.count, encoding.Int32ValuesFromBytes(p.values)).Bounds()
		return bounds{uint64(low.Uint32()), uint64(high.Uint32())}
	case arrow.UINT64:
		return extremes(unsafecast.Slice[uint64](p.values), 0)
	case arrow.INT32:
		return extremes(unsafecast.Slice[int32](p.values), signBit)
	case arrow.INT64:
		return extremes(unsafecast.Slice[int64](p.values), signBit)
	}
	return noBounds
}

// extremes uses one branch where min and max would use conditional moves: it is rarely taken,
// and so does not chain one value to the next.
func extremes[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint64](values []T, flip uint64) bounds {
	low, high := values[0], values[0]
	first, width := uint64(low), uint64(0)
	for _, v := range values {
		if uint64(v)-first > width {
			low, high = min(low, v), max(high, v)
			first, width = uint64(low), uint64(high)-uint64(low)
		}
	}
	return bounds{uint64(low) ^ flip, uint64(high) ^ flip}
}

func (l layout) statistics(b bounds, nulls int64) format.Statistics {
	statistics := format.Statistics{NullCount: nulls}
	if b == noBounds {
		return statistics
	}
	if l.signed() {
		b = bounds{b.low ^ signBit, b.high ^ signBit}
	}
	size := max(l.width, 4)
	statistics.MinValue = binary.LittleEndian.AppendUint64(nil, b.low)[:size]
	statistics.MaxValue = binary.LittleEndian.AppendUint64(nil, b.high)[:size]
	return statistics
}
