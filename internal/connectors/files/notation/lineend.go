package notation

import "strings"

var lineEnds = map[string]string{
	"\n": "\n", "\r\n": "\r\n", "\r": "\r", "lf": "\n", "crlf": "\r\n", "cr": "\r", `\n`: "\n", `\r\n`: "\r\n", `\r`: "\r",
}

// LineEnd returns the line end that a property spells or names, or "".
func LineEnd(name string) string { return lineEnds[strings.ToLower(name)] }

// Ended returns a line with a line end, which it may have already.
func Ended(line string) string {
	if line == "" || strings.HasSuffix(line, "\n") || strings.HasSuffix(line, "\r") {
		return line
	}
	return line + "\n"
}
