package csv

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// markChunk is how many bytes one mask covers. Data that is searched for marks
// has that much spare capacity.
const markChunk = 64

// maskText sets a bit for every delimiter, quote, CR and LF in data. masks is a
// buffer to reuse.
func maskText(masks []uint64, data []byte, delimiter, quote byte) []uint64 {
	chunks := (len(data) + markChunk - 1) / markChunk
	masks = slices.Grow(masks[:0], chunks)[:chunks]
	maskChunks(masks, data[:chunks*markChunk], [4]byte{delimiter, quote, '\r', '\n'})
	if over := len(data) % markChunk; over > 0 {
		masks[chunks-1] &= 1<<over - 1
	}
	return masks
}

// listMarks returns the offset of each bit in masks, and then end. marks is a
// buffer to reuse.
func listMarks(marks []uint32, masks []uint64, end int) []uint32 {
	total := 0
	for _, mask := range masks {
		total += bits.OnesCount64(mask)
	}
	// Marks are written eight at a time, wanted or not, which saves a branch that
	// could not be predicted for each.
	marks = slices.Grow(marks[:0], total+8)[:total+8]
	next := 0
	for i, mask := range masks {
		base, stop := uint32(i*markChunk), next+bits.OnesCount64(mask)
		for ; next < stop; next += 8 {
			eight := (*[8]uint32)(marks[next:])
			eight[0], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[1], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[2], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[3], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[4], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[5], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[6], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[7], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		}
		next = stop
	}
	marks[total] = uint32(end)
	return marks[:total+1]
}

// maskChunksPortably sets a bit of masks for each byte of data that is one of
// wanted, eight bytes at a time.
func maskChunksPortably(masks []uint64, data []byte, wanted [4]byte) {
	const (
		everyByte = 0x0101010101010101
		lowBits   = 0x7f * everyByte
		// gatherBits moves the low bit of each byte into the top byte.
		gatherBits = 0x0102040810204080
	)
	nonZero := func(word uint64) uint64 { return word&lowBits + lowBits | word }
	a, b := uint64(wanted[0])*everyByte, uint64(wanted[1])*everyByte
	c, d := uint64(wanted[2])*everyByte, uint64(wanted[3])*everyByte
	for i := range masks {
		chunk := (*[markChunk]byte)(data[i*markChunk:])
		var mask uint64
		for at := 0; at < markChunk; at += 8 {
			word := binary.LittleEndian.Uint64(chunk[at:])
			found := ^(nonZero(word^a) & nonZero(word^b) & nonZero(word^c) & nonZero(word^d)) >> 7 & everyByte
			mask |= found * gatherBits >> 56 << at
		}
		masks[i] = mask
	}
}
