package postgres

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

// lines holds a batch in COPY's text format.
type lines struct {
	*writer
	text []byte
	// starts[i] is where row i begins, and the last is the end.
	starts  []int
	scratch []byte
}

var errZeroByte = errors.New("PostgreSQL cannot store a zero byte in a text; " +
	"remove it with REPLACECHR, or write it to a bytea column")

func (l *lines) Encode(vectors []*column.Vector, errs []operator.RowError) []operator.RowError {
	text, starts := l.text[:0], append(l.starts[:0], 0)
	for row := range vectors[0].Len() {
		for i, v := range vectors {
			if v.Nulls[row] {
				text = append(text, "\\N\t"...)
				continue
			}
			longer, err := l.formats[i].append(text, v, row)
			if err == nil && l.formats[i].finish != nil {
				longer, err = l.formats[i].finish(l, longer, len(text))
			}
			if err != nil {
				errs = append(errs, operator.RowError{Row: row, Field: l.Fields[i].Name, Err: err})
				longer = text
			}
			text = append(longer, '\t')
		}
		text[len(text)-1] = '\n'
		starts = append(starts, len(text))
	}
	l.text, l.starts = text, starts
	return errs
}

// A format writes one column's values.
type format struct {
	append server.Formatter
	// finish, if there is one, rewrites what was appended from start on.
	finish func(l *lines, text []byte, start int) ([]byte, error)
}

func newFormat(f operator.TargetColumn, t server.Type) format {
	made := format{append: server.NewFormatter(f, t)}
	if t.Class == server.Bytes {
		made.finish = (*lines).inHexadecimal
	} else if f.Type.Kind == column.String || f.Rules.Layout != nil {
		made.finish = (*lines).escaped
	}
	return made
}

func (l *lines) inHexadecimal(text []byte, start int) ([]byte, error) {
	l.scratch = append(l.scratch[:0], text[start:]...)
	return hex.AppendEncode(append(text[:start], `\\x`...), l.scratch), nil
}

// escapes gives what follows the backslash for a byte that needs one, and unescapes the reverse.
var (
	escapes   = [256]byte{0: '0', '\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}
	unescapes = [256]byte{'\\': '\\', 't': '\t', 'n': '\n', 'r': '\r'}
)

func (l *lines) escaped(text []byte, start int) ([]byte, error) {
	first := slices.IndexFunc(text[start:], func(c byte) bool { return escapes[c] != 0 })
	if first < 0 {
		return text, nil
	}
	l.scratch = append(l.scratch[:0], text[start+first:]...)
	text = text[:start+first]
	for _, c := range l.scratch {
		switch {
		case c == 0:
			return nil, errZeroByte
		case escapes[c] != 0:
			text = append(text, '\\', escapes[c])
		default:
			text = append(text, c)
		}
	}
	return text, nil
}

// values appends those of a row, as parameters take them. They last until the next call.
func (l *lines) values(dst [][]byte, row int) [][]byte {
	line := l.text[l.starts[row] : l.starts[row+1]-1]
	l.scratch = slices.Grow(l.scratch[:0], len(line))
	for value := range bytes.SplitSeq(line, []byte{'\t'}) {
		if string(value) == `\N` {
			value = nil
		} else if bytes.IndexByte(value, '\\') >= 0 {
			start := len(l.scratch)
			for i := 0; i < len(value); i++ {
				c := value[i]
				if c == '\\' {
					i++
					c = unescapes[value[i]]
				}
				l.scratch = append(l.scratch, c)
			}
			value = l.scratch[start:]
		}
		dst = append(dst, value)
	}
	return dst
}
