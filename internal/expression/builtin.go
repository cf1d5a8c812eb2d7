package expression

import (
	"maps"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// The values of the update strategy constants.
const (
	DDInsert = iota
	DDUpdate
	DDDelete
	DDReject
)

// The values of the transaction control constants.
const (
	TCContinue = iota
	TCCommitBefore
	TCCommitAfter
	TCRollbackBefore
	TCRollbackAfter
)

func fixed(e *Expression) func(*Compiler) *Expression {
	return func(*Compiler) *Expression { return e }
}

func code(n int64) func(*Compiler) *Expression { return fixed(literal(integerType, n)) }

func startTime(c *Compiler) *Expression {
	started, _ := column.Instant(c.Started)
	return literal(datetimeType, started)
}

func clock(c *Compiler) *Expression {
	c.Varies = true
	readClock := c.Now
	return changing(datetimeType, nil, rowKernel(0, func(*Frame, args) (column.Int128, error) {
		now, _ := column.Instant(readClock())
		return now, nil
	}))
}

// reserved holds the names that are never a field's, unless in backticks.
var reserved = map[string]func(*Compiler) *Expression{
	"NULL": fixed(null(untyped)), "TRUE": fixed(literal(booleanType, int64(1))), "FALSE": fixed(literal(booleanType, int64(0))),
	"DD_INSERT": code(DDInsert), "DD_UPDATE": code(DDUpdate), "DD_DELETE": code(DDDelete), "DD_REJECT": code(DDReject),
	"TC_CONTINUE_TRANSACTION": code(TCContinue), "TC_COMMIT_BEFORE": code(TCCommitBefore), "TC_COMMIT_AFTER": code(TCCommitAfter),
	"TC_ROLLBACK_BEFORE": code(TCRollbackBefore), "TC_ROLLBACK_AFTER": code(TCRollbackAfter),
	"SYSDATE": clock, "SESSSTARTTIME": startTime, "WORKFLOWSTARTTIME": startTime,
}

// builtIn returns the constant or built-in variable of that name, or nil.
func (c *Compiler) builtIn(name string) *Expression {
	if value := reserved[strings.ToUpper(name)]; value != nil {
		return value(c)
	}
	for builtIn, value := range c.BuiltIns {
		if strings.EqualFold(builtIn, name) {
			return literal(stringType, value)
		}
	}
	return nil
}

func (c *Compiler) builtInNames() []string {
	return append(slices.Sorted(maps.Keys(reserved)), slices.Sorted(maps.Keys(c.BuiltIns))...)
}
