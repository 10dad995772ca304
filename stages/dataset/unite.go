package dataset

import (
	"fmt"
	"slices"
)

// unite lists the columns of all the files, as the first has them, and names them. A file's columns
// are matched by name, or by position where it has no names.
func unite(members []*member, o Options) ([]field, error) {
	first := members[0]
	u := union{width: len(first.fields), byName: map[string][]int{}}
	for _, f := range first.fields {
		u.add(f.name, first)
	}
	for _, m := range members {
		if err := u.take(m); err != nil {
			return nil, m.blame(err)
		}
	}
	return u.fields, first.blame(nameFields(u.fields, u.width, o))
}

type union struct {
	fields []field
	// width is that of the first file.
	width  int
	byName map[string][]int
}

func (u *union) add(name string, origin *member) int {
	u.byName[plainName(name)] = append(u.byName[plainName(name)], len(u.fields))
	u.fields = append(u.fields, field{name: name, origin: origin})
	return len(u.fields) - 1
}

func (u *union) take(m *member) error {
	headed, repeats := hasNames(m.fields), map[string]int{}
	if !headed && len(m.fields) != u.width {
		return &Error{Cause: fmt.Sprintf("it has no header and %d columns, where %s has %d", len(m.fields), u.fields[0].origin.Name, u.width), Hint: otherFiles}
	}
	place := func(name string) int {
		known, repeat := u.byName[plainName(name)], repeats[plainName(name)]
		if repeats[plainName(name)]++; repeat < len(known) {
			return known[repeat]
		}
		return u.add(name, m)
	}
	for i, f := range m.fields {
		position := i
		switch {
		case !headed || m == u.fields[0].origin || f.name == "" && i < u.width && u.fields[i].name == "":
			repeats[plainName(u.fields[i].name)]++
		case f.isFiller(i):
			position = -1
		default:
			position = place(f.name)
		}
		if m.positions = append(m.positions, position); position >= 0 {
			u.fields[position].merge(f, m)
		}
	}
	m.fields, m.constants = nil, map[int]string{}
	for _, c := range m.Partition {
		if repeats[plainName(c.Column)] == 0 { // a folder's name never replaces a column
			f, position := field{}, place(c.Column)
			f.see(notation{}, []byte(c.Value))
			u.fields[position].merge(f, m)
			m.constants[position] = c.Value
		}
	}
	if len(u.fields) > 2*mostColumns {
		return &Error{Cause: "it has other columns than the files before it", Hint: otherFiles}
	}
	return nil
}

const otherFiles = "give the files the same columns, or choose among the files with a pattern such as data/*.csv"

// checkColumns demands of each file every column that is read.
func (d *Dataset) checkColumns(members []*member, fields []field) error {
	for _, m := range members {
		present := make([]bool, len(fields))
		for _, position := range slices.DeleteFunc(slices.Clone(m.positions), func(position int) bool { return position < 0 }) {
			present[position] = true
		}
		for i, c := range d.columns {
			if _, constant := m.constants[i]; c != nil && !present[i] && !constant {
				return m.blame(&Error{
					Cause: fmt.Sprintf("it has no column %q, which %s has", c.name, fields[i].origin.Name),
					Hint:  "list the labels that all the files have under columns, or choose among the files with a pattern such as data/*.csv",
				})
			}
		}
	}
	return nil
}
