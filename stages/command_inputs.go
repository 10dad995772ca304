package stages

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sieveline/sieveline/artifacts"
)

// handOver makes the output folder and copies the inputs' tables, so that the program needs no
// access to the store and cannot damage it. It returns their paths by name. Those names go by
// position, because the names of stages are not in the key.
func (c *Command) handOver(ctx context.Context, scratch string) (map[string]string, error) {
	scratch, err := filepath.Abs(scratch)
	if err != nil {
		return nil, err
	}
	places := map[string]string{"output": filepath.Join(scratch, "output")}
	for i, input := range InputsOf(c) {
		prefix := "input"
		if i > 0 {
			prefix = fmt.Sprintf("input_%d", i+1)
		}
		for _, t := range input.manifest.Tables {
			name := prefix + "_" + t.Name
			if places[name] = filepath.Join(scratch, name); c.Format == "csv" {
				places[name] += ".csv"
				err = writeFile(places[name], func(w io.Writer) error { return input.writeCSV(ctx, t.Name, w) })
			} else {
				err = input.copyParquet(ctx, t, places[name])
			}
			if err != nil {
				return nil, err
			}
		}
		places[prefix] = places[prefix+"_"+input.Main().Name]
	}
	return places, os.Mkdir(places["output"], 0o777)
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func (in *Input) copyParquet(ctx context.Context, t artifacts.TableFiles, folder string) error {
	err := os.Mkdir(folder, 0o777)
	for i := 0; i < len(t.Files) && err == nil; i++ {
		err = writeFile(filepath.Join(folder, partName(i)+".parquet"), func(w io.Writer) error {
			return in.store.ReadFile(ctx, in.manifest.Ref, t.Files[i], w)
		})
	}
	return err
}

func (in *Input) writeCSV(ctx context.Context, name string, w io.Writer) error {
	declared, _ := in.Table(name)
	writer, cells := csv.NewWriter(w), declared.Columns()
	_ = writer.Write(cells) // Error reports it
	for batch, err := range in.OpenTable(name).Scan(ctx, 0, declared.Rows) {
		if err != nil {
			return err
		}
		for row := range int(batch.NumRows()) {
			for i, column := range batch.Columns() {
				if cells[i] = ""; column.IsValid(row) {
					cells[i] = column.ValueStr(row)
				}
			}
			if err := writer.Write(cells); err != nil {
				return err
			}
		}
	}
	writer.Flush()
	return writer.Error()
}
