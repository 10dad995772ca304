package dataset

import (
	"math"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A leaf is how a Parquet file stores one column.
type leaf struct {
	kind
	*parquet.Column
	unsupported, unsigned32 bool
	decimal                 *format.DecimalType
	// element is the definition level from which a list is not empty.
	element int
}

func leafOf(column *parquet.Column) (l leaf) {
	for l.Column = column; ; l.Column = l.Columns()[0] {
		if l.Repeated() {
			l.unsupported, l.list, l.element = l.unsupported || l.list, true, l.MaxDefinitionLevel()
		}
		if l.Leaf() || len(l.Columns()) != 1 {
			break
		}
	}
	if !l.Leaf() || l.Column != column && !l.list {
		return leaf{unsupported: true}
	}
	l.scalar = map[parquet.Kind]scalar{
		parquet.Boolean: scalarBoolean, parquet.Float: scalarFloat, parquet.Double: scalarFloat, parquet.ByteArray: scalarText,
	}[l.Type().Kind()]
	var logical format.LogicalTypeValue
	if t := l.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	switch logical := logical.(type) {
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			l.scalar = scalarUnsigned
		}
		l.unsigned32 = !logical.IsSigned
	case *format.DecimalType:
		l.scalar, l.decimal = scalarFloat, logical
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
	default:
		l.unsupported = l.unsupported || logical != nil || l.Type().Kind() == parquet.Int96 || l.Type().Kind() == parquet.FixedLenByteArray
	}
	return l
}

// word returns the bits of an integer, widened to 64.
func (l *leaf) word(v parquet.Value) uint64 {
	switch {
	case v.Kind() == parquet.Int64:
		return v.Uint64()
	case l.unsigned32:
		return uint64(v.Uint32())
	}
	return uint64(v.Int32())
}

// spell appends a value as a text file would hold it, so that one set of rules converts both.
func (l *leaf) spell(to []byte, v parquet.Value) []byte {
	switch {
	case l.decimal != nil:
		unscaled := new(big.Int)
		if v.Kind() < parquet.ByteArray {
			unscaled.SetInt64(int64(l.word(v)))
		} else if raw := v.ByteArray(); unscaled.SetBytes(raw).Sign() > 0 && raw[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(l.decimal.Scale)), nil)
		return append(to, new(big.Rat).SetFrac(unscaled, scale).FloatString(int(l.decimal.Scale))...)
	case l.scalar == scalarBoolean:
		return strconv.AppendBool(to, v.Boolean())
	case l.scalar == scalarText:
		return append(to, v.ByteArray()...)
	case l.scalar == scalarUnsigned:
		return strconv.AppendUint(to, l.word(v), 10)
	case l.scalar == scalarInteger:
		return strconv.AppendInt(to, int64(l.word(v)), 10)
	}
	value, exact := float(v), float64(exactFloats)
	if v.Kind() == parquet.Float {
		exact = 1 << 24
	}
	if math.Abs(value) >= exact {
		return strconv.AppendFloat(to, value, 'E', 5, 64)
	}
	return strconv.AppendFloat(to, value, 'f', -1, 64)
}

func float(v parquet.Value) float64 {
	if v.Kind() == parquet.Float {
		return float64(v.Float())
	}
	return v.Double()
}

func (l leaf) sample(group parquet.RowGroup, rows int64, see func(cell []byte)) error {
	r := l.open(group)
	defer r.close()
	for range rows {
		values, err := r.next()
		if err != nil {
			return err
		}
		see(r.spellRow(values))
	}
	return nil
}
