package table

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The parts of a zstd frame (RFC 8878, section 3.1.1), for the pages that are better spelled out than compressed.
const (
	frameHeader     = "\x28\xb5\x2f\xfd\xa0" // one segment, whose size follows in four bytes
	rawBlock        = 0 << 1
	compressedBlock = 2 << 1
	lastBlock       = 1
	mostBlockBytes  = 128 << 10
)

// frame appends e.body to dst, compressed and under its header. It also returns the size that
// the page would have uncompressed.
func (e *encoder) frame(dst []byte, header format.PageHeader) (_ []byte, uncompressed int64, err error) {
	size := len(e.body)
	switch {
	case e.cycledSize > 0:
		size, e.cycledSize = e.cycledSize, 0
		e.scratch = compressCycle(e.scratch[:0], e.body, size)
	case header.DataPageHeader.V.Encoding == format.DeltaBinaryPacked && e.endsInNoise():
		e.scratch = appendRawFrame(e.scratch[:0], e.body)
	default:
		if e.scratch, err = codec.Encode(e.scratch, e.body); err != nil {
			return nil, 0, err
		}
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(size), int32(len(e.scratch))
	header.CRC = int32(crc32.ChecksumIEEE(e.scratch))
	prefix, err := thrift.Marshal(protocol, &header)
	return extend(extend(dst, prefix), e.scratch), int64(len(prefix) + size), err
}

// endsInNoise reports whether the body is long, and zstd can do next to nothing for its last bytes.
// Packed deltas mostly are like that throughout.
func (e *encoder) endsInNoise() bool {
	const sample = 8 << 10
	if len(e.body) < 8*sample {
		return false
	}
	var err error
	e.scratch, err = codec.Encode(e.scratch, e.body[len(e.body)-sample:])
	return err == nil && len(e.scratch) > sample-sample/32
}

func appendFrameHeader(dst []byte, size int) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, frameHeader...), uint32(size))
}

func appendBlock(dst []byte, kind int, content []byte) []byte {
	header := len(content)<<3 | kind
	return extend(append(dst, byte(header), byte(header>>8), byte(header>>16)), content)
}

func appendRawFrame(dst, content []byte) []byte {
	dst = appendFrameHeader(slices.Grow(dst, len(content)+len(content)/4), len(content))
	for ; len(content) > mostBlockBytes; content = content[mostBlockBytes:] {
		dst = appendBlock(dst, rawBlock, content[:mostBlockBytes])
	}
	return appendBlock(dst, rawBlock|lastBlock, content)
}
