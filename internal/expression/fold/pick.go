package fold

import "github.com/riffle/riffle/internal/column"

// stringCost is charged for each string that a group keeps, beside its bytes.
const stringCost = 16

// picking returns a fold that keeps one of the values: the first, and then each
// for which replaces is true.
func picking(t column.Type, replaces func(values *column.Vector, row int, kept *column.Vector, group int) bool) Fold {
	return Fold{
		Result: t, State: []column.Type{t},
		Add: func(state []*column.Vector, groups []int32, values *column.Vector, rows []int32) (grown int) {
			kept, isString := state[0], t.Storage() == column.InStrings
			for _, r := range rows {
				row, group := int(r), int(groups[r])
				switch {
				case !kept.Nulls[group] && !replaces(values, row, kept, group):
				case !isString:
					kept.Set(group, values, row)
				case kept.Nulls[group] || values.Nulls[row] || kept.Strings[group] != values.Strings[row]:
					grown -= keptBytes(kept, group)
					kept.Keep(group, values, row)
					grown += keptBytes(kept, group)
				}
			}
			return grown
		},
		Finish: func(result *column.Vector, state []*column.Vector, i int) error {
			result.Set(i, state[0], i)
			return nil
		},
	}
}

func keptBytes(v *column.Vector, i int) int {
	if v.Nulls[i] {
		return 0
	}
	return len(v.Strings[i]) + stringCost
}

// Min keeps the least value.
func Min(t column.Type) Fold {
	return picking(t, func(values *column.Vector, row int, kept *column.Vector, group int) bool {
		return values.Compare(row, kept, group) < 0
	})
}

// Max keeps the greatest value.
func Max(t column.Type) Fold {
	return picking(t, func(values *column.Vector, row int, kept *column.Vector, group int) bool {
		return values.Compare(row, kept, group) > 0
	})
}

// First keeps the first value that is not NULL.
func First(t column.Type) Fold {
	return picking(t, func(*column.Vector, int, *column.Vector, int) bool { return false })
}

// Last keeps the last value that is not NULL.
func Last(t column.Type) Fold {
	return picking(t, func(*column.Vector, int, *column.Vector, int) bool { return true })
}

// LastRow keeps the value of the last row, even a NULL.
func LastRow(t column.Type) Fold {
	f := Last(t)
	f.TakesNulls = true
	return f
}
