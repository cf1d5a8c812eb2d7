package column

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/kv"
)

func plainCompare(key Key, a *Vector, i int, b *Vector, j int) int {
	if a.Nulls[i] || b.Nulls[j] {
		switch a.Nulls[i] {
		case b.Nulls[j]:
			return 0
		case key.NullsFirst:
			return -1
		}
		return 1
	}
	var order int
	switch {
	case a.Type.Kind == String && key.FoldCase:
		lower := func(s string) []rune { return []rune(strings.Map(unicode.ToLower, s)) }
		order = slices.Compare(lower(a.Strings[i]), lower(b.Strings[j]))
	case a.Type.Storage() == InStrings:
		order = strings.Compare(a.Strings[i], b.Strings[j])
	case a.Type.IsTime():
		order = Time(a.Instant(i)).Compare(Time(b.Instant(j)))
	case a.Type.Kind == Double || b.Type.Kind == Double:
		order = cmp.Compare(nearestDouble(a, i), nearestDouble(b, j))
	case a.Type == b.Type:
		order = a.Exact(i).Big().Cmp(b.Exact(j).Big())
	default:
		order = exactValue(a, i).Cmp(exactValue(b, j))
	}
	if key.Descending {
		return -order
	}
	return order
}

func nearestDouble(v *Vector, i int) float64 {
	if v.Type.Kind == Double {
		return v.Floats[i]
	}
	f, _ := exactValue(v, i).Float64()
	return f
}

func TestRecordsKeepOrderAndValues(t *testing.T) {
	for seed := range uint64(500) {
		r := seeded(seed)
		var schema Schema
		var keys []Key
		var payload []int
		for range r.IntN(4) {
			key := Key{Column: len(schema), Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0, FoldCase: r.IntN(2) == 0}
			keys = append(keys, key)
			schema = append(schema, Field{Type: oneOf(r, Of(String), oneOf(r, allTypes...), oneOf(r, allTypes...))})
		}
		for range oneOf(r, 0, 0, 1, 1, 2, 3, 9, 17) {
			payload = append(payload, len(schema))
			schema = append(schema, Field{Type: oneOf(r, allTypes...)})
		}
		e := NewEncoder(schema, keys, payload)
		for _, rows := range []int{0, 1, 30, 0, 7} {
			b := &Batch{Rows: rows}
			for _, field := range schema {
				b.Columns = append(b.Columns, randomVector(r, field.Type, rows))
			}
			e.Encode(b)
			checkFraming(t, seed, e, rows)
			checkKeys(t, seed, e, keys, b)
			checkKeyReader(t, seed, e, NewKeyReader(schema, keys), b)
			checkPayloads(t, seed, e, Pick(b.Columns, payload), rows)
		}
	}
}

func checkFraming(t *testing.T, seed uint64, e *Encoder, rows int) {
	var want []byte
	for i := range rows {
		want = kv.Append(want, e.Key(i), e.Payload(i))
	}
	require.Equal(t, string(want), string(e.Records(0, rows)), "seed %d", seed)
}

func checkKeyReader(t *testing.T, seed uint64, e *Encoder, r *KeyReader, b *Batch) {
	var data []byte
	var at []int
	for i := range b.Rows {
		at, data = append(at, len(data)), append(data, e.Key(i)...)
	}
	got := make([]*Vector, len(b.Columns))
	for c, v := range b.Columns {
		got[c] = NewVector(v.Type, 0)
	}
	r.Read(got, slices.Grow(data, kv.Slack), at)
	for _, c := range r.Columns {
		for i := range b.Rows {
			require.Equal(t, b.Columns[c].Describe(i), got[c].Describe(i), "seed %d", seed)
			require.True(t, sameValue(b.Columns[c], i, got[c], i), "seed %d", seed)
		}
	}
}

