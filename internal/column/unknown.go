package column

import (
	"fmt"
	"slices"
)

// UnknownType marks a source's field that is read as a string only because nothing states its type.
// Its values may be numbers, which would be in the wrong order as text.
type UnknownType struct {
	Source, Field string
	// IsCheckedOnRead is set if the source tells numbers from text as it reads them. It must then fail at a
	// number if IsCompared is set, which is settled once all nodes are bound.
	IsCheckedOnRead, IsCompared bool
}

// Compare records that the values are ordered or compared, and says why if they must not be.
func (u *UnknownType) Compare() error {
	u.IsCompared = true
	if u.IsCheckedOnRead {
		return nil
	}
	return fmt.Errorf("the database states no exact type for %s of %s, so it cannot be ordered or compared; %s",
		u.Field, u.Source, u.cure())
}

// NumberError is the failure of a source that reads a number for a field that IsCompared.
func (u *UnknownType) NumberError(number string) error {
	return fmt.Errorf("%s holds the number %s, and would be ordered or compared as text, "+
		"since the database states no exact type for it; %s", u.Field, number, u.cure())
}

func (u *UnknownType) cure() string {
	return fmt.Sprintf(`declare its type in the "fields" of %s, as in {"name": %q, "type": "decimal(18,2)"}, `+
		`or as "string" if text order is meant`, u.Source, u.Field)
}

// UnknownTypes lists the fields of unknown type whose values reach this one unchanged.
func (f Field) UnknownTypes() (all []*UnknownType) {
	if f.Type.Kind != String {
		return nil
	}
	seen := map[*Origin]bool{nil: true}
	for open := []*Origin{f.Origin}; len(open) > 0; open = open[1:] {
		o := open[0]
		if seen[o] {
			continue
		}
		seen[o] = true
		all = MergeUnknown(all, o.Unknown)
		if o.How == "" {
			open = append(open, o.From...)
		}
	}
	return all
}

// MergeUnknown returns the items of both lists, each once. It changes neither.
func MergeUnknown(a, b []*UnknownType) []*UnknownType {
	for _, u := range b {
		if !slices.Contains(a, u) {
			a = append(slices.Clip(a), u)
		}
	}
	return a
}
