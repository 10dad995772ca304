package dataset

import (
	"math"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// A scalar is the type of a column, or of its lists' elements.
type scalar int

const (
	scalarInteger scalar = iota
	scalarUnsigned
	scalarFloat
	scalarBoolean
	scalarText
)

var (
	scalarNames = []string{"integer", "unsigned", "float", "boolean", "text"}
	arrowTypes  = []arrow.DataType{
		arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Uint64, arrow.PrimitiveTypes.Float64,
		arrow.FixedWidthTypes.Boolean, arrow.BinaryTypes.String,
	}
)

type kind struct {
	scalar scalar
	list   bool
}

func (k kind) arrowType() arrow.DataType {
	if k.list {
		return arrow.ListOf(arrowTypes[k.scalar])
	}
	return arrowTypes[k.scalar]
}

// A column collects a batch of one of the file's columns.
type column struct {
	kind
	notation
	name string
	// words has an entry for each value: its bits, or where its text ends.
	words []uint64
	text  []byte
	// ends says where each row's list ends in words.
	ends     []uint64
	nulls    []int
	elements []integer
}

func (c *column) rows() int {
	if c.list {
		return len(c.ends)
	}
	return len(c.words)
}

func (c *column) reset() {
	c.words, c.text, c.ends, c.nulls = c.words[:0], c.text[:0], c.ends[:0], c.nulls[:0]
}

func (c *column) addNull() {
	if c.nulls = append(c.nulls, c.rows()); c.list {
		c.endList()
	} else {
		c.words = append(c.words, uint64(len(c.text)))
	}
}

func (c *column) endList() { c.ends = append(c.ends, uint64(len(c.words))) }

// addCell adds a row from its text.
func (c *column) addCell(cell []byte) (problem *flaw) {
	if len(cell) == 0 || c.scalar != scalarText && cell[0]-'0' > 9 && missing(cell) {
		c.addNull()
		return nil
	}
	if !c.list {
		return c.addValue(cell)
	}
	c.elements, problem = list(c.elements[:0], cell)
	for i := 0; i < len(c.elements) && problem == nil; i++ {
		problem = c.addInteger(c.elements[i])
	}
	c.endList()
	return problem
}

func (c *column) addValue(cell []byte) *flaw {
	switch c.scalar {
	case scalarText:
		c.text = append(c.text, cell...)
		if c.words = append(c.words, uint64(len(c.text))); !utf8.Valid(cell) {
			return notUTF8
		}
	case scalarBoolean:
		value, ok := boolean(cell)
		if c.addBoolean(value); !ok {
			return notBoolean
		}
	case scalarFloat:
		value, ok := c.float(cell)
		if c.words = append(c.words, math.Float64bits(value)); !ok {
			return notNumber
		}
	default:
		value, problem := c.integer(cell)
		if problem != nil {
			return problem
		}
		return c.addInteger(value)
	}
	return nil
}

func (c *column) addBoolean(value bool) {
	var word uint64
	if value {
		word = 1
	}
	c.words = append(c.words, word)
}

func (c *column) addInteger(value integer) *flaw {
	word := value.magnitude
	switch {
	case !value.negative && word > math.MaxInt64 && c.scalar == scalarInteger:
		return aboveInt64
	case !value.negative:
	case c.scalar == scalarUnsigned:
		return belowZero
	case word > 1<<63:
		return tooLarge
	default:
		word = -word
	}
	c.words = append(c.words, word)
	return nil
}

// array returns the batch, which is valid until the next reset.
func (c *column) array() arrow.Array {
	var valid *memory.Buffer
	if len(c.nulls) > 0 {
		valid = bitmap(c.rows())
		bitutil.SetBitsTo(valid.Bytes(), 0, int64(c.rows()), true)
		for _, row := range c.nulls {
			bitutil.ClearBit(valid.Bytes(), row)
		}
	}
	if !c.list {
		return array.MakeFromData(c.values(valid, len(c.nulls)))
	}
	buffers := []*memory.Buffer{valid, offsets(c.ends)}
	return array.MakeFromData(array.NewData(c.arrowType(), c.rows(), buffers, []arrow.ArrayData{c.values(nil, 0)}, len(c.nulls), 0))
}

func (c *column) values(valid *memory.Buffer, nulls int) arrow.ArrayData {
	buffers := []*memory.Buffer{valid, memory.NewBufferBytes(arrow.Uint64Traits.CastToBytes(c.words))}
	switch c.scalar {
	case scalarText:
		buffers = []*memory.Buffer{valid, offsets(c.words), memory.NewBufferBytes(c.text)}
	case scalarBoolean:
		buffers[1] = bitmap(len(c.words))
		bits := buffers[1].Bytes()
		for i, word := range c.words {
			bits[i>>3] |= byte(word) << (i & 7)
		}
	}
	return array.NewData(arrowTypes[c.scalar], len(c.words), buffers, nil, nulls, 0)
}

func bitmap(bits int) *memory.Buffer {
	return memory.NewBufferBytes(make([]byte, (bits+7)/8))
}

func offsets(ends []uint64) *memory.Buffer {
	all := make([]int32, 1+len(ends))
	for i, end := range ends {
		all[i+1] = int32(end)
	}
	return memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(all))
}
