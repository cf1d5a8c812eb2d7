// Package records runs the sources and targets of formats in which a record's end
// can be found without parsing it.
//
// A source cuts records off its file one worker at a time, and parses them on all
// workers. A target formats rows on all workers, and writes them in order.
package records

import "bytes"

// A Cut finds the record that data begins with. It returns the record's length
// without and with its line end; whole is 0 if that takes more data. data is never
// empty, and atEnd is set if nothing follows it.
type Cut func(data []byte, atEnd bool) (text, whole int, err error)

// AnyLine cuts at CR, at LF, at the two together, and at any of the other bytes.
func AnyLine(cr, lf byte, others ...byte) Cut {
	// A line end that the file does not use is sought no further than this past one that it does.
	const stride = 256
	ends := append([]byte{lf, cr}, others...)
	return func(data []byte, atEnd bool) (text, whole int, _ error) {
		for ; text < len(data); text += stride {
			window := data[text:min(text+stride, len(data))]
			found := false
			for _, end := range ends {
				if at := bytes.IndexByte(window, end); at >= 0 {
					window, found = window[:at], true
				}
			}
			switch at := text + len(window); {
			case !found:
			case data[at] == cr && at+1 == len(data) && !atEnd:
				return 0, 0, nil
			case data[at] == cr && at+1 < len(data) && data[at+1] == lf:
				return at, at + 2, nil
			default:
				return at, at + 1, nil
			}
		}
		return Rest(data, atEnd)
	}
}

// LineEndedBy cuts at that line end alone.
func LineEndedBy(end []byte) Cut {
	return func(data []byte, atEnd bool) (int, int, error) {
		if at := bytes.Index(data, end); at >= 0 {
			return at, at + len(end), nil
		}
		return Rest(data, atEnd)
	}
}

// Rest is the Cut of data in which no record ends: the file's last, or else none yet.
func Rest(data []byte, atEnd bool) (text, whole int, _ error) {
	if atEnd {
		return len(data), len(data), nil
	}
	return 0, 0, nil
}
