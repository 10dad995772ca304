// Package views writes the DuckDB statements that present Parquet files as <stage>.<table>.
package views

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sieveline/sieveline/artifacts/table"
)

// Source is one table of one stage, in one case of one run.
type Source struct {
	Stage, Table string
	Columns      []table.Column
	Files        []string
	Constants    []Constant
}

// Script defines one view for each stage and table, over all the sources of that name.
func Script(sources []Source) string {
	var script strings.Builder
	sources = slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return len(s.Files) == 0 })
	// To DuckDB, a stage that was renamed from Metrics to metrics is one schema.
	for _, stage := range groupBy(sources, func(s Source) string { return strings.Map(foldASCII, s.Stage) }) {
		fmt.Fprintf(&script, "CREATE SCHEMA IF NOT EXISTS %s;\n", identifier(stage[0].Stage))
		for _, view := range groupBy(stage, func(s Source) string { return s.Table }) {
			constants := constantColumns(view)
			var selects []string
			// Files of one schema are read in one scan, which opens only the first until it is run.
			for _, alike := range groupBy(view, func(s Source) string { return fmt.Sprint(s.Columns) }) {
				selects = append(selects, selection(alike, constants))
			}
			fmt.Fprintf(&script, "CREATE OR REPLACE VIEW %s AS\n%s;\n", Name(view[0].Stage, view[0].Table), strings.Join(selects, "\nUNION ALL BY NAME\n"))
		}
	}
	return script.String()
}

func foldASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
}

// Reserved reports whether DuckDB keeps a name for itself, so that no stage's views can go under it.
func Reserved(stage string) bool {
	return slices.Contains([]string{"memory", "system", "temp", "information_schema", "pg_catalog"}, strings.ToLower(stage))
}

// fileColumn carries each row's file to the join with the constants. No table's column has a space.
const fileColumn = "source file"

// selection reads sources that have the same columns. Hive partitioning is off, so that a folder
// named like n=5 adds and replaces nothing.
func selection(sources []Source, constants []constantColumn) string {
	var files []string
	seen := map[string]bool{}
	for _, source := range sources {
		for _, file := range source.Files {
			if !seen[file] {
				seen[file] = true
				files = append(files, Literal(escapeGlob(file)))
			}
		}
	}
	scan := fmt.Sprintf("read_parquet([\n    %s\n  ], hive_partitioning = false", strings.Join(files, ",\n    "))
	if len(sources) == 1 || len(constants) == 0 {
		columns := []string{"*"}
		for _, c := range constants {
			columns = append(columns, c.cast(c.literal(sources[0])))
		}
		return fmt.Sprintf("  SELECT %s FROM %s)", strings.Join(columns, ", "), scan)
	}

	columns, names := []string{fmt.Sprintf("t.* EXCLUDE (%s)", identifier(fileColumn))}, []string{"files"}
	for i, c := range constants {
		columns, names = append(columns, c.cast(fmt.Sprintf("c.c%d", i))), append(names, fmt.Sprintf("c%d", i))
	}
	var rows []string
	for _, source := range sources {
		var paths []string
		for _, file := range source.Files {
			paths = append(paths, Literal(file))
		}
		row := []string{"[" + strings.Join(paths, ", ") + "]"}
		for _, c := range constants {
			row = append(row, c.literal(source))
		}
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	return fmt.Sprintf("  SELECT %s FROM %s, filename = %s) t\n  JOIN (SELECT unnest(files) AS file, * FROM (VALUES\n    %s\n  ) v(%s)) c ON t.%s = c.file",
		strings.Join(columns, ", "), scan, Literal(fileColumn), strings.Join(rows, ",\n    "), strings.Join(names, ", "), identifier(fileColumn))
}

// groupBy keeps the order in which keys first appear.
func groupBy(sources []Source, key func(Source) string) (groups [][]Source) {
	positions := map[string]int{}
	for _, source := range sources {
		k := key(source)
		if _, ok := positions[k]; !ok {
			positions[k], groups = len(groups), append(groups, nil)
		}
		groups[positions[k]] = append(groups[positions[k]], source)
	}
	return groups
}

// Literal quotes text for SQL.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Name is how a query spells the view of a stage's table.
func Name(stage, table string) string { return identifier(stage) + "." + identifier(table) }

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// escapeGlob keeps DuckDB from reading a folder such as "run [2]" as a pattern.
var escapeGlob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace
