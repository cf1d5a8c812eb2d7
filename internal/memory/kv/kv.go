// Package kv lays out a key with its payload, as caches hold them.
package kv

import (
	"encoding/binary"
	"math/bits"
)

// A record begins with the sizes of its key and its payload: a byte each or else,
// after longMark, four bytes each.
const (
	longMark                = 0xff
	shortHeader, longHeader = 2, 9
)

// HeaderSize returns the room that PutHeader takes.
func HeaderSize(keySize, payloadSize int) int {
	if max(keySize, payloadSize) < longMark {
		return shortHeader
	}
	return longHeader
}

// PutHeader writes the start of a record.
func PutHeader(to []byte, keySize, payloadSize int) {
	if max(keySize, payloadSize) < longMark {
		to[1], to[0] = byte(payloadSize), byte(keySize)
		return
	}
	to[0] = longMark
	binary.LittleEndian.PutUint64(to[1:], uint64(keySize)|uint64(payloadSize)<<32)
}

// Append adds a record to dst. Among keys that are sorted or hashed together, none
// may be a proper prefix of another.
func Append(dst, key, payload []byte) []byte {
	var header [longHeader]byte
	PutHeader(header[:], len(key), len(payload))
	return append(append(append(dst, header[:HeaderSize(len(key), len(payload))]...), key...), payload...)
}

// Split takes the first record off records.
func Split(records []byte) (key, payload, rest []byte) {
	keyStart, keyEnd, end := Measure(records)
	return records[keyStart:keyEnd], records[keyEnd:end], records[end:]
}

// Measure returns where the first record's key starts and ends, and where
// the record ends.
func Measure(records []byte) (keyStart, keyEnd, end int) {
	keyEnd = shortHeader + int(records[0])
	if records[0] != longMark {
		return shortHeader, keyEnd, keyEnd + int(records[1])
	}
	sizes := binary.LittleEndian.Uint64(records[1:])
	keyEnd = longHeader + int(uint32(sizes))
	return longHeader, keyEnd, keyEnd + int(sizes>>32)
}

// ShortWord returns a key of at most eight bytes as a big-endian word, padded with zeros.
func ShortWord(key []byte) uint64 {
	if cap(key) >= 8 {
		return QuickWord(key, 0)
	}
	var word [8]byte
	copy(word[:], key)
	return binary.BigEndian.Uint64(word[:])
}

// firstBytes keeps the first n bytes of a big-endian word, or all.
func firstBytes(n int) uint64 { return ^(^uint64(0) >> uint(8*n)) }

// Slack is the spare capacity that the keys of SharedPrefix and QuickWord must have.
const Slack = 8

// QuickWord returns the eight bytes of key from at on, big-endian, with zeros for those
// past its end. The key has Slack, and is at least as long as at.
func QuickWord(key []byte, at int) uint64 {
	return binary.BigEndian.Uint64(key[at:at+8]) & firstBytes(len(key)-at)
}

// SharedPrefix returns how many leading bytes a shares with b, given that they share
// the first from. b is not a proper prefix of a.
func SharedPrefix(a, b []byte, from int) int {
	for ; from < len(a); from += 8 {
		if differ := binary.LittleEndian.Uint64(a[from:from+8]) ^ binary.LittleEndian.Uint64(b[from:from+8]); differ != 0 {
			return min(from+bits.TrailingZeros64(differ)>>3, len(a))
		}
	}
	return len(a)
}
