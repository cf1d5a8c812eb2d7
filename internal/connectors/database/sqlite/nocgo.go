//go:build !cgo

package sqlite

// resultCode has only one error to tell: without cgo, the driver opens nothing.
func resultCode(err error) int {
	if err == nil {
		return 0
	}
	return codeNotBuiltIn
}
