package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// allowForSpellings lets the key find rows that spell its times or its numbers in another way.
func (w *writer) allowForSpellings(ctx context.Context) error {
	for _, i := range w.Key {
		isOther, respelled := w.otherSpellings(i)
		if isOther == "" {
			continue
		}
		may, err := w.mayHold(ctx, i, isOther)
		if err != nil {
			return err
		}
		if may {
			w.Bindings[i].Respelled = respelled
		}
	}
	return nil
}

// otherSpellings returns a condition that is true of a value v which Riffle would spell otherwise, and
// the Respelled that finds such values. Both are empty if a key's column has only one spelling.
func (w *writer) otherSpellings(key int) (isOther, respelled string) {
	f, declared := w.Fields[key], w.Columns[key].Declared
	number, _ := w.conn.FieldType(declared)
	if number.Kind != column.Decimal {
		number = f.Type
	}
	switch {
	case number.Kind == column.Decimal && affinityOf(declared) == textAffinity:
		return fmt.Sprintf("iif(instr(v, '.'), length(v) - instr(v, '.'), 0) <> %d", number.Scale), respelledNumber(key)
	case !f.Type.IsTime() || f.Rules.Layout != nil:
		return "", ""
	case f.Type.Kind == column.Date:
		return "length(v) > 10", respelledTime(key)
	}
	return "length(v) < 19 OR instr(v, 'T') OR length(v) > 19 AND v GLOB '*0'", respelledTime(key)
}

// mayHold reports whether a condition may be true of some value v of a key's column. That spares most
// tables the second search for each new key, which takes longer than the first. It reads so many rows
// at most, so that a small load stays quick.
func (w *writer) mayHold(ctx context.Context, key int, isOther string) (bool, error) {
	const mostRead = 2_000_000
	const probe = `SELECT 1 FROM (SELECT count(*) AS n, max(%s) AS other FROM (SELECT %s AS v FROM %s LIMIT %d))
		WHERE other OR n = %[4]d`
	found, err := w.conn.texts(ctx, fmt.Sprintf(probe,
		isOther, w.conn.Quote(w.Columns[key].Name), w.Table.Quoted(w.conn), mostRead))
	return found != nil, err
}

// respelledTime lists the usual spellings of a key's value, which an index can seek.
// Those that would round it to another moment are NULL.
func respelledTime(key int) string {
	value := fmt.Sprintf(":time%d", key)
	spellings := []string{"date(" + value + ")"}
	for _, clock := range []string{"%H:%M", "%H:%M:%S", "%H:%M:%f", "%H:%M:%f000"} {
		spellings = append(spellings, "strftime('%Y-%m-%d "+clock+"', "+value+")", "strftime('%Y-%m-%dT"+clock+"', "+value+")")
	}
	for i, spelling := range spellings {
		spellings[i] = fmt.Sprintf("iif(%s = %s COLLATE %s, %[1]s, NULL)", spelling, value, timeCollation)
	}
	return "IN (replace(" + value + ", ' ', 'T'), " + strings.Join(spellings, ", ") + ")"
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
