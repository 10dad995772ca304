package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
)

const mostColumns = 4096

// plainName makes "Is Prime" and is_prime one name.
func plainName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '#' }), "_")
}

func hasNames(fields []field) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.name != "" })
}

// isFiller reports whether the column at a position is the index that pandas and R write first,
// or a spreadsheet's empty margin.
func (f *field) isFiller(position int) bool {
	name := plainName(f.name)
	return name == "" && (position == 0 || f.seen() == 0) || name == "unnamed:_0" || strings.HasPrefix(name, "__index_level_")
}

// nameFields names the columns, of which the first file has so many, and leaves without a name those to drop.
func nameFields(fields []field, width int, o Options) error {
	headed := hasNames(fields[:width])
	if len(o.Names) > width {
		return &Error{Setting: "names", Cause: fmt.Sprintf("it has %d columns, not %d", width, len(o.Names)), Hint: "give one name for each column"}
	}
	for i := range fields {
		f := &fields[i]
		if i < len(o.Names) {
			f.name = o.Names[i]
		}
		if !utf8.ValidString(f.name) {
			return &Error{Cause: fmt.Sprintf("the name of column %d %s", i+1, notUTF8.cause), Hint: notUTF8.hint}
		}
		switch name := plainName(f.name); {
		case !headed && i == 0 && name == "":
			f.name = cmp.Or(o.N, "n")
		case f.isFiller(i):
			f.name = ""
		case name == "":
			f.name = fmt.Sprintf("column_%d", i+1)
		case !o.AsWritten:
			f.name = name
		}
	}
	return nil
}

func findField(fields []field, setting, name string) (int, error) {
	var valid []string
	for i, f := range fields {
		if f.name != "" && plainName(f.name) == plainName(name) {
			return i, nil
		} else if f.name != "" {
			valid = append(valid, f.name)
		}
	}
	return 0, &Error{Setting: setting, Cause: fmt.Sprintf("it has no column %q", name), Given: name, Valid: valid}
}

// byPosition finds the columns that a setting names.
func byPosition[T any](fields []field, setting string, byName map[string]T) (map[int]T, error) {
	found := map[int]T{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		i, err := findField(fields, setting+"."+name, name)
		if err != nil {
			return nil, err
		}
		found[i] = byName[name]
	}
	return found, nil
}

func findFields(fields []field, setting string, names []string) ([]int, error) {
	found := make([]int, len(names))
	for i, name := range names {
		var err error
		if found[i], err = findField(fields, fmt.Sprintf("%s[%d]", setting, i), name); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// inputPositions finds n and the further inputs. A program's column n that cannot be one, such
// as a count with gaps, is an ordinary column.
func inputPositions(fields []field, o Options) ([]int, error) {
	n, err := findField(fields, "n", cmp.Or(o.N, "n"))
	if f := fields[n]; o.AsWritten && o.Inputs == nil && (err != nil || f.gaps || f.negative || f.integers != f.seen()) {
		return nil, nil
	}
	others, errOthers := findFields(fields, "input_columns", o.Inputs)
	return append([]int{n}, slices.DeleteFunc(others, func(i int) bool { return i == n })...), cmp.Or(err, errOthers)
}

// arrange decides what becomes of each of the file's columns.
func (d *Dataset) arrange(fields []field, o Options) error {
	inputs, errInputs := inputPositions(fields, o)
	kept, errKept := findFields(fields, "columns", o.Columns)
	types, errTypes := byPosition(fields, "types", o.Types)
	lengths, errLengths := byPosition(fields, "lengths", o.Lengths)
	if err := cmp.Or(errInputs, errKept, errTypes, errLengths); err != nil {
		return err
	}
	d.columns = make([]*column, len(fields))
	for i, f := range fields {
		if !slices.Contains(inputs, i) && (f.name == "" || o.Columns != nil && !slices.Contains(kept, i)) {
			continue
		}
		if f.stored != nil && f.stored.unsupported {
			return f.origin.blame(&Error{Cause: fmt.Sprintf("column %s holds neither booleans, numbers, text nor lists of those", f.name), Hint: "convert it, or leave it out"})
		}
		d.columns[i] = &column{name: f.name, kind: f.labelKind(o.AsWritten)}
		if name, chosen := types[i]; chosen {
			k := kind{scalar: scalar(slices.Index(scalarNames, name))}
			k.list = f.holdsLists() && (k.scalar <= scalarUnsigned || f.stored != nil)
			d.columns[i].kind = k
		}
	}
	for _, i := range inputs {
		if err := d.addInput(i, fields[i], types[i], lengths[i]); err != nil {
			return err
		}
	}
	return d.declare()
}

// declare builds the schema. An input that was taken apart is also kept as it was written.
func (d *Dataset) declare() error {
	var schema []arrow.Field
	for _, name := range d.Inputs {
		schema = append(schema, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Uint64})
	}
	for i, c := range d.columns {
		isInput := slices.ContainsFunc(d.inputs, func(in input) bool { return in.position == i })
		if c != nil && (!isInput || c.kind != kind{scalar: scalarUnsigned} && c.name != "n") {
			d.labels, schema = append(d.labels, i), append(schema, arrow.Field{Name: c.name, Type: c.arrowType(), Nullable: true})
		}
	}
	if len(schema) == 0 || len(schema) > mostColumns {
		return &Error{Cause: fmt.Sprintf("it would give %d columns, and a table has 1 to %d", len(schema), mostColumns)}
	}
	d.Schema = arrow.NewSchema(schema, nil)
	for _, f := range schema {
		if len(d.Schema.FieldIndices(f.Name)) > 1 {
			return &Error{Cause: fmt.Sprintf("two columns would be named %q", f.Name), Hint: "rename one, in the file or under names"}
		}
	}
	return nil
}
