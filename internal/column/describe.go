package column

import "strings"

// DescribeKeys writes keys as a mapping would.
func DescribeKeys(schema Schema, keys []Key) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = schema[key.Column].Name
		if key.Descending {
			texts[i] += " DESC"
		}
		if key.NullsFirst && !key.Descending {
			texts[i] += " NULLS FIRST"
		} else if !key.NullsFirst && key.Descending {
			texts[i] += " NULLS LAST"
		}
		if key.Collation != "" {
			texts[i] += " (collation " + key.Collation + ")"
		}
		if key.FoldCase {
			texts[i] += " (ignoring case)"
		}
	}
	return strings.Join(texts, ", ")
}