func checkKeys(t *testing.T, seed uint64, e *Encoder, keys []Key, b *Batch) {
	for i := range b.Rows {
		// A key written alone has no neighbour that could damage it.
		var alone []byte
		var row Batch
		row.Window(b, i, i+1, nil)
		hasNull := false
		for _, key := range keys {
			single := NewEncoder(nil, []Key{key}, nil)
			single.Encode(&row)
			alone, hasNull = append(alone, single.Key(0)...), hasNull || b.Columns[key.Column].Nulls[i]
		}
		require.Equal(t, string(alone), string(e.Key(i)), "seed %d, row %d", seed, i)
		require.Equal(t, hasNull, e.KeyHasNull(i), "seed %d, row %d", seed, i)
		for j := range i {
			want := 0
			for _, key := range keys {
				want = cmp.Or(want, plainCompare(key, b.Columns[key.Column], i, b.Columns[key.Column], j))
			}
			x, y := e.Key(i), e.Key(j)
			if bytes.Compare(x, y) != want || want != 0 && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) {
				t.Fatalf("seed %d: %s against %s is %d, but the keys are %x and %x",
					seed, Describe(e.KeyColumns(), i), Describe(e.KeyColumns(), j), want, x, y)
			}
		}
	}
}

func checkPayloads(t *testing.T, seed uint64, e *Encoder, want []*Vector, rows int) {
	payloads := make([][]byte, rows)
	for i := range payloads {
		payloads[i] = slices.Clip(e.Payload(i))
	}
	got := NewVectors(e.Format().types)
	e.Format().NewDecoder().Decode(got, append(payloads, e.Format().NullRow()))
	for c := range got {
		for i := range rows {
			if !sameValue(want[c], i, got[c], i) {
				t.Fatalf("seed %d: %s came back as %s", seed, want[c].Describe(i), got[c].Describe(i))
			}
		}
		require.True(t, got[c].Nulls[rows], "seed %d", seed)
	}
}

func TestKeysOfDifferentTypesCompareByValue(t *testing.T) {
	const rows = 24
	for seed := range uint64(len(allTypes) * len(allTypes)) {
		r := seeded(seed)
		a, b := randomVector(r, allTypes[int(seed)/len(allTypes)], rows), randomVector(r, allTypes[int(seed)%len(allTypes)], rows)
		common, ok := Compared(true, a.Type, b.Type)
		if !ok {
			continue
		}
		for i := range rows / 2 { // Make some equal, and some nearly so.
			_ = b.Convert(i, a, i, Rules{}, &Arena{})
		}
		key := Key{As: common, Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0, FoldCase: r.IntN(2) == 0}
		left, right := NewEncoder(nil, []Key{key}, nil), NewEncoder(nil, []Key{key}, nil)
		left.Encode(&Batch{Rows: rows, Columns: []*Vector{a}})
		right.Encode(&Batch{Rows: rows, Columns: []*Vector{b}})
		for i := range rows {
			for j := range rows {
				if want := plainCompare(key, a, i, b, j); bytes.Compare(left.Key(i), right.Key(j)) != want {
					t.Fatalf("seed %d: %s %s against %s %s is %d", seed, a.Type, a.Describe(i), b.Type, b.Describe(j), want)
				}
			}
		}
	}
}

func TestStringsOfEachLengthPrefixRoundTrip(t *testing.T) {
	v := NewVector(Of(String), 0)
	for _, size := range []int{0, 127, 128, 16383, 16384, 1 << 21} {
		v.Nulls, v.Strings = append(v.Nulls, false), append(v.Strings, strings.Repeat("x", size))
	}
	e := NewEncoder(Schema{{Type: v.Type}}, []Key{{}}, []int{0, 0})
	e.Encode(&Batch{Rows: v.Len(), Columns: []*Vector{v}})
	checkFraming(t, 0, e, v.Len())
	checkPayloads(t, 0, e, []*Vector{v, v}, v.Len())
	assert.Len(t, e.Payload(0), e.Format().FixedSize())
}
