package table

import (
	"bytes"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/bitpack/unsafecast"
)

// array turns a decoded page into an Arrow column that shares its buffers.
func (p *page) array() arrow.Array {
	switch {
	case p.list:
		return array.MakeFromData(p.lists())
	case p.count < len(p.definitions):
		nulls := len(p.definitions) - p.count
		p.spread()
		return array.MakeFromData(p.leafData(memory.NewBufferBytes(packBits(p.definitions)), nulls))
	}
	return array.MakeFromData(p.leafData(nil, 0))
}

func (p *page) leafData(validity *memory.Buffer, nulls int) arrow.ArrayData {
	buffers := []*memory.Buffer{validity}
	if p.leaf.ID() == arrow.STRING {
		buffers = append(buffers, memory.NewBufferBytes(unsafecast.Slice[byte](p.offsets)))
	}
	return array.NewData(p.leaf, p.count, append(buffers, memory.NewBufferBytes(p.values)), nil, nulls, 0)
}

func (p *page) lists() arrow.ArrayData {
	rows := p.rows()
	offsets, validity := make([]int32, 0, rows+1), make([]byte, (rows+7)/8)
	present, elements := p.present(), int32(0)
	for i, level := range p.definitions {
		if p.repetitions[i] == 0 {
			bitutil.SetBitTo(validity, len(offsets), level >= present-1)
			offsets = append(offsets, elements)
		}
		if level == present {
			elements++
		}
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(validity), memory.NewBufferBytes(unsafecast.Slice[byte](append(offsets, elements)))}
	return array.NewData(p.Type, rows, buffers, []arrow.ArrayData{p.leafData(nil, 0)}, rows-bitutil.CountSetBits(validity, 0, rows), 0)
}

func (p *page) rows() int {
	if p.list {
		return bytes.Count(p.repetitions, []byte{0})
	}
	return p.entries()
}

// spread opens a zeroed slot for each null, as Arrow wants. It works from the end, in place.
func (p *page) spread() {
	rows, next := len(p.definitions), p.count
	switch p.leaf.ID() {
	case arrow.STRING:
		p.offsets = resize(p.offsets, rows+1)
		for i := rows - 1; i >= 0; i-- {
			p.offsets[i+1] = p.offsets[next]
			next -= int(p.definitions[i])
		}
	case arrow.BOOL:
		p.values = resize(p.values, (rows+7)/8)
		for i := rows - 1; i >= 0; i-- {
			next -= int(p.definitions[i])
			bitutil.SetBitTo(p.values, i, p.definitions[i] == 1 && bitutil.BitIsSet(p.values, next))
		}
	default:
		p.values = resize(p.values, rows*p.width)
		for end := rows; end > next; {
			null := bytes.LastIndexByte(p.definitions[:end], 0)
			run := end - null - 1
			copy(p.values[(null+1)*p.width:], p.values[(next-run)*p.width:next*p.width])
			clear(p.values[null*p.width:][:p.width])
			end, next = null, next-run
		}
	}
	p.count = rows
}
