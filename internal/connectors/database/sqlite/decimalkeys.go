package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// allowForZeros lets a key of numbers find rows in a column of text that end it with more zeros, or fewer.
func (w *writer) allowForZeros(ctx context.Context) error {
	for _, i := range w.Key {
		field, declared := w.Fields[i].Type, w.Columns[i].Declared
		readAs, _ := w.conn.FieldType(declared)
		scale := field.Scale
		if readAs.Kind == column.Decimal {
			scale = readAs.Scale
		}
		if affinityOf(declared) != textAffinity || readAs.Kind != column.Decimal && field.Kind != column.Decimal {
			continue
		}
		may, err := w.mayHold(ctx, i, fmt.Sprintf("iif(instr(v, '.'), length(v) - instr(v, '.'), 0) <> %d", scale))
		if err != nil {
			return err
		}
		if may {
			w.Bindings[i].Respelled = respelledNumber(i)
		}
	}
	return nil
}

// respelledNumber lists a key's value with each number of zeros after it, which an index can seek.
func respelledNumber(key int) string {
	value := fmt.Sprintf(":number%d", key)
	pointed := fmt.Sprintf("iif(instr(%s, '.'), rtrim(%[1]s, '0'), %[1]s || '.')", value)
	spellings := []string{"rtrim(" + pointed + ", '.')"}
	for zeros := 1; zeros <= column.MaxPrecision; zeros++ {
		spellings = append(spellings, pointed+" || '"+strings.Repeat("0", zeros)+"'")
	}
	return "IN (" + strings.Join(spellings, ", ") + ")"
}
