package csv

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
)

var dialects = []dialect{
	{delimiter: ",", quote: '"', trim: true},
	{delimiter: ",", quote: '"'},
	{delimiter: ",", trim: true},
	{delimiter: ",", quote: '"', escape: '\\', trim: true},
	{delimiter: ",", escape: '\\'},
	{delimiter: "\t", quote: '"', trim: true},
	{delimiter: " ", quote: '\'', trim: true},
	{delimiter: "||", quote: '"', trim: true},
	{delimiter: ", ", quote: '"', escape: '\\', trim: true},
	{delimiter: "\x00", trim: true},
}

// A reading's result is a line for each row: its values, or that it is in error.
const (
	rowInError = "error"
	ranAway    = "ran away"
)

// readPlainly reads the whole text with dialect.read alone.
func readPlainly(l *layout, data []byte, keepBlankRows bool) (rows []string) {
	var r record
	for at := 0; at < len(data); at = r.end {
		l.read(&r, data, at, &column.Arena{})
		switch {
		case r.runsAway(data[at:r.end]):
			return append(rows, ranAway)
		case r.isBlank() && keepBlankRows:
			rows = append(rows, fmt.Sprint(make([]cell, l.width)))
		case r.isBlank():
		case r.fault != nil || len(r.cells) != l.width:
			rows = append(rows, rowInError)
		default:
			rows = append(rows, fmt.Sprint(r.cells))
		}
	}
	return rows
}

// readQuickly reads as a source does: in blocks, and those in batches.
func readQuickly(t *testing.T, l *layout, text io.Reader, keepBlankRows bool, blockSize, batchRows int) (rows []string) {
	f := &textFile{Input: &files.Input{IsStream: true}, text: text, layout: *l}
	s := scanner{keepBlankRows: keepBlankRows, tracksQuotes: true, quoted: make([][]bool, l.width)}
	s.texts = column.NewVectors(slices.Repeat([]column.Type{column.Of(column.String)}, l.width))
	for {
		block, err := f.nextBlock(nil, blockSize, 1<<30, 0)
		require.NoError(t, err)
		if len(block) == 0 {
			return rows
		}
		for s.start(l, slices.Grow(block, markChunk)); !s.isDone(); {
			s.scan(batchRows)
			rows = append(rows, scannedRows(t, &s)...)
			if s.runaway != nil {
				return append(rows, ranAway)
			}
		}
	}
}

func scannedRows(t *testing.T, s *scanner) []string {
	rows, cells := make([]string, s.rows), make([]cell, s.width)
	for row := range rows {
		for c, v := range s.texts {
			cells[c] = (cell{v.Strings[row], s.quoted[c][row]})
			if v.Nulls[row] != cells[c].isEmpty() {
				t.Fatalf("%v has NULL set to %v", cells[c], v.Nulls[row])
			}
		}
		rows[row] = fmt.Sprint(cells)
	}
	for _, e := range s.errs {
		rows[e.Row] = rowInError
	}
	return rows
}

func requireSameAsPlain(t *testing.T, data []byte, choice, width, blockSize uint8) {
	l := &layout{dialect: dialects[int(choice)%len(dialects)], width: int(width%4) + 1}
	l.fields, l.paddedWidth = column.Range(l.width), l.width
	keepBlankRows := width&4 != 0
	want := readPlainly(l, data, keepBlankRows)
	for _, got := range [][]string{
		readQuickly(t, l, bytes.NewReader(data), keepBlankRows, 1<<13, 4096),
		readQuickly(t, l, bytes.NewReader(data), keepBlankRows, int(blockSize)+1, 3),
		readQuickly(t, l, iotest.HalfReader(bytes.NewReader(data)), keepBlankRows, 8*int(blockSize)+1, 20),
	} {
		if !slices.Equal(want, got) {
			require.Equal(t, want, got, "%q in %+v", data, l)
		}
	}
}

// messyText is rows in a dialect, with as much noise as it is told.
func messyText(r *rand.Rand, d dialect, width int, noise float64) []byte {
	quote := string(rune(max(d.quote, '"')))
	pieces := []string{d.delimiter, d.delimiter[:1], quote, quote + quote, "\n", "\r", "\r\n", " ", "\t", `\`, "é", "\x00"}
	end, quoted := []string{"\n", "\r\n", "\r"}[r.IntN(3)], r.Float64()*float64(r.IntN(2))
	var text []byte
	for range r.IntN(120) {
		for c := range width {
			value := "abc"[:r.IntN(3)+min(1, r.IntN(20))]
			if r.Float64() < quoted {
				value = quote + value + strings.ReplaceAll(pieces[r.IntN(len(pieces))], quote, quote+quote) + quote
			}
			for r.Float64() < noise {
				at := r.IntN(len(value) + 1)
				value = value[:at] + pieces[r.IntN(len(pieces))] + value[at:]
			}
			text = append(text, value...)
			if c < width-1 {
				text = append(text, d.delimiter...)
			}
		}
		text = append(text, end...)
	}
	return text[:len(text)-r.IntN(min(len(text), 2)+1)]
}

func TestFastPathsAgreeWithThePlainReader(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		choice, width := uint8(r.IntN(len(dialects))), uint8(r.IntN(8))
		data := messyText(r, dialects[choice], int(width%4)+1, []float64{0, 0.01, 0.1, 0.5}[r.IntN(4)])
		requireSameAsPlain(t, data, choice, width, uint8(r.IntN(256)))
	}
}

func FuzzScanner(f *testing.F) {
	for choice := range uint8(len(dialects)) {
		for _, seed := range []string{
			"a,b\r\n1,2\r\n", "\"a\"\"b\",\"c\nd\"\r\"\",\n", " \"a\" , b \n,\n\n", "a,\"b", "a\"b,\"c\"d\n1,2\n",
			"a\\,b,\"c\\\"\"\n\\\r\n,\\", "a||b\n|||\"|\"\n", "a\t\t\"b\"\n 'a b' c\n", strings.Repeat("1,2\n", 40),
		} {
			f.Add([]byte(seed), choice, uint8(1), uint8(3))
		}
	}
	f.Fuzz(requireSameAsPlain)
}

func TestMarksAreTheSameOnEveryProcessor(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		wanted := [4]byte{byte(r.Uint32()), byte(r.Uint32()), '\r', '\n'}
		data := make([]byte, 6*markChunk)
		for i := range data {
			// Bytes one bit away are where arithmetic on whole words goes wrong.
			near := wanted[r.IntN(4)]
			data[i] = [...]byte{near, near, near ^ 1<<r.IntN(8), byte(r.Uint32())}[r.IntN(4)]
		}
		data = data[r.IntN(markChunk):][:r.IntN(4*markChunk)]
		var want []uint32
		for i, c := range data {
			if slices.Contains(wanted[:], c) {
				want = append(want, uint32(i))
			}
		}
		got := listMarks(nil, maskText(nil, data, wanted[0], wanted[1]), len(data))
		require.Equal(t, append(want, uint32(len(data))), got)

		native, portable := make([]uint64, len(data)/markChunk), make([]uint64, len(data)/markChunk)
		maskChunks(native, data, wanted)
		maskChunksPortably(portable, data, wanted)
		require.Equal(t, portable, native)
	}
}
