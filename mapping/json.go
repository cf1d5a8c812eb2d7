package mapping

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxNesting is the deepest that lists and objects may lie inside each other.
	maxNesting = 64
	// maxItems is the longest list, and maxMembers the most properties in one object.
	maxItems   = 100_000
	maxMembers = 10_000
)

// jsonParser builds Values from a decoder's tokens.
type jsonParser struct {
	data    []byte
	decoder *jsontext.Decoder
	// position is that of the byte at offset. Places are asked for in ascending
	// order, so the text is counted through only once.
	position Position
	offset   int
}

func parseJSON(file string, data []byte) (*Value, error) {
	p := &jsonParser{data: data, decoder: jsontext.NewDecoder(bytes.NewReader(data)), position: Position{file, 1, 1}}
	root, err := p.value(0)
	if err != nil {
		return nil, p.explain(err)
	}
	if end := int(p.decoder.InputOffset()); len(bytes.TrimSpace(p.data[end:])) > 0 {
		return nil, errorAt(p.at(p.skip(end, " \t\r\n")),
			"there is more text after the closing brace; remove it, or look for a brace that closes too early")
	}
	return root, nil
}

func (p *jsonParser) skip(offset int, set string) int {
	return len(p.data) - len(bytes.TrimLeft(p.data[offset:], set))
}

func (p *jsonParser) at(offset int) Position {
	if offset < p.offset {
		p.offset, p.position.Line, p.position.Column = 0, 1, 1
	}
	for ; p.offset < offset; p.offset++ {
		c := p.data[p.offset]
		if c == '\n' || c == '\r' && !bytes.HasPrefix(p.data[p.offset+1:], []byte("\n")) {
			p.position.Line, p.position.Column = p.position.Line+1, 1
		} else if utf8.RuneStart(c) {
			p.position.Column++
		}
	}
	return p.position
}

func (p *jsonParser) value(depth int) (*Value, error) {
	v := &Value{Position: p.at(p.skip(int(p.decoder.InputOffset()), " \t\r\n,:"))}
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case 'n':
		return v, nil
	case 't', 'f':
		v.Kind, v.Text = Boolean, token.String()
		return v, nil
	case '0':
		v.Kind, v.Text = Number, token.String()
		return v, nil
	case '"':
		v.Kind, v.Text = Text, token.String()
		return v, nil
	case '[':
		v.Kind = List
	default:
		v.Kind = Object
	}
	if depth == maxNesting {
		return nil, errorAt(v.Position,
			"lists and objects are nested more than %d deep, which is the limit; no mapping needs that", maxNesting)
	}
	for next := p.decoder.PeekKind(); next != ']' && next != '}'; next = p.decoder.PeekKind() {
		if len(v.Items) == maxItems || len(v.Members) == maxMembers {
			return nil, errorAt(v.Position, "a list may have %d items and an object %d properties, and this has more; "+
				"is it data rather than a definition?", maxItems, maxMembers)
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if v.Kind == List {
			v.Items = append(v.Items, item)
			continue
		}
		content, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		v.Members = append(v.Members, Member{Name: item.Text, Value: content, Position: item.Position})
	}
	_, err = p.decoder.ReadToken()
	return v, err
}

// explain turns the decoder's complaint into a finding with a cure.
func (p *jsonParser) explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errorAt(p.at(0), "the file is empty; a mapping is a JSON object with sources and targets")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errorAt(p.at(len(p.data)), "the file ends too early; close each open quote, bracket and brace")
	case !errors.As(err, &syntax):
		return err
	}
	offset := min(int(syntax.ByteOffset), len(p.data))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return errorAt(p.at(offset), "the property %q is given twice; keep one", syntax.JSONPointer.LastToken())
	}
	cure := cureAt(string(p.data[:offset]), string(p.data[offset:]), syntax.Err.Error())
	return errorAt(p.at(offset), "this is not valid JSON: %v; %s", syntax.Err, cure)
}

func cureAt(before, rest, complaint string) string {
	switch {
	case strings.HasPrefix(rest, "/"), strings.HasPrefix(rest, "#"):
		return `JSON has no comments, so use a "description" property`
	case strings.HasPrefix(rest, `\`):
		return `write a backslash as \\, or use / in paths`
	case strings.HasPrefix(rest, "'"), strings.HasPrefix(rest, "“"):
		return `put text in straight double quotes (")`
	case strings.Contains(complaint, "expecting ':'"):
		return "put a colon after the property's name"
	case strings.HasPrefix(rest, ",") && strings.HasSuffix(strings.TrimSpace(before), ":"):
		return "give the property a value, or remove it"
	case strings.HasPrefix(rest, ","):
		return "remove this comma"
	case strings.Contains(complaint, "in string"):
		return `close the quote on this line, and write a line break as \n and a tab as \t`
	}
	return "look for a missing comma, colon, quote or bracket just before this place"
}
