package dialect

import (
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/sql"
)

// A Syntax is how a product's SQL is written.
type Syntax interface {
	// Scan, Code and Quote are those of the product's sql.Lexicon.
	Scan(text string) sql.Tokens
	Code(text string) sql.Tokens
	Quote(name string) string

	// HasBody reports whether a statement that begins so holds semicolons, up to "; END".
	HasBody(code sql.Tokens) bool
	// CheckStatement refuses one that has no place inside the run's transaction.
	CheckStatement(code sql.Tokens) error
	// Bind returns the placeholder for a statement's nth parameter, counted from 1,
	// and the value to bind to it.
	Bind(value *column.Vector, n int) (placeholder string, bound driver.Value, err error)
}

// RefuseControl returns an error if a statement begins or ends transactions: by the
// words that all products have for that, or by one of a product's own phrases.
func RefuseControl(code sql.Tokens, own ...string) error {
	words := code.Leading(append(own, "begin", "commit", "rollback", "savepoint", "release")...)
	if words == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be used inside the run's transaction, which Riffle begins and commits; remove it",
		strings.ToUpper(words.String()))
}
