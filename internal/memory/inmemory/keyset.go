// Package inmemory holds what nodes build in memory: a set of keys and a list of rows, both
// charged to a cache. They never spill; a refusal tells the node to go another way.
package inmemory

import (
	"bytes"
	"hash/maphash"
	"math/rand/v2"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
)

// KeySet numbers distinct keys from 0 as they first come, in memory only. Its
// owner frees it with ReleaseAll on its cache. Once the last key is added, any
// number of goroutines may Find.
type KeySet struct {
	account *budget.Account
	slots   []slot // open addressing; the length is a power of two
	keys    List
}

type slot struct {
	hash uint64
	id   int32 // the key's number plus one; 0 in an empty slot
	size int32
}

const slotSize = 16

var (
	longKeySeed  = maphash.MakeSeed()
	shortKeySeed = rand.Uint64()
)

// Hash returns what Find and Add need to know of a key. It differs between
// processes. Keys of up to eight bytes never collide, which saves comparing them.
func Hash(key []byte) uint64 {
	if len(key) > 8 {
		return maphash.Bytes(longKeySeed, key)
	}
	h := kv.ShortWord(key) ^ shortKeySeed
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

// NewKeySet returns an empty set charged to c.
func NewKeySet(c *budget.Account) *KeySet { return &KeySet{account: c, keys: List{account: c}} }

// Len returns how many keys there are.
func (s *KeySet) Len() int { return s.keys.Len() }

// Key returns the key with that number.
func (s *KeySet) Key(id int32) []byte { return s.keys.At(id) }

// Warm reads the slots of keys that are about to be sought, so that their cache
// misses overlap. The result keeps the compiler from dropping the reads.
//
//go:noinline
func (s *KeySet) Warm(hashes []uint64) (sum int32) {
	if len(s.slots) > 0 {
		for _, hash := range hashes {
			sum += s.slots[hash&uint64(len(s.slots)-1)].id
		}
	}
	return sum
}

// Guess returns the number of the first key with that hash, or -1.
func (s *KeySet) Guess(hash uint64) int32 {
	for at := hash; len(s.slots) > 0; at++ {
		if found := &s.slots[at&uint64(len(s.slots)-1)]; found.id == 0 || found.hash == hash {
			return found.id - 1
		}
	}
	return -1
}

// Find returns a key's number, or -1.
func (s *KeySet) Find(key []byte, hash uint64) int32 {
	if len(s.slots) == 0 {
		return -1
	}
	for at := hash; ; at++ {
		found := &s.slots[at&uint64(len(s.slots)-1)]
		if found.id == 0 || found.hash == hash && int(found.size) == len(key) &&
			(len(key) <= 8 || bytes.Equal(key, s.keys.At(found.id-1))) {
			return found.id - 1
		}
	}
}

// Add gives a new key the next number, or reports that the cache is full.
func (s *KeySet) Add(key []byte, hash uint64) bool {
	if 4*(s.Len()+1) > 3*len(s.slots) && !s.grow() || !s.keys.Add(key) {
		return false
	}
	s.place(slot{hash, int32(s.Len()), int32(len(key))})
	return true
}

func (s *KeySet) place(entry slot) {
	mask := uint64(len(s.slots) - 1)
	at := entry.hash & mask
	for s.slots[at].id != 0 {
		at = (at + 1) & mask
	}
	s.slots[at] = entry
}

func (s *KeySet) grow() bool {
	old := s.slots
	size := max(2*len(old), 16)
	if !s.account.Reserve(size * slotSize) {
		return false
	}
	s.slots = make([]slot, size)
	for _, entry := range old {
		if entry.id != 0 {
			s.place(entry)
		}
	}
	s.account.Release(len(old) * slotSize)
	return true
}

// KeySetSize is ListSize for a KeySet. It includes the old slots that are held while they double.
func KeySetSize(bytes, count int) int {
	slots := 16
	for 4*count > 3*slots {
		slots *= 2
	}
	return slots*slotSize*3/2 + ListSize(bytes, count)
}
