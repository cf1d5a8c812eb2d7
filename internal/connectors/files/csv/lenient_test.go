package csv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

func TestRowsThatAreMadeToFit(t *testing.T) {
	filestest.Given(t, "a,b\n1,2\n3\n4,5,6,\"7,8\"\n9,10\n")
	assert.Equal(t, "a,b\n1,2\n3,\n4,5\n9,10\n", filestest.Copy{Source: `"raggedRows": "fit"`}.Run(t).Rows(t))
}

func TestNumbersAreTrimmedAndTextIsNot(t *testing.T) {
	filestest.Given(t, "n,day,s\n 1 , 2024-01-31, x \n")
	const source = `"trim": false, "trimNumbers": true,
		"fields": [{"name": "n", "type": "integer"}, {"name": "day", "type": "date"}, "s"]`
	assert.Equal(t, "n,day,s\n1,2024-01-31,\" x \"\n", filestest.Copy{Source: source}.Run(t).Rows(t))
}
