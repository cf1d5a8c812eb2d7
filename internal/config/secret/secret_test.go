package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAConnectionsWholePasswordIsMasked(t *testing.T) {
	for connection, want := range map[string]string{
		"postgres://etl:p@ss/w0,rd; x@db/shop":        "postgres://etl:***@db/shop",
		"postgres://db/shop?password=a;b":             "postgres://db/shop?password=***",
		"postgres://db/shop?password=a;b=c&user=etl":  "postgres://db/shop?password=***&user=etl",
		"postgres://db/shop?user=etl&password=a&b c":  "postgres://db/shop?user=etl&password=***",
		"postgres://db:5432/shop?password=a@b":        "postgres://db:***",
		"mysql://etl:one@db/shop?sslpassword=two":     "mysql://etl:***@db/shop?sslpassword=***",
		"host=db password=a;b,c user=etl":             "host=db password=*** user=etl",
		`host=db password = 'a \' user=b' user=etl`:   "host=db password = *** user=etl",
		"Server=db;Pwd=a b;c;Uid=etl":                 "Server=db;Pwd=***;Uid=etl",
		"DSN=db;PWD={a;Uid=b};Uid=etl":                "DSN=db;PWD=***;Uid=etl",
		"etl:one@tcp(db)/shop":                        "etl:***@tcp(db)/shop",
		"postgres://me@corp:one@db/shop":              "postgres://me@corp:***@db/shop",
		"sqlite:mail@home.db":                         "sqlite:mail@home.db",
		"postgres://etl@db:5432/shop?sslmode=require": "postgres://etl@db:5432/shop?sslmode=require",
	} {
		assert.Equal(t, want, MaskConnection(connection))
		assert.Equal(t, want != connection, HasPassword(connection), connection)
	}
}

func TestPasswordsComeAsWrittenAndAsSent(t *testing.T) {
	assert.Equal(t, []string{"a%20b", "a b"}, Passwords("postgres://etl:a%20b@db/shop"))
	assert.Contains(t, Passwords("postgres://db/shop?password=one&two"), "two")
	assert.Equal(t, []string{"a;b"}, Passwords("postgres://db/shop?password=a;b"))
}

func TestTextsShowNoSecret(t *testing.T) {
	m := NewMasker([]string{`to"ken`, "7"}, []string{"postgres://db/shop?password=a, b"})
	assert.Equal(t, `*** "***" *** row ***`, m.Text(`to"ken "to\"ken" to%22ken row 7`))
	assert.Equal(t, "at postgres://db/shop?password=*** now", m.Text("at postgres://db/shop?password=a, b now"))
	assert.Equal(t, "http://h/?password=*** x", m.Text("http://h/?password=c;d x"))
}

func TestARowKeepsWhatEqualsAShortSecretByChance(t *testing.T) {
	m := NewMasker([]string{"long-token", "7", "etl"}, nil)
	assert.Equal(t, "17;kettle;etl;***;http://h/?password=***;8", m.Row("17;kettle;etl;long-token;http://h/?password=c;8"))
}
