package column

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var badTypes = map[string]string{
	"": "is not a type", "string(-1)": "is not a type", "null": "unknown type", "VARCHAR(9)": `did you mean "string"`,
	"decimal": "needs 1 to 38 digits", "decimal(39,0)": "needs 1 to 38 digits", "decimal(2,3)": "a scale no larger",
	"string(0)": "at least 1", "string(3,1)": "one length", "integer(4)": "takes no size",
}

func TestParseType(t *testing.T) {
	assert.Equal(t, Type{Decimal, 12, 2}, mustType(t, " Decimal ( 12 , 2 ) "))
	assert.Equal(t, Type{Decimal, 5, 0}, mustType(t, "decimal(5)"))
	assert.Equal(t, Type{String, 20, 0}, mustType(t, "STRING(20)"))
	for text, want := range badTypes {
		_, err := ParseType(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzParseType(f *testing.F) {
	for _, kind := range allTypes {
		f.Add(kind.String())
	}
	for text := range badTypes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := ParseType(text); err == nil {
			require.Equal(t, parsed, mustType(t, parsed.String()))
		}
	})
}
