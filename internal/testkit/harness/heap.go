package harness

// heapFloor is never touched, so it takes no real memory. It makes the heap look larger, which spares
// a test of many small runs from collecting garbage all the time.
var heapFloor []byte //nolint:unused // Only its size matters.

func init() { heapFloor = make([]byte, 64<<20) }
