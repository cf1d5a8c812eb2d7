package dialect

import (
	"database/sql/driver"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNumbersCompareExactly(t *testing.T) {
	ascending := []string{"-1e3", "-10.5", "-9", "-0.01", "0", "0.009", ".01", "9.00",
		"10", "10.00000000000000000001", "1e2", "text"}
	for i, smaller := range ascending {
		for _, larger := range ascending[i+1:] {
			assert.Negative(t, CompareNumbers(smaller, larger), "%s < %s", smaller, larger)
			assert.Positive(t, CompareNumbers(larger, smaller), "%s > %s", larger, smaller)
		}
	}
	assert.Zero(t, CompareNumbers("-0.0", "0"))
	assert.Zero(t, CompareNumbers("0150.0", "1.5e2"))
}

func TestAStoreKeepsItsValuesWithoutAllocating(t *testing.T) {
	var store Store
	values := make([]driver.Value, 0, 4000)
	fill := func() {
		store.Reset()
		values = values[:0]
		for i := range 1000 {
			values = append(values, store.Int(int64(i)<<20), store.Float(float64(i)),
				store.Text("abc"[:i%4]), store.Blob("abc"[:i%4]))
		}
	}
	fill()
	runtime.GC()
	for i := range 1000 {
		assert.Equal(t, []driver.Value{int64(i) << 20, float64(i), "abc"[:i%4], []byte("abc"[:i%4])}, values[4*i:][:4])
	}
	assert.Zero(t, testing.AllocsPerRun(3, fill))
}
