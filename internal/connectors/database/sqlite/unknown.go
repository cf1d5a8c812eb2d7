package sqlite

// TypesEachValue says that a number can be told from text as it is read, even in a column with no type.
func (*sqlite) TypesEachValue() {}
