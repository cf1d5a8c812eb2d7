package aptconfig

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/mapping"
)

var (
	blanks = regexp.MustCompile(`^(?:\s+|(?s:/\*.*?\*/))*`)
	tokens = regexp.MustCompile(`^(?:[{}]|"[^"\r\n]*"|[\pL\pN_.:-]+)`)
)

// A parser stands on one token. After its first fault every token is empty, as at the end.
type parser struct {
	rest  string
	token string
	at    mapping.Position
	fault *mapping.Finding
}

func parse(path, text string) (nodes []Node, fault *mapping.Finding) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	p := &parser{rest: text, at: mapping.Position{File: path, Line: 1, Column: 1}}
	p.next()
	p.expect("{", "the { that opens the file")
	for p.accept("node") {
		nodes = append(nodes, p.node())
	}
	if len(nodes) == 0 {
		p.expected(`a node, as in node "n1" { … }`)
	}
	p.expect("}", "another node, or the } that closes the file")
	if p.token != "" {
		p.expected("nothing after the } that closes the file")
	}
	return nodes, p.fault
}

func (p *parser) node() (n Node) {
	p.value("the node's name")
	p.expect("{", "the { that opens the node")
	for {
		switch {
		case p.accept("fastname"):
			n.Host = p.value("a host's name")
		case p.accept("pools"), p.accept("pool"):
			p.pools()
		case p.accept("resource"):
			kind := p.value("a kind of resource, such as scratchdisk")
			at := p.at
			disk := Disk{At: at, Path: p.value("a path in quotes"), Pools: p.resourcePools()}
			if strings.EqualFold(kind, "scratchdisk") {
				n.Scratch = append(n.Scratch, disk)
			} else if suggest.Nearest(kind, []string{"scratchdisk"}) != "" {
				p.at = at
				p.fail("there is no resource %q; did you mean scratchdisk?", kind)
			}
		default:
			p.expect("}", "fastname, pools, resource, or the } that closes the node")
			return n
		}
	}
}

func (p *parser) pools() (names []string) {
	for strings.HasPrefix(p.token, `"`) {
		names = append(names, p.value(""))
	}
	return names
}

func (p *parser) resourcePools() (names []string) {
	if p.accept("{") {
		_ = p.accept("pools") || p.accept("pool")
		names = p.pools()
		p.expect("}", "a pool's name in quotes, or the } that closes the list")
	}
	if names == nil {
		return []string{""}
	}
	return names
}

// value takes a word or a quoted text.
func (p *parser) value(what string) string {
	value := strings.Trim(p.token, `"`)
	if p.token == "" || p.token == "{" || p.token == "}" {
		p.expected(what)
	}
	p.next()
	return value
}

func (p *parser) accept(token string) bool {
	found := strings.EqualFold(p.token, token)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(token, what string) {
	if !p.accept(token) {
		p.expected(what)
	}
}

func (p *parser) expected(what string) {
	p.fail("expected %s, and found %s", what, cmp.Or(p.token, "the end of the file"))
}

func (p *parser) fail(format string, args ...any) {
	if p.fault == nil {
		p.fault = faultAt(p.at, format+"; mend the file, or unset APT_CONFIG_FILE", args...)
	}
	p.token, p.rest = "", ""
}

func faultAt(at mapping.Position, format string, args ...any) *mapping.Finding {
	return &mapping.Finding{Position: at, Message: fmt.Sprintf(format, args...)}
}

func (p *parser) next() {
	skipped := blanks.FindString(p.rest)
	for _, r := range p.token + skipped {
		p.at.Column++
		if r == '\n' {
			p.at.Line, p.at.Column = p.at.Line+1, 1
		}
	}
	p.rest = p.rest[len(skipped):]
	p.token = tokens.FindString(p.rest)
	switch first, _ := utf8.DecodeRuneInString(p.rest); {
	case p.token != "" || p.rest == "":
		p.rest = p.rest[len(p.token):]
	case first == '"':
		p.fail("this quote is not closed on its line")
	case strings.HasPrefix(p.rest, "/*"):
		p.fail("this comment is not closed with */")
	default:
		p.fail(`%q has no meaning here; paths and pools go in plain double quotes, and comments between /* and */`, first)
	}
}
