// Package sparktest stands in for Spark in tests.
package sparktest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/engine/spark"
)

type step struct {
	Tasks  int
	Inputs []struct{ Step, Crossing int }
	SortBy []string
}

// A record is one row of a step's output, as Spark holds it.
type record struct {
	crossing int
	key, row []byte
}

// Simulate does what driver.py has Spark do, plainly and in memory. It is as unkind as
// Spark may be: ranges are uneven or empty, and some tasks run twice.
func Simulate(ctx context.Context, wiring, job []byte) error {
	var w struct {
		Folder string
		Steps  []step
	}
	if err := json.Unmarshal(wiring, &w); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(uint64(len(w.Steps)), 0))
	outputs := make([][]record, len(w.Steps))
	for number, s := range w.Steps {
		var reports [][]byte
		for task, rows := range dealt(s, outputs, random) {
			var given []record
			for attempt := range 1 + random.IntN(4)/3 {
				var err error
				if given, err = runTask(ctx, number, task, attempt, job, rows); err != nil {
					return err
				}
			}
			reports = append(reports, given[len(given)-1].row)
			outputs[number] = append(outputs[number], given...)
		}
		path := filepath.Join(w.Folder, fmt.Sprintf("step-%d.json", number))
		text := fmt.Appendf(nil, "[%s]", bytes.Join(reports, []byte(",")))
		if err := os.WriteFile(path+".new", text, 0o666); err != nil {
			return err
		}
		hasFailedTask := bytes.Count(text, []byte(`"error":""`)) < len(reports)
		if err := os.Rename(path+".new", path); err != nil || hasFailedTask {
			return err
		}
	}
	return nil
}

// Recompute runs a task that reads a source once more, as Spark does when its output is lost.
func Recompute(ctx context.Context, step, task int, job []byte, attempt int) error {
	_, err := runTask(ctx, step, task, attempt, job, nil)
	return err
}

// dealt returns the rows of each of a step's tasks.
func dealt(s step, outputs [][]record, random *rand.Rand) [][]record {
	var all []record
	for _, in := range s.Inputs {
		for _, r := range outputs[in.Step] {
			if r.crossing == in.Crossing {
				all = append(all, r)
			}
		}
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Or(bytes.Compare(a.key, b.key), bytes.Compare(a.row, b.row)) })
	shares := make([][]record, cmp.Or(s.Tasks, 3))
	for i := range shares {
		end := min(random.IntN(2*len(all)/(len(shares)-i)+1), len(all))
		for end < len(all) && (i == len(shares)-1 || end > 0 && bytes.Equal(all[end].key, all[end-1].key)) {
			end++
		}
		shares[i], all = all[:end], all[end:]
		if s.SortBy[0] == "row" {
			slices.SortFunc(shares[i], func(a, b record) int { return bytes.Compare(a.row, b.row) })
		}
	}
	return shares
}

func runTask(ctx context.Context, step, task, attempt int, job []byte, rows []record) (given []record, err error) {
	a := spark.Attempt{Step: step, Task: task, ID: attempt, Host: host.System()}
	in := appendColumn(nil, []record{{row: job}})
	for chunk := range slices.Chunk(rows, 1000) {
		in = appendColumn(in, chunk)
	}
	var out bytes.Buffer
	stillOpen, closer := io.Pipe()
	err = spark.RunTask(ctx, a, io.MultiReader(bytes.NewReader(appendColumn(in, nil)), stillOpen), &out)
	_ = closer.Close() // A pipe's Close cannot fail.
	for err == nil && out.Len() > 0 {
		crossing, keys := nextNumber(&out), nextColumn(&out)
		for i, row := range nextColumn(&out) {
			given = append(given, record{crossing, keys[i], row})
		}
	}
	return given, err
}

// appendColumn starts the offsets where those of a slice of an Arrow array might.
func appendColumn(dst []byte, records []record) []byte {
	const firstOffset = 7
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(len(records))), firstOffset)
	var data []byte
	for _, r := range records {
		data = append(data, r.row...)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(firstOffset+len(data)))
	}
	return append(dst, data...)
}

func nextNumber(from *bytes.Buffer) int { return int(int32(binary.LittleEndian.Uint32(from.Next(4)))) }

func nextColumn(from *bytes.Buffer) (values [][]byte) {
	offsets := make([]int, nextNumber(from)+1)
	for i := range offsets {
		offsets[i] = nextNumber(from)
	}
	for i := range offsets[1:] {
		values = append(values, from.Next(offsets[i+1]-offsets[i]))
	}
	return values
}
