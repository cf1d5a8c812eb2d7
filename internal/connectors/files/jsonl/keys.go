package jsonl

import (
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
)

// A match is the field that a key names.
type match struct {
	key   string // as it is written, quotes included
	field int    // -1 for none
	// isClose is set if the two differ only in case, which wins over a loose match.
	isClose bool
}

// keys finds the fields that keys name, on one lane.
type keys struct {
	byLower, byLoose map[string]int
	// byPlace holds the last line's matches, since lines mostly repeat its keys.
	byPlace []match
	byKey   map[string]match
	// unread is given the remembered keys that name no field.
	unread *sync.Map
}

// Matches are remembered within bounds, since keys may be data.
const mostKeys, longestKey = 1024, 128

func newKeys(schema column.Schema, unread *sync.Map) *keys {
	k := &keys{byLower: map[string]int{}, byLoose: map[string]int{}, byKey: map[string]match{}, unread: unread}
	for i, f := range slices.Backward(schema) {
		k.byLower[strings.ToLower(f.Name)], k.byLoose[notation.Loosely(f.Name)] = i, i
	}
	return k
}

// find takes a valid JSON string, and its place among the line's keys.
func (k *keys) find(key []byte, place int) match {
	if place < len(k.byPlace) && k.byPlace[place].key == string(key) {
		return k.byPlace[place]
	}
	m, known := k.byKey[string(key)]
	if !known {
		m = k.match(key)
		if len(key) > longestKey {
			return m
		}
		if len(k.byKey) < mostKeys {
			k.byKey[m.key] = m
		}
	}
	if place < mostKeys {
		k.byPlace = column.Resized(k.byPlace, max(len(k.byPlace), place+1))
		k.byPlace[place] = m
	}
	return m
}

func (k *keys) match(key []byte) match {
	name, _ := jsontext.AppendUnquote(nil, key)
	if field, found := k.byLower[strings.ToLower(string(name))]; found {
		return match{key: string(key), field: field, isClose: true}
	}
	if field, found := k.byLoose[notation.Loosely(string(name))]; found {
		return match{key: string(key), field: field}
	}
	if len(k.byKey) < mostKeys && len(key) <= longestKey {
		k.unread.Store(string(name), true)
	}
	return match{key: string(key), field: -1}
}
