// Package powercenter turns PowerCenter's XML exports into ordinary mappings and tasks.
//
// An export is read into a tree of elements (xml.go), and the objects of all the
// exports given are indexed together (library.go). One translation takes one
// mapping, with the settings of one session: it links instances port by port
// (graph.go), lines up passive branches (chain.go), and writes a node for each
// step. Whatever could change a result and is not honoured becomes a reason
// (attributes.go), and a mapping with a reason is neither written nor run. Nothing
// that an export names is fetched or executed.
package powercenter

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/mapping"
)

// The limits of one export.
const (
	maxExportSize = 256 << 20
	maxElements   = 2_000_000
	maxAttributes = 100
	maxNesting    = 32
)

const exportAdvice = "give a file that the Repository Manager or pmrep objectexport wrote, whose first element is POWERMART"

// An element is an XML element. The methods of a nil one give nothing.
type element struct {
	tag        string
	attributes []xml.Attr
	children   []*element
	at         mapping.Position
	// weight is about how many bytes it takes, with its children.
	weight int
}

func (e *element) get(name string) string {
	if e != nil {
		for _, a := range e.attributes {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

func (e *element) name() string { return e.get("NAME") }

func (e *element) is(name, value string) bool { return strings.EqualFold(e.get(name), value) }

func (e *element) number(name string) int {
	n, _ := strconv.ParseInt(strings.TrimSpace(e.get(name)), 10, 32)
	return int(n)
}

func (e *element) all(tag string) (found []*element) {
	if e != nil {
		for _, child := range e.children {
			if child.tag == tag {
				found = append(found, child)
			}
		}
	}
	return found
}

func (e *element) first(tag string) *element {
	if found := e.all(tag); found != nil {
		return found[0]
	}
	return nil
}

func fault(at mapping.Position, format string, args ...any) error {
	return mapping.Findings{{Position: at, Message: fmt.Sprintf(format, args...)}}
}

// errForeign marks the error for a file that is no export, as opposed to a damaged one.
var errForeign = errors.New("this is not a PowerCenter export")

type foreignError struct{ mapping.Findings }

func (e foreignError) Unwrap() []error { return []error{errForeign, e.Findings} }

func foreign(path, why string) error {
	message := fmt.Sprintf("%v: %s; %s", errForeign, why, exportAdvice)
	return foreignError{mapping.Findings{{Position: mapping.Position{File: path}, Message: message}}}
}

// unmarked returns a file's bytes without a byte-order mark, as UTF-8 if it had one.
func unmarked(file io.Reader) (text *bufio.Reader, wasMarked bool) {
	raw := bufio.NewReader(file)
	start, _ := raw.Peek(3) // The next read meets any error again.
	text = bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
	return text, len(start) > 0 && start[0] >= 0xef
}

func beginsAsXML(text *bufio.Reader) bool {
	start, _ := text.Peek(1024)
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("<"))
}

// isXML reports whether a plain file begins as XML does, whatever its name.
func isXML(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	text, _ := unmarked(file)
	return beginsAsXML(text)
}

func readExport(path string) (*element, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault(mapping.Position{File: path}, "cannot read it: %v; check the path", wholefile.Cause(err))
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxExportSize {
		return nil, tooLarge(path)
	}
	limited := &io.LimitedReader{R: file, N: maxExportSize + 1}
	root, err := parseExport(path, limited)
	if limited.N == 0 {
		return nil, tooLarge(path)
	}
	return root, err
}

func tooLarge(path string) error {
	return fault(mapping.Position{File: path}, "the export is larger than %d MB or %d elements, which is the limit; "+
		"export its folders or workflows apart", maxExportSize>>20, maxElements)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseExport skips the DOCTYPE, so no DTD is read and no entity is defined.
func parseExport(path string, file io.Reader) (*element, error) {
	text, wasMarked := unmarked(file)
	if !beginsAsXML(text) {
		return nil, foreign(path, "it is not XML")
	}
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if wasMarked {
			return input, nil
		}
		// By the web's names ISO-8859-1 is windows-1252, which is what such exports hold.
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	document := &element{}
	open := []*element{document}
	for count := 0; ; {
		line, column := decoder.InputPos()
		at := mapping.Position{File: path, Line: line, Column: column}
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && count == 0 {
			return nil, foreign(path, "it has no element")
		} else if errors.Is(err, io.EOF) {
			return document.children[0], nil
		} else if err != nil {
			return nil, damaged(at, err)
		}
		switch token := token.(type) {
		case xml.EndElement:
			open[len(open)-2].weight += open[len(open)-1].weight
			open = open[:len(open)-1]
		case xml.StartElement:
			count++
			switch {
			case count == 1 && token.Name.Local != "POWERMART":
				return nil, foreign(path, fmt.Sprintf("its first element is %.40s", token.Name.Local))
			case count > 1 && len(open) == 1:
				return nil, fault(at, "another element follows the end of the export; keep each export in a file of its own")
			case count > maxElements:
				return nil, tooLarge(path)
			case len(token.Attr) > maxAttributes:
				return nil, fault(at, "an element has more than %d attributes, which is the limit; "+
					"no export needs that", maxAttributes)
			case len(open) > maxNesting:
				return nil, fault(at, "elements are nested more than %d deep, which is the limit; "+
					"no export needs that", maxNesting)
			}
			e, parent := newElement(token, at), open[len(open)-1]
			parent.children = append(parent.children, e)
			open = append(open, e)
		}
	}
}

// newElement leaves out the attributes that are empty, as most are.
func newElement(token xml.StartElement, at mapping.Position) *element {
	e := &element{tag: token.Name.Local, at: at, weight: 64}
	for _, a := range token.Attr {
		if a.Value != "" {
			a.Value = lineEnds.Replace(a.Value)
			e.attributes = append(e.attributes, a)
			e.weight = e.weight + len(a.Name.Local) + len(a.Value)
		}
	}
	return e
}

func damaged(at mapping.Position, err error) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	if !isSyntax {
		return fault(at, "cannot read the export: %v; check the encoding that its first line declares", err)
	}
	cure := "mend it, or export it again"
	switch {
	case strings.Contains(syntax.Msg, "EOF"):
		cure = "the file was cut short, so copy or export it again"
	case strings.Contains(syntax.Msg, "UTF-8"):
		cure = "save it in the encoding that its first line declares"
	case strings.Contains(syntax.Msg, "entity"):
		cure = "only XML's own entities are read, so write the text in its place"
	}
	if syntax.Line != at.Line {
		at.Line, at.Column = syntax.Line, 1
	}
	return fault(at, "the XML is damaged: %.200s; %s", syntax.Msg, cure)
}
