package expression

import "github.com/riffle/riffle/internal/expression/syntax"

// Error is a fault in an expression, found before any row is read.
type Error = syntax.Error

// AbortError is the row error that ends the run, whatever stopOnErrors allows.
type AbortError struct{ Cause error }

func (e *AbortError) Error() string { return e.Cause.Error() }

func (e *AbortError) Unwrap() error { return e.Cause }
