package inspect

import (
	"context"
	"strings"

	"github.com/sieveline/sieveline/artifacts"
)

// measureTables gives the columns that name a row, for each table whose floats are measures.
var measureTables = map[string][]string{"metrics": {"metric", "class"}, "baselines": {"metric"}, "distances": {"range"}}

// measuresOf reads an artifact's measures, each named by its row and, unless that is "value", its column.
func measuresOf(ctx context.Context, store *artifacts.Store, m *artifacts.Manifest) (map[string]*float64, error) {
	measures := map[string]*float64{}
	if m == nil {
		return measures, nil
	}
	for name, keys := range measureTables {
		t, ok := m.Table(name)
		if !ok {
			continue
		}
		for batch, err := range store.OpenTable(m.Ref, t).Scan(ctx, 0, t.Rows()) {
			if err != nil {
				return nil, err
			}
			for i := range int(batch.NumRows()) {
				addMeasures(measures, keys, rowOf(batch, i))
			}
		}
	}
	return measures, nil
}

func addMeasures(measures map[string]*float64, keys []string, row Row) {
	var words []string
	for _, key := range keys {
		if text, ok := row[key].(string); ok {
			words = append(words, text)
		}
	}
	for column, cell := range row {
		if value, ok := cell.(float64); ok && column != "low" && column != "high" {
			measures[strings.TrimSuffix(strings.Join(words, " ")+" "+column, " value")] = &value
		}
	}
}
