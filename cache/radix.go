package cache

import "math/bits"

const (
	// insertionLimit is the size up to which insertion beats another radix pass.
	insertionLimit = 24
	widestDigit    = 11
	narrowDigit    = 7
)

// radixSort orders entries by their key bytes, keeping ties as they stand. It
// splits on the most significant bits that differ, so shared prefixes cost one
// scan, and with a digit about as wide as the entries are many.
func radixSort(entries, scratch []uint64) {
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		return
	}
	var differ, descents uint64
	for i, entry := range entries[1:] {
		differ |= entry ^ entries[0]
		_, descent := bits.Sub64(entry, entries[i], 0)
		descents += descent
	}
	if descents == 0 {
		return
	}
	top := bits.Len64(differ)
	width := min(bits.Len(uint(len(entries))), widestDigit, top-offsetBits)
	if width <= narrowDigit {
		var counts [1 << narrowDigit]uint32
		splitOnDigit(entries, scratch, counts[:1<<width], top-width)
	} else {
		var counts [1 << widestDigit]uint32
		splitOnDigit(entries, scratch, counts[:1<<width], top-width)
	}
}

// splitOnDigit deals entries into one bucket for each count, by their bits from
// shift up, and sorts the buckets.
func splitOnDigit(entries, scratch []uint64, counts []uint32, shift int) {
	mask := uint64(len(counts) - 1)
	shift &= 63
	for _, entry := range entries {
		counts[entry>>shift&mask]++
	}
	var total, largest uint32
	for digit, count := range counts {
		counts[digit] = total
		total += count
		largest = max(largest, count)
	}
	for _, entry := range entries {
		next := &counts[entry>>shift&mask]
		scratch[*next] = entry
		*next++
	}
	copy(entries, scratch)
	switch {
	case shift == offsetBits:
	case largest <= insertionLimit:
		insertionSort(entries)
	default:
		start := uint32(0)
		for _, end := range counts {
			if end-start > 1 {
				radixSort(entries[start:end], scratch[start:end])
			}
			start = end
		}
	}
}

func insertionSort(entries []uint64) {
	for i := 1; i < len(entries); i++ {
		entry, j := entries[i], i
		for ; j > 0 && entries[j-1] > entry; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = entry
	}
}
