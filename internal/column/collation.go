package column

import (
	"fmt"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/language"
)

const ebcdic = "ebcdic"

// CheckCollation returns a collation's name as Key holds it. The names are binary,
// ebcdic (code page 037), and language tags such as de or sv.
func CheckCollation(name string) (string, error) {
	switch lower := strings.ToLower(strings.TrimSpace(name)); lower {
	case "binary":
		return "", nil
	case ebcdic:
		return lower, nil
	}
	if tag, err := language.Parse(name); err == nil {
		for _, option := range []string{"kf", "kr", "kv", "vt"} { // The collator would pass over these.
			if tag.TypeForKey(option) != "" {
				return "", fmt.Errorf("the option %s of the collation %q is not supported; remove it", option, name)
			}
		}
		if _, _, confidence := language.NewMatcher(collate.Supported()).Match(tag); confidence >= language.High {
			return tag.String(), nil
		}
	}
	return "", fmt.Errorf("unknown collation %q; write binary, ebcdic, or a language tag such as de or sv", name)
}

// A weigher appends bytes whose plain order is a collation's. It serves one goroutine.
type weigher func(dst []byte, text string) []byte

func newWeigher(collation string) weigher {
	if collation == ebcdic {
		return appendEBCDIC
	}
	collator := collate.New(language.Make(collation))
	var buffer collate.Buffer
	return func(dst []byte, text string) []byte {
		buffer.Reset()
		return append(dst, collator.KeyFromString(&buffer, text)...)
	}
}

// appendEBCDIC puts the characters that the code page lacks after all that it has.
func appendEBCDIC(dst []byte, text string) []byte {
	for _, r := range text {
		switch b, held := charmap.CodePage037.EncodeRune(r); {
		case held && b != 0xff:
			dst = append(dst, b)
		case held:
			dst = append(dst, 0xff, 0, 0, 0)
		default:
			dst = append(dst, 0xff, byte(r>>16), byte(r>>8), byte(r))
		}
	}
	return dst
}
