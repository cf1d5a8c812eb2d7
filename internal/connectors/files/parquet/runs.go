package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"sort"

	"github.com/parquet-go/bitpack"
)

// runs is numbers in Parquet's mix of repeats and bit-packing, indexed so that any
// stretch can be read without expanding the rest: a few bytes may stand for
// millions of rows.
type runs struct {
	// data has room for padding bytes after it.
	data  []byte
	width int
	list  []run
	// count is how many numbers there are. If they are bits, ones is how many are set.
	count, ones int
}

type run struct {
	first, onesBefore int32
	// value is the number that is repeated, or where the packed ones begin in data.
	value    int32
	isPacked bool
}

const (
	// padding is how far past its input bitpack.Unpack may read.
	padding = 32 + bitpack.PaddingInt32
	// longestPacked splits long runs, so that little of one has to be counted.
	longestPacked = 512
)

var errFewValues = errors.New("a page holds fewer values than it states")

func (r *runs) reset(data []byte, width int) { *r = runs{data: data, width: width, list: r.list[:0]} }

// index finds the first count numbers of data, each of so many bits.
func (r *runs) index(data []byte, width, count int) error {
	r.reset(data, width)
	if width > 32 {
		return fmt.Errorf("a page has numbers of %d bits", width)
	}
	for at := 0; r.count < count; {
		header, size := binary.Uvarint(data[min(at, len(data)):])
		at += size
		if size <= 0 || header>>1 > math.MaxInt32 {
			return errFewValues
		}
		length := int(header >> 1)
		if header&1 != 0 && width > 0 {
			if err := r.addPacked(at, min(8*length, count-r.count)); err != nil {
				return err
			}
			at += length * width
			continue
		} else if header&1 != 0 {
			length *= 8
		}
		var value [4]byte
		size = (width + 7) / 8
		if copy(value[:size], data[at:]) < size {
			return errFewValues
		}
		r.addRepeat(int32(binary.LittleEndian.Uint32(value[:])), min(length, count-r.count))
		at += size
	}
	return nil
}

func (r *runs) addRepeat(value int32, length int) {
	if r.width == 1 {
		value = min(value, 1)
	}
	if length > 0 {
		r.list = append(r.list, run{first: int32(r.count), onesBefore: int32(r.ones), value: value})
		r.count, r.ones = r.count+length, r.ones+length*int(value&1)
	}
}

func (r *runs) addPacked(at, length int) error {
	if at+(length*r.width+7)/8 > len(r.data) {
		return errFewValues
	}
	for ; length > 0; length, at = length-longestPacked, at+longestPacked/8*r.width {
		r.list = append(r.list, run{first: int32(r.count), onesBefore: int32(r.ones), value: int32(at), isPacked: true})
		r.count += min(length, longestPacked)
		if r.width == 1 {
			r.ones += countOnes(r.data[at:], min(length, longestPacked))
		}
	}
	return nil
}

func countOnes(data []byte, length int) (ones int) {
	for _, b := range data[:length/8] {
		ones += bits.OnesCount8(b)
	}
	if length%8 > 0 {
		ones += bits.OnesCount8(data[length/8] << (8 - length%8))
	}
	return ones
}

func (r *runs) find(position int) int {
	return sort.Search(len(r.list), func(i int) bool { return int(r.list[i].first) > position }) - 1
}

// onesBefore counts the bits that are set before a position.
func (r *runs) onesBefore(position int) int {
	if position == r.count {
		return r.ones
	}
	in := r.list[r.find(position)]
	if in.isPacked {
		return int(in.onesBefore) + countOnes(r.data[in.value:], position-int(in.first))
	}
	return int(in.onesBefore) + int(in.value)*(position-int(in.first))
}

// read fills dst with the numbers from a position on.
func (r *runs) read(dst []int32, position int, scratch *[longestPacked]int32) {
	for i := r.find(position); len(dst) > 0; i++ {
		in, end := r.list[i], r.count
		if i+1 < len(r.list) {
			end = int(r.list[i+1].first)
		}
		part := dst[:min(len(dst), end-position)]
		if in.isPacked {
			skipped := position - int(in.first)
			packed := r.data[int(in.value)+skipped/8*r.width : cap(r.data)]
			bitpack.Unpack(scratch[:(skipped%8+len(part)+7)&^7], packed, uint(r.width))
			copy(part, scratch[skipped%8:])
		} else {
			for j := range part {
				part[j] = in.value
			}
		}
		dst, position = dst[len(part):], position+len(part)
	}
}
