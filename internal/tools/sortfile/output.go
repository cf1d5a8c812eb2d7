package sortfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/mapping"
)

// bindOutput returns the target that writes the header and each row's text, in the first file's encoding.
func (s *sorting) bindOutput(b *operator.Binder) operator.Binding {
	destination := (&files.Target{Path: bind.Named(s.Output, mapping.Position{})}).BindFile(b)
	encoding := files.BindEncoding(b, bind.Named(s.first.Encoding, mapping.Position{}))
	flagName := s.Sorter.Get("keyChangeField")
	textColumn := b.Inputs[0].Schema.Index("text")
	run := func(env operator.Env) error {
		header := []byte(encoding.Preamble())
		if s.first.Header != "" && flagName != nil {
			header = s.appendLine(header, s.first.Header, flagName.Text)
		} else if s.first.Header != "" {
			header = s.appendLine(header, s.first.Header, "")
		}
		header, err := encoding.NewEncoder().Encode(header)
		if err != nil {
			return err
		}
		output, err := destination.Open(env, files.Format{Header: header})
		if err != nil {
			return err
		}
		var rows int64
		err = env.Input(0).Drain(func(lane operator.Lane) operator.Step {
			encoder := encoding.NewEncoder()
			var lines []byte
			return func(b *column.Batch) error {
				lines = s.appendRows(lines[:0], b.Columns[textColumn:])
				encoded, err := encoder.Encode(lines)
				if err != nil {
					return fmt.Errorf("a row cannot be written in %s, the encoding of %s: %w; "+
						"save all the files in one encoding", encoding.Name, s.first.File, err)
				}
				return lane.InOrder(func() error {
					rows += int64(b.Rows)
					return output.Write(s.Output, encoded)
				})
			}
		})
		if err != nil {
			return err
		}
		return output.Finish(rows)
	}
	return destination.Binding(b, nil, run)
}

// appendRows takes the rows' texts, followed by their key change flags if those are wanted.
func (s *sorting) appendRows(dst []byte, columns []*column.Vector) []byte {
	for row, line := range columns[0].Strings {
		switch last := line[len(line)-1]; {
		case len(columns) > 1:
			dst = s.appendLine(dst, line, columns[1].Text(row))
		case last == '\n' || last == '\r':
			dst = append(dst, line...)
		default:
			dst = s.appendLine(dst, line, "")
		}
	}
	return dst
}

// appendLine adds a value to a line, unless that is empty. A file's last line may have no end, and gets the first line's.
func (s *sorting) appendLine(dst []byte, line, value string) []byte {
	body := strings.TrimRight(line, "\r\n")
	dst = append(dst, body...)
	if value != "" {
		dst = append(append(dst, s.first.Delimiter...), value...)
	}
	return append(dst, cmp.Or(line[len(body):], s.first.LineEnd, "\n")...)
}
