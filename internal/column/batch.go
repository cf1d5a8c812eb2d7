package column

// BatchBytes is the size at which a producer ends a batch. It keeps a batch and
// what is made from it inside a core's own cache.
const BatchBytes = 192 << 10

// BatchRows returns the most rows that a producer puts in a batch of that many
// columns.
func BatchRows(columns int) int { return min(4096, max(16, 32768/max(columns, 1))) }

// Batch is some consecutive rows of a stream.
type Batch struct {
	Rows    int
	Columns []*Vector
	// Commits lists, in ascending order, where transactions end: n stands after
	// the first n rows. A batch without rows may still hold commits.
	Commits []int
}

// NewBatch returns an empty batch that owns a vector of each type.
func NewBatch(types []Type) *Batch { return &Batch{Columns: NewVectors(types)} }

// Resize sets the number of rows of a batch that owns its vectors.
func (b *Batch) Resize(rows int) {
	b.Rows = rows
	for _, v := range b.Columns {
		v.Resize(rows)
	}
}

// IsEmpty reports whether b carries neither rows nor commits.
func (b *Batch) IsEmpty() bool { return b.Rows == 0 && len(b.Commits) == 0 }

// Filter fills b with the listed rows of from, which ascend, and its commits.
func (b *Batch) Filter(from *Batch, rows []int32) {
	b.Rows = len(rows)
	for i, v := range b.own(len(from.Columns)) {
		v.Gather(from.Columns[i], rows)
	}
	b.Commits = b.Commits[:0]
	kept := 0
	for _, commit := range from.Commits {
		for kept < len(rows) && int(rows[kept]) < commit {
			kept++
		}
		b.Commits = append(b.Commits, kept)
	}
}

// Window makes b a read-only view of rows [start, end) of from. It takes the
// leading commits that stand no later than end, and returns the others.
func (b *Batch) Window(from *Batch, start, end int, commits []int) (later []int) {
	b.Rows = end - start
	for i, v := range b.own(len(from.Columns)) {
		v.Window(from.Columns[i], start, end)
	}
	b.Commits = b.Commits[:0]
	for len(commits) > 0 && commits[0] <= end {
		b.Commits = append(b.Commits, commits[0]-start)
		commits = commits[1:]
	}
	return commits
}

func (b *Batch) own(columns int) []*Vector {
	for len(b.Columns) < columns {
		b.Columns = append(b.Columns, &Vector{})
	}
	b.Columns = b.Columns[:columns]
	return b.Columns
}

// Transactions calls visit for each stretch of rows [start, end), saying whether
// a commit follows it.
func (b *Batch) Transactions(visit func(start, end int, commit bool) error) error {
	start := 0
	for _, end := range b.Commits {
		if err := visit(start, end, true); err != nil {
			return err
		}
		start = end
	}
	if start == b.Rows {
		return nil
	}
	return visit(start, b.Rows, false)
}

// Select makes b a view of some of from's columns, and returns it.
func (b *Batch) Select(from *Batch, columns []int) *Batch {
	b.Rows, b.Commits = from.Rows, from.Commits
	b.Columns = PickInto(b.Columns, from.Columns, columns)
	return b
}

// TextBytes returns the length of a row's strings together.
func (b *Batch) TextBytes(row int) (bytes int) {
	for _, v := range b.Columns {
		if v.Type.Storage() == InStrings && !v.Nulls[row] {
			bytes += len(v.Strings[row])
		}
	}
	return bytes
}
