// Package table writes Arrow record batches as Parquet files and scans them back.
//
// It assembles pages itself from parquet-go's encodings and metadata, because that library's
// writers take values one at a time and an Arrow column is already a page in all but its
// encoding. All the columns of a file break into pages at the same rows, so that a page of each
// makes one record batch. The reader relies on that, and is only for files written here.
package table

import (
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
)

// Column describes a column in a manifest. Type is a name such as "uint64" or "list<float32>".
type Column struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable,omitempty"`
}

var scalarTypes = map[string]arrow.DataType{
	"bool":    arrow.FixedWidthTypes.Boolean,
	"int8":    arrow.PrimitiveTypes.Int8,
	"int16":   arrow.PrimitiveTypes.Int16,
	"int32":   arrow.PrimitiveTypes.Int32,
	"int64":   arrow.PrimitiveTypes.Int64,
	"uint8":   arrow.PrimitiveTypes.Uint8,
	"uint16":  arrow.PrimitiveTypes.Uint16,
	"uint32":  arrow.PrimitiveTypes.Uint32,
	"uint64":  arrow.PrimitiveTypes.Uint64,
	"float32": arrow.PrimitiveTypes.Float32,
	"float64": arrow.PrimitiveTypes.Float64,
	"string":  arrow.BinaryTypes.String,
}

// Columns describes the fields of a schema.
func Columns(schema *arrow.Schema) []Column {
	columns := make([]Column, schema.NumFields())
	for i, field := range schema.Fields() {
		columns[i] = Column{Name: field.Name, Type: typeName(field.Type), Nullable: field.Nullable}
	}
	return columns
}

// Schema is the inverse of Columns. An unknown type becomes Arrow's null type, which can be
// neither written nor scanned.
func Schema(columns []Column) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: column.Name, Type: namedType(column.Type), Nullable: column.Nullable}
	}
	return arrow.NewSchema(fields, nil)
}

func typeName(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.ListType:
		return "list<" + typeName(t.Elem()) + ">"
	case *arrow.StringType:
		return "string"
	}
	return t.Name()
}

func namedType(name string) arrow.DataType {
	if element, ok := strings.CutPrefix(name, "list<"); ok {
		return arrow.ListOf(namedType(strings.TrimSuffix(element, ">")))
	}
	if t, ok := scalarTypes[name]; ok {
		return t
	}
	return arrow.Null
}

// layout is how one field maps onto a Parquet leaf column.
type layout struct {
	arrow.Field
	leaf  arrow.DataType // the field's type, or its elements' for a list
	list  bool
	width int // bytes a value, or 0 for booleans and strings
}

func layoutOf(field arrow.Field) (layout, error) {
	l := layout{Field: field, leaf: field.Type}
	if list, ok := field.Type.(*arrow.ListType); ok {
		l.leaf, l.list = list.Elem(), true
	}
	if scalarTypes[typeName(l.leaf)] == nil {
		return l, fmt.Errorf("column %q has type %s: a table holds booleans, integers, floats, strings and lists of those", field.Name, field.Type)
	}
	if fixed, ok := l.leaf.(arrow.FixedWidthDataType); ok {
		l.width = fixed.BitWidth() / 8
	}
	return l, nil
}

// present is the definition level of a value that is there. In a list, one less is an empty
// list. In a nullable column, 0 is null.
func (l layout) present() byte {
	var level byte
	if l.Nullable {
		level++
	}
	if l.list {
		level++
	}
	return level
}

// narrow reports whether the column holds integers of 8 or 16 bits.
func (l layout) narrow() bool { return l.width == 1 || l.width == 2 }

func (l layout) signed() bool { return arrow.IsSignedInteger(l.leaf.ID()) }
