// Package fold holds the aggregate functions. Each keeps its state for many
// groups in plain vectors, one row to a group, so that an Aggregator can store,
// spill and restore that state as it would any row.
package fold

import (
	"errors"
	"fmt"
	"math"

	"github.com/riffle/riffle/internal/column"
)

// Fold is an aggregate function, made for one type of argument.
type Fold struct {
	Result column.Type
	// State lists the types of the state vectors. A new group is NULL, over a
	// zero value, in each.
	State []column.Type
	// Add folds the listed rows of values, in order, into the groups that groups
	// gives for them. It returns by how many bytes the strings it keeps have grown.
	Add func(state []*column.Vector, groups []int32, values *column.Vector, rows []int32) int
	// Finish sets row i of result from row i of the state.
	Finish func(result *column.Vector, state []*column.Vector, i int) error
	// Place, if set, gives the place of a value that Finish needs, from 0, among so
	// many in ascending order. It and the next must be in the second and third states.
	Place func(count int64) int64
	// TakesNulls is set if Add wants the rows whose value is NULL too.
	TakesNulls bool
	// IsTotal is set if State and Add are a sum and a count, the same for all such folds of a type.
	IsTotal bool
}

var (
	bigint = column.Of(column.Bigint)
	double = column.Of(column.Double)
)

// Count counts rows.
func Count() Fold {
	return Fold{
		Result: bigint, State: []column.Type{bigint},
		Add: func(state []*column.Vector, groups []int32, _ *column.Vector, rows []int32) int {
			counts := state[0].Ints
			for _, row := range rows {
				counts[groups[row]]++
			}
			return 0
		},
		Finish: func(result *column.Vector, state []*column.Vector, i int) error {
			result.Nulls[i], result.Ints[i] = false, state[0].Ints[i]
			return nil
		},
	}
}

// overflowed replaces the count of a group whose sum left 128 bits; it stays
// negative however many rows follow.
const overflowed = math.MinInt64

// totalling returns a fold whose state is a sum and a count.
func totalling(t, result column.Type, finish func(result, sum *column.Vector, count int64, i int) bool) Fold {
	state := []column.Type{column.DecimalOf(column.MaxPrecision, t.Scale), bigint}
	f := Fold{Result: result, State: state, Add: addExact, IsTotal: true}
	if t.Kind == column.Double {
		f.State[0], f.Add = double, addDoubles
	}
	f.Finish = func(result *column.Vector, state []*column.Vector, i int) error {
		count := state[1].Ints[i]
		result.Nulls[i] = count == 0
		if count < 0 || count > 0 && !finish(result, state[0], count, i) {
			return fmt.Errorf("the total is out of range for %s; sum a wider type, such as TO_FLOAT of the value", result.Type)
		}
		return nil
	}
	return f
}

func addExact(state []*column.Vector, groups []int32, values *column.Vector, rows []int32) int {
	sums, counts := state[0].Wides, state[1].Ints
	wide := values.Type.Storage() == column.InWides
	for _, row := range rows {
		var value column.Int128
		if wide {
			value = values.Wides[row]
		} else {
			value = column.Wide(values.Ints[row])
		}
		group := groups[row]
		sum, fits := sums[group].Add(value)
		sums[group] = sum
		counts[group]++
		if !fits {
			counts[group] = overflowed
		}
	}
	return 0
}

func addDoubles(state []*column.Vector, groups []int32, values *column.Vector, rows []int32) int {
	sums, counts := state[0].Floats, state[1].Ints
	for _, row := range rows {
		sums[groups[row]] += values.Floats[row]
		counts[groups[row]]++
	}
	return 0
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// Sum adds numbers of type t.
func Sum(t column.Type) Fold {
	result := bigint
	if !t.IsWhole() {
		result = t
		result.Size = min(t.Size, 1) * column.MaxPrecision
	}
	return totalling(t, result, func(result, sum *column.Vector, _ int64, i int) bool {
		if t.Kind == column.Double {
			result.Floats[i] = sum.Floats[i]
			return isFinite(sum.Floats[i])
		}
		result.SetExact(i, sum.Wides[i])
		return result.Type.Holds(sum.Wides[i])
	})
}

// Average takes the mean of numbers of type t.
func Average(t column.Type) Fold {
	result := double
	if t.Kind == column.Decimal {
		result = column.Quotient(t.Scale)
	}
	return totalling(t, result, func(result, sum *column.Vector, count int64, i int) bool {
		if t.Kind != column.Decimal {
			result.Floats[i] = sum.Float(i) / float64(count)
			return isFinite(result.Floats[i])
		}
		mean, fits := sum.Wides[i].Divide(column.Wide(count), result.Type.Scale-t.Scale)
		result.Wides[i] = mean
		return fits && result.Type.Holds(mean)
	})
}

// Variance takes the sample variance of doubles, by Welford's method, or with
// root its square root. One value gives 0.
func Variance(root bool) Fold {
	return Fold{
		Result: double, State: []column.Type{bigint, double, double},
		Add: func(state []*column.Vector, groups []int32, values *column.Vector, rows []int32) int {
			counts, means, squares := state[0].Ints, state[1].Floats, state[2].Floats
			for _, row := range rows {
				group, value := groups[row], values.Floats[row]
				counts[group]++
				step := value - means[group]
				means[group] += step / float64(counts[group])
				// The conversion forbids a fused multiply-add, whose result differs between processors.
				squares[group] += float64(step * (value - means[group]))
			}
			return 0
		},
		Finish: func(result *column.Vector, state []*column.Vector, i int) error {
			count := state[0].Ints[i]
			variance := state[2].Floats[i] / float64(max(count-1, 1))
			if root {
				variance = math.Sqrt(variance)
			}
			result.Nulls[i] = count == 0
			result.Floats[i] = variance
			if !isFinite(variance) {
				return errors.New("the variance is out of range for double; scale the values down")
			}
			return nil
		},
	}
}
