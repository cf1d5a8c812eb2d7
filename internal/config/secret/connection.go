// Package secret finds passwords in connections and commands, and hides them and
// other secrets in any text that people will see.
package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Mask is shown in place of a secret.
const Mask = "***"

// passwordName matches the name of a setting that holds a password.
const passwordName = `_?(?:auth_pass|sslpassword|password|passwd|pwd)` //nolint:gosec // These are only names.

var (
	// A user or password may hold an @, so the password reaches to the last one.
	userInfo = regexp.MustCompile(`(?s)://[^\s:/]*:(.+)@`)
	// Go's MySQL driver writes user:password@tcp(host)/database.
	bareUserInfo    = regexp.MustCompile(`(?s)^[^\s:/@]*:(.+)@`)
	passwordSetting = regexp.MustCompile(`(?i)(^|[?&;\s])` + passwordName + `\s*=\s*`)
	quotedValue     = regexp.MustCompile(`^(?:'(?:[^'\\]|\\.)*'|"[^"]*"|\{(?:[^}]|\}\})*\})(?:$|[\s;])`)
	// A password ends only where the next setting begins, with the separator that its own setting had.
	nextInQuery    = regexp.MustCompile(`&[\w.-]+=`)
	nextInList     = regexp.MustCompile(`;\s*[\w .-]+=|;\s*$`)
	nextInKeywords = regexp.MustCompile(`\s+[\w.-]+\s*=`)
)

// A span is the place of a password in a text.
type span struct{ start, end int }

// findPasswords returns the passwords of a text that may be a connection, in order and without overlaps.
func findPasswords(text string, userInfo *regexp.Regexp) []span {
	var spans []span
	if match := userInfo.FindStringSubmatchIndex(text); match != nil {
		spans = append(spans, span{match[2], match[3]})
	}
	for _, match := range passwordSetting.FindAllStringSubmatchIndex(text, -1) {
		separator, start := text[match[2]:match[3]], match[1]
		if length := valueLength(text[start:], separator); length > 0 {
			spans = append(spans, span{start, start + length})
		}
	}
	return merged(spans)
}

// valueLength returns how much of rest is the value of a setting that followed the separator.
func valueLength(rest, separator string) int {
	next := nextInKeywords
	switch separator {
	case "?", "&":
		next = nextInQuery
	case ";":
		next = nextInList
	}
	if quoted := quotedValue.FindString(rest); quoted != "" && next != nextInQuery {
		return len(strings.TrimRight(quoted, "; \t\r\n"))
	}
	if end := next.FindStringIndex(rest); end != nil {
		return end[0]
	}
	return len(rest)
}

func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var apart []span
	for _, s := range spans {
		if last := len(apart) - 1; last >= 0 && s.start <= apart[last].end {
			apart[last].end = max(apart[last].end, s.end)
		} else {
			apart = append(apart, s)
		}
	}
	return apart
}

// inConnection is findPasswords for a text that is known to be a connection, however faulty.
func inConnection(text string) []span {
	if strings.Contains(text, "://") || strings.HasPrefix(strings.ToLower(text), "sqlite:") {
		return findPasswords(text, userInfo)
	}
	return findPasswords(text, bareUserInfo)
}

func maskSpans(text string, spans []span) string {
	for _, s := range slices.Backward(spans) {
		text = text[:s.start] + Mask + text[s.end:]
	}
	return text
}

// MaskConnection hides the passwords of one connection.
func MaskConnection(text string) string { return maskSpans(text, inConnection(text)) }

// HasPassword reports whether a connection holds one.
func HasPassword(text string) bool { return len(inConnection(text)) > 0 }

// Passwords returns each password of a connection, as it is written and as the server gets it.
func Passwords(text string) []string {
	var found []string
	for _, s := range inConnection(text) {
		written := text[s.start:s.end]
		found = append(found, written, strings.Trim(written, `'"{}`))
		if pieces := strings.Split(written, "&"); len(pieces) > 1 {
			found = append(found, pieces...) // A driver takes them for options, and may name them in an error.
		}
		if plain, err := url.PathUnescape(written); err == nil {
			found = append(found, plain)
		}
	}
	return slices.Compact(found)
}
