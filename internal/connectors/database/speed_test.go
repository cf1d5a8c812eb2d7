//go:build slow && cgo && unix

package database_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/servertest"
)

const (
	loadedRows  = 1_000_000
	orderFields = "id bigint, customer integer, placed date, amount decimal(12,2), region text, note text"
)

// BenchmarkLoad times the command and each database's own loader in turns, on one
// file of a million rows and an empty table. It reports their medians and the ratio.
func BenchmarkLoad(b *testing.B) {
	folder := b.TempDir()
	riffle := filepath.Join(folder, "riffle")
	runProgram(b, "go", "build", "-o", riffle, "../../../cmd/riffle")
	b.Chdir(folder)
	writeOrders(b)
	const create = "DROP TABLE IF EXISTS orders; CREATE TABLE orders (" + orderFields + ")"
	const check = "SELECT count(*), sum(customer), sum(length(note)), max(placed) FROM orders"

	race := func(b *testing.B, connection string, ask func(sql string) string, rival ...string) {
		if _, err := exec.LookPath(rival[0]); err != nil {
			servertest.Missing(b, rival[0])
		}
		writeLoadJob(b, connection)
		var seconds [2][]float64
		for b.Loop() {
			var contents [2]string
			first := len(seconds[0]) % 2
			for _, who := range []int{first, 1 - first} {
				ask(create)
				started := time.Now()
				runProgram(b, [2][]string{{riffle, "run", "--quiet", "load.json"}, rival}[who]...)
				seconds[who] = append(seconds[who], time.Since(started).Seconds())
				contents[who] = ask(check)
			}
			require.Equal(b, contents[1], contents[0])
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(seconds[0]), "riffle-s")
		b.ReportMetric(median(seconds[1]), rival[0]+"-s")
		b.ReportMetric(median(seconds[0])/median(seconds[1]), "ratio")
	}
	b.Run("postgres", func(b *testing.B) {
		d := servertest.Postgres.NewDatabase(b)
		race(b, d.URL, d.Ask, "psql", "-X", "-c", `\copy orders FROM 'orders.csv' CSV HEADER`, d.URL)
	})
	b.Run("sqlite", func(b *testing.B) {
		ask := func(sql string) string { return runProgram(b, "sqlite3", "shop.db", sql) }
		race(b, "sqlite:shop.db", ask, "sqlite3", "shop.db", ".import --csv --skip 1 orders.csv orders")
	})
}

func runProgram(b *testing.B, command ...string) string {
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	require.NoError(b, err, string(output))
	return string(output)
}

func writeOrders(b *testing.B) {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte("id,customer,placed,amount,region,note\n")
	for id := range loadedRows {
		text = fmt.Appendf(text, "%d,%d,2024-%02d-%02d,%d.%02d,%s,note %x\n",
			id, random.IntN(100_000), 1+random.IntN(12), 1+random.IntN(28),
			random.IntN(10_000), random.IntN(100), []string{"north", "south", "east", "west"}[random.IntN(4)], random.Uint64())
	}
	require.NoError(b, os.WriteFile("orders.csv", text, 0o666))
}

func writeLoadJob(b *testing.B, connection string) {
	declared := strings.Split(strings.ReplaceAll(orderFields, "text", "string"), ", ")
	from := object{"name": "file", "type": "csv", "path": "orders.csv"}.with(fields(declared...))
	to := target("orders", "file", "", object{"connection": connection})
	text, err := json.Marshal(job{Sources: []object{from}, Targets: []object{to}})
	require.NoError(b, err)
	require.NoError(b, os.WriteFile("load.json", text, 0o600))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
