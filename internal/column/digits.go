package column

import "encoding/binary"

// notDigits is 0 if no byte of values is above 9.
func notDigits(values uint64) uint64 {
	return (values | (values + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0
}

// joinDigits is the inverse of spreadDigits.
func joinDigits(values uint64) uint64 {
	twos := values * (10<<8 + 1) >> 8 & 0x00ff_00ff_00ff_00ff
	fours := twos * (100<<16 + 1) >> 16 & 0x0000ffff_0000ffff
	return fours * (10000<<32 + 1) >> 32
}

// parseUsual reads texts into ints while they have the usual form: at most 16 characters
// after any minus, all the scale's decimals, and a size below limit. It also passes
// over NULLs, and returns the first row that it could not take. scale is under 7.
func parseUsual(ints []int64, texts []string, nulls []bool, scale int, limit int64) int {
	// The point is taken out of the last word, and the digits before it move up.
	var point, pointMask, before uint64
	unit := uint64(1e8)
	if scale > 0 {
		shift := 8 * (7 - scale)
		point, pointMask, before, unit = ('.'^'0')<<shift, 0xff<<shift, 1<<shift-1, 1e7
	}
	ints, nulls = ints[:len(texts)], nulls[:len(texts)]
	for i, text := range texts {
		var sign int64
		if len(text) > 1 && text[0] == '-' {
			text, sign = text[1:], -1
		}
		if uint(len(text)-1) >= 16 {
			if nulls[i] {
				continue
			}
			return i
		}
		var last, n, wrong uint64
		if len(text) < 8 {
			last = (loadShort(text) ^ asciiZeros) << ((64 - 8*len(text)) & 63)
		} else {
			last = binary.LittleEndian.Uint64(Bytes(text[len(text)-8:])) ^ asciiZeros
			first := (binary.LittleEndian.Uint64(Bytes(text)) ^ asciiZeros) << (128 - 8*uint(len(text)))
			n, wrong = joinDigits(first)*unit, notDigits(first)
		}
		last ^= point
		wrong |= notDigits(last) | last&pointMask
		n += joinDigits(last&^before | last&before<<8)
		if wrong != 0 || n >= uint64(limit) {
			return i
		}
		ints[i] = int64(n) ^ sign - sign
	}
	return len(texts)
}
