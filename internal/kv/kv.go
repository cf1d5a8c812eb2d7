// Package kv lays out a key with its payload, as caches hold them.
package kv

import "encoding/binary"

// Append adds a record to dst: the sizes of key and payload as unsigned
// varints, then both. Among keys that are sorted or hashed together, none may be
// a proper prefix of another.
func Append(dst, key, payload []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(payload)))
	return append(append(dst, key...), payload...)
}

// Split takes the first record off records.
func Split(records []byte) (key, payload, rest []byte) {
	keyStart, keyEnd, end := Measure(records)
	return records[keyStart:keyEnd], records[keyEnd:end], records[end:]
}

// Measure returns where the first record's key starts and ends, and where
// the record ends.
func Measure(records []byte) (keyStart, keyEnd, end int) {
	keySize, payloadSize := int(records[0]), int(records[1])
	if keySize|payloadSize >= 0x80 {
		return measureLong(records)
	}
	return 2, 2 + keySize, 2 + keySize + payloadSize
}

func measureLong(records []byte) (keyStart, keyEnd, end int) {
	keySize, first := binary.Uvarint(records)
	payloadSize, second := binary.Uvarint(records[first:])
	keyStart = first + second
	return keyStart, keyStart + int(keySize), keyStart + int(keySize+payloadSize)
}

// Word returns the eight bytes of key from at on, big-endian, with zeros for
// those past its end.
func Word(key []byte, at int) uint64 {
	left := len(key) - at
	if left <= 0 {
		return 0
	}
	if at+8 > cap(key) {
		return paddedWord(key[at:])
	}
	return binary.BigEndian.Uint64(key[at:at+8]) & keepBytes[min(left, 8)]
}

// keepBytes[n] keeps the first n bytes of a big-endian word.
var keepBytes = func() (masks [9]uint64) {
	for n := range masks {
		masks[n] = ^(^uint64(0) >> (8 * n))
	}
	return masks
}()

func paddedWord(tail []byte) uint64 {
	var word [8]byte
	copy(word[:], tail)
	return binary.BigEndian.Uint64(word[:])
}
