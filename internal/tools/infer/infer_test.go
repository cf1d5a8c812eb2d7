package infer

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/connectors/files/notation"
)

func TestOrderedTextFollowsTheNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(most int) (text string) {
		for range random.IntN(most + 1) {
			text += string("00019"[random.IntN(5)])
		}
		return text
	}
	number := func() (*big.Rat, []byte) {
		text := []string{"", "-", "+"}[random.IntN(3)] + digits(4) + "0." + digits(5)
		if random.IntN(3) == 0 {
			text = fmt.Sprintf("%s%se%d", text, digits(45), random.IntN(400)-200)
		}
		exact, ok := new(big.Rat).SetString(text)
		require.True(t, ok, text)
		scanned, _ := column.ScanNumber(text)
		ordered, fits := AppendOrdered(nil, scanned)
		require.True(t, fits && utf8.Valid(ordered) && !bytes.Contains(ordered, []byte{0}), text)
		return exact, ordered
	}
	for range 20_000 {
		a, x := number()
		b, y := number()
		require.Equal(t, a.Cmp(b), bytes.Compare(x, y), "%s against %s", a, b)
	}
}

func TestGuesses(t *testing.T) {
	for values, want := range map[string]string{
		"1|-20|0":                    "bigint",
		"007|12":                     "string",
		"+4930123456|12":             "string",
		"1|2.50|.5":                  "decimal(18,2)",
		"1.5|1e3":                    "double",
		"12345678901234567890":       "decimal(38,0)",
		"1|n/a||NULL":                "bigint",
		"n/a":                        "string",
		"true|FALSE":                 "boolean",
		"yes|no":                     "string",
		"2024-01-31|31 Jan 2024":     "date",
		"2024-01-31|2024-01-31 1:00": "datetime",
		"01/02/2024|13/02/2024":      "date DD/MM/YYYY",
		"01/02/2024|02/13/2024":      "date MM/DD/YYYY",
		"01/02/2024":                 "string",
		"2024-02-30":                 "string",
		"12,50|1":                    "decimal(18,2)",
		"1,234|5":                    "string",
		"1,234.5|5":                  "decimal(18,1)",
	} {
		profile := NewProfile(compose.NewObject(), 0, math.MaxInt)
		profile.Bind([]string{"c"})
		for value := range strings.SplitSeq(values, "|") {
			profile.Columns[0].observe(value)
		}
		guess := profile.Columns[0].Guess(profile.Style())
		assert.Equal(t, want, strings.TrimSpace(guess.Type.String()+" "+guess.Format), values)
	}
}

func TestAMixedColumnNamesTwoValuesThatDisagree(t *testing.T) {
	for values, misfit := range map[string]string{"1|2|about 3": "about 3", "kg|1.5|2": "1.5", "red|green|7": ""} {
		c := newColumn("c", []notation.Numbers{{}})
		for value := range strings.SplitSeq(values, "|") {
			c.observe(value)
		}
		assert.Equal(t, misfit, c.Guess(notation.Numbers{}).Misfit, values)
	}
}

func TestNamesShowNoPassword(t *testing.T) {
	data, err := Name("postgres://etl:s3cr#t@db.example.com/shop?password=s3cr#orders", "", compose.NewObject())
	require.NoError(t, err)
	assert.Equal(t, "db.example.com/shop#orders", data.Name)
	assert.Equal(t, "orders", data.Properties.Get("table").Text)
}

func TestAMappingHoldsNoPassword(t *testing.T) {
	for connection, want := range map[string]string{
		"postgres://etl:p%40ss@db/$$shop":         "postgres://etl:$${Password}@db/$$$$shop",
		"mysql://db/shop?password=a;b&tls=true":   "mysql://db/shop?password=$${Password}&tls=true",
		"postgres://etl:one@db/s?sslpassword=two": "postgres://etl:$${Password}@db/s?sslpassword=$${Password2}",
	} {
		s := starter{source: compose.NewObject()}
		s.hidePasswords(connection)
		assert.Equal(t, want, s.source.Get("connection").Text)
		assert.JSONEq(t, `{"name": "Password", "env": "DB_PASSWORD", "secret": true}`, compose.Inline(s.parameters[0].Value))
		assert.Contains(t, s.remarks[0], "DB_PASSWORD")
	}
}
