package table_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sieveline/sieveline/artifacts/table"
	"github.com/sieveline/sieveline/internal/testenv"
)

func TestOtherReadersAgree(t *testing.T) {
	python := testenv.Python(t, "duckdb", "polars", "pyarrow")
	args := []string{"testdata/readers.py"}
	for _, count := range []int{0, 1, 5000} {
		rows, stem := sampleRows(count), filepath.Join(t.TempDir(), fmt.Sprint(count))
		want, err := json.Marshal(rows)
		must(t, err)
		must(t, os.WriteFile(stem+".json", want, 0o666))
		must(t, os.WriteFile(stem+".parquet", write(t, table.Record(rows), 1000).data, 0o666))
		args = append(args, stem)
	}
	if output, err := exec.Command(python, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// The pages of one chunk differ here in encoding and in the width of their indices.
func TestParquetGoReadsMixedPages(t *testing.T) {
	type row struct {
		N     uint64 `parquet:"n"`
		Index int16  `parquet:"index"`
	}
	rows := make([]row, 3*table.BatchRows+5)
	for i := range rows {
		rows[i] = row{uint64(i), int16(i % 9)}
		if i/table.BatchRows == 1 {
			rows[i] = row{uint64(i) * 0x9e3779b97f4a7c15, int16(i)}
		}
	}
	name := filepath.Join(t.TempDir(), "mixed.parquet")
	must(t, os.WriteFile(name, write(t, table.Record(rows), 1000).data, 0o666))
	got, err := parquet.ReadFile[row](name)
	if must(t, err); !slices.Equal(got, rows) {
		t.Error("parquet-go reads other rows")
	}
}

func TestCyclesOfAnyPeriodAreSmallAndValidZstd(t *testing.T) {
	type row struct {
		Residue int32 `parquet:"residue"`
	}
	for _, count := range []int{1024, 16_417, table.BatchRows, table.BatchRows + 40_001} {
		for _, period := range []int{1, 2, 61, 128, 541, 8191, 8192} {
			for _, broken := range []bool{false, true} {
				rows := make([]row, count)
				for i := range rows {
					rows[i].Residue = int32((i + 5) % period)
				}
				if broken {
					rows[count-1].Residue = -1
				}
				record := table.Record(rows)
				file := write(t, record, 1000)
				theirs, err := parquet.Read[row](bytes.NewReader(file.data), file.Size())
				must(t, err)
				ours, err := table.Rows[row](t.Context(), table.New(record.Schema(), []table.File{file}))
				if must(t, err); !slices.Equal(theirs, rows) || !slices.Equal(ours, rows) || !broken && len(file.data) > 8*period+500 {
					t.Errorf("%d rows of period %d, broken %v: read back wrong, or in %d bytes", count, period, broken, len(file.data))
				}
			}
		}
	}
}

func TestPackedNoiseIsValidZstdAndPatternsStillShrink(t *testing.T) {
	type row struct {
		N uint64 `parquet:"n"`
	}
	for period, mostBytes := range map[int]int{table.BatchRows: 6 * table.BatchRows, 100: table.BatchRows / 2} {
		rows := make([]row, table.BatchRows)
		for i := range rows {
			rows[i].N = rand.New(rand.NewPCG(1, uint64(i%period))).Uint64N(1 << 40)
		}
		file := write(t, table.Record(rows), 5000)
		theirs, err := parquet.Read[row](bytes.NewReader(file.data), file.Size())
		if must(t, err); !slices.Equal(theirs, rows) || len(file.data) > mostBytes {
			t.Errorf("period %d: read back wrong, or in %d bytes", period, len(file.data))
		}
	}
}
