package table

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

// newFooter returns the metadata of a file with no rows. It names no version of this program,
// so that a new build writes the same bytes.
func newFooter(layouts []layout, pairs map[string]string) format.FileMetaData {
	footer := format.FileMetaData{
		Version:   2,
		CreatedBy: "sieveline",
		Schema:    []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(layouts)))}},
		RowGroups: []format.RowGroup{},
	}
	for _, l := range layouts {
		footer.Schema = append(footer.Schema, l.elements()...)
		// Without a declared order, readers ignore the bounds of unsigned columns.
		footer.ColumnOrders = append(footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		footer.KeyValueMetadata = append(footer.KeyValueMetadata, format.KeyValue{Key: key, Value: pairs[key]})
	}
	return footer
}

func (l layout) physical() format.Type {
	switch id := l.leaf.ID(); {
	case id == arrow.BOOL:
		return format.Boolean
	case id == arrow.STRING:
		return format.ByteArray
	case id == arrow.FLOAT32:
		return format.Float
	case id == arrow.FLOAT64:
		return format.Double
	case l.width == 8:
		return format.Int64
	}
	return format.Int32
}

func (l layout) path() []string {
	if l.list {
		return []string{l.Name, "list", "element"}
	}
	return []string{l.Name}
}

// elements returns the column's nodes in the schema tree. A list has the standard three levels.
func (l layout) elements() []format.SchemaElement {
	repetition := thrift.New(format.Required)
	if l.Nullable {
		repetition = thrift.New(format.Optional)
	}
	leaf := format.SchemaElement{Name: l.Name, Type: thrift.New(l.physical()), RepetitionType: repetition}
	switch {
	case l.leaf.ID() == arrow.STRING:
		leaf.LogicalType.Value, leaf.ConvertedType = &format.StringType{}, thrift.New(deprecated.UTF8)
	case arrow.IsInteger(l.leaf.ID()):
		narrowest := deprecated.Uint8
		if l.signed() {
			narrowest = deprecated.Int8
		}
		leaf.LogicalType.Value = &format.IntType{BitWidth: int8(8 * l.width), IsSigned: l.signed()}
		leaf.ConvertedType = thrift.New(narrowest + deprecated.ConvertedType(bits.TrailingZeros(uint(l.width))))
	}
	if !l.list {
		return []format.SchemaElement{leaf}
	}
	leaf.Name, leaf.RepetitionType = "element", thrift.New(format.Required)
	one := thrift.New(int32(1))
	return []format.SchemaElement{
		{Name: l.Name, RepetitionType: repetition, NumChildren: one, ConvertedType: thrift.New(deprecated.List), LogicalType: format.LogicalType{Value: &format.ListType{}}},
		{Name: "list", RepetitionType: thrift.New(format.Repeated), NumChildren: one},
		leaf,
	}
}
