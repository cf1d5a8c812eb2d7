package expression

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math/big"

	"github.com/riffle/riffle/internal/column"
)

func encodingFunctions() []function {
	return []function{
		{"MD5(value)", "The digest as 32 lower-case hexadecimal digits. " +
			"Like the next three, it takes binary, or the UTF-8 of the value's text.", func(c *call) *Expression {
			return rewritten(c.bytes(), func(dst []byte, s string) []byte {
				digest := md5.Sum(column.Bytes(s))
				return hex.AppendEncode(dst, digest[:])
			})
		}},
		{"SHA256(value)", "The digest as 32 binary bytes; TO_CHAR makes them hexadecimal.", func(c *call) *Expression {
			return lift1(binaryType, c.bytes(), func(f *Frame, s string) (string, error) {
				digest := sha256.Sum256(column.Bytes(s))
				return f.keep(append(f.textBuffer(), digest[:]...))
			})
		}},
		{"CRC32(value)", "The IEEE checksum, as a bigint from 0 to 4294967295.", func(c *call) *Expression {
			return lift1(bigintType, c.bytes(), func(_ *Frame, s string) (int64, error) {
				return int64(crc32.ChecksumIEEE(column.Bytes(s))), nil
			})
		}},
		{"ENC_BASE64(value)", "The bytes in Base64, padded, on one line.", func(c *call) *Expression {
			return rewritten(c.bytes(), func(dst []byte, s string) []byte {
				return base64.StdEncoding.AppendEncode(dst, column.Bytes(s))
			})
		}},
		{"DEC_BASE64(text)",
			"The binary value that padded Base64 stands for; line breaks are skipped.", func(c *call) *Expression {
				return lift1(binaryType, c.text(0), decodeBase64)
			}},
		{"CONVERT_BASE(text, from, to)", "A whole number of up to 1000 digits, rewritten " +
			"from one base to another, both from 2 to 36. Letters come out in upper case.", func(c *call) *Expression {
			return liftRow(stringType, []*Expression{c.text(0), c.whole(1), c.whole(2)}, 3, convertBase)
		}},
	}
}

// bytes returns the one argument as binary if it is, else as text.
func (c *call) bytes() *Expression {
	if c.arg(0).Type.Kind == column.Binary {
		return c.arg(0)
	}
	return c.text(0)
}

func decodeBase64(f *Frame, text string) (string, error) {
	decoded, err := base64.StdEncoding.AppendDecode(f.textBuffer(), column.Bytes(text))
	if err != nil {
		return "", fmt.Errorf("%s is not Base64; it needs groups of four from A-Z, a-z, 0-9, + and /, the last filled with =",
			column.Quote(text))
	}
	return f.keep(decoded)
}

func convertBase(f *Frame, a args) (string, error) {
	const mostDigits = 1000
	digits, from, to := trimBlanks(a.text(0)), a.whole(1), a.whole(2)
	if min(from, to) < 2 || max(from, to) > 36 {
		return "", fmt.Errorf("CONVERT_BASE cannot go from base %d to base %d; use bases from 2 to 36", from, to)
	}
	if len(digits) > mostDigits {
		return "", fmt.Errorf("%s has more than the %d digits that CONVERT_BASE takes; convert it in parts",
			column.Quote(digits), mostDigits)
	}
	number, ok := new(big.Int).SetString(digits, int(from))
	if !ok {
		return "", fmt.Errorf("%s is not a whole number in base %d; remove any prefix, point or separator",
			column.Quote(digits), from)
	}
	return f.keep(column.AppendUpper(f.textBuffer(), number.Text(int(to))))
}
