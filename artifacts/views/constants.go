package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
)

// Constant is a column with one value for all the rows of a source. The value is a string, an
// int, a time.Time or a json.RawMessage.
type Constant struct {
	Name  string
	Value any
}

// numericTypes are ordered so that a later one can stand in for an earlier.
var numericTypes = []string{"BIGINT", "HUGEINT", "DOUBLE"}

// sql returns the value as text that casts to its type exactly, or no type for a null.
func (c Constant) sql() (text, sqlType string) {
	switch v := c.Value.(type) {
	case int:
		return fmt.Sprint(v), "BIGINT"
	case time.Time:
		return v.UTC().Format("2006-01-02 15:04:05.000"), "TIMESTAMP"
	case json.RawMessage:
		return jsonSQL(v)
	}
	return fmt.Sprint(c.Value), "VARCHAR"
}

// jsonSQL leaves lists and maps as their JSON text.
func jsonSQL(raw json.RawMessage) (text, sqlType string) {
	if n, ok := new(big.Int).SetString(string(raw), 10); ok && n.IsInt64() {
		return string(raw), "BIGINT"
	} else if ok && n.BitLen() < 128 {
		return string(raw), "HUGEINT"
	}
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return string(raw), "VARCHAR"
	}
	switch value := value.(type) {
	case nil:
		return "", ""
	case bool:
		return string(raw), "BOOLEAN"
	case float64:
		return string(raw), "DOUBLE"
	case string:
		return value, "VARCHAR"
	}
	return string(raw), "VARCHAR"
}

// constantColumn is a constant across all the sources of a view.
type constantColumn struct {
	name, alias, sqlType string
}

// constantColumns gives each constant a type that holds all its values, and a name that no column
// of the table has: on a clash, which DuckDB judges without case, the constant gains an underscore.
func constantColumns(sources []Source) (columns []constantColumn) {
	taken := map[string]bool{}
	for _, source := range sources {
		for _, column := range source.Columns {
			taken[strings.ToLower(column.Name)] = true
		}
		for _, constant := range source.Constants {
			i := slices.IndexFunc(columns, func(c constantColumn) bool { return c.name == constant.Name })
			if i < 0 {
				i, columns = len(columns), append(columns, constantColumn{name: constant.Name})
			}
			_, sqlType := constant.sql()
			columns[i].sqlType = commonType(columns[i].sqlType, sqlType)
		}
	}
	for i := range columns {
		alias := columns[i].name
		for taken[strings.ToLower(alias)] {
			alias += "_"
		}
		columns[i].alias, taken[strings.ToLower(alias)] = alias, true
	}
	return columns
}

func commonType(a, b string) string {
	i, j := slices.Index(numericTypes, a), slices.Index(numericTypes, b)
	switch {
	case a == b || b == "":
		return a
	case a == "":
		return b
	case i >= 0 && j >= 0:
		return numericTypes[max(i, j)]
	}
	return "VARCHAR"
}

func (c constantColumn) literal(source Source) string {
	for _, constant := range source.Constants {
		if constant.Name != c.name {
			continue
		}
		if text, sqlType := constant.sql(); sqlType != "" {
			return Literal(text)
		}
	}
	return "NULL"
}

func (c constantColumn) cast(expression string) string {
	return fmt.Sprintf("%s::%s AS %s", expression, cmp.Or(c.sqlType, "VARCHAR"), identifier(c.alias))
}
