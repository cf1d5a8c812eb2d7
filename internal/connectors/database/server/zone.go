package server

import (
	"fmt"
	"sort"
	"time"

	"github.com/riffle/riffle/internal/column"
)

// A Zone knows the local times that stand for two instants, or for none. It is learnt from the
// server, whose rules may differ from this machine's. A nil Zone has no such times.
type Zone struct {
	name string
	// changes ascend.
	changes []clockChange
}

// A clockChange is the local times, in seconds since 1970, that are repeated or else skipped.
type clockChange struct {
	from, until int64
	repeats     bool
}

// Offsets returns how many seconds a zone is ahead of UTC at each instant, given in seconds since 1970.
type Offsets func(instants []int64) ([]int64, error)

const (
	day = 24 * 60 * 60
	// shortestOffset is less than any zone has kept an offset.
	shortestOffset = 4 * day
	// calendarCycle is 400 years, after which dates fall on the same days of the week.
	calendarCycle = 146097 * day
)

// FirstChange and LastChange bound what there is to learn of any zone. No clock was changed
// before 1840, and from 2100 on the changes go round with the calendar.
const (
	FirstChange = -4102444800
	LastChange  = 4102444800 + calendarCycle
)

// LearnZone finds the changes of a zone's clock between two instants.
func LearnZone(name string, first, last int64, offsetsAt Offsets) (*Zone, error) {
	var samples []int64
	for instant := first; instant < last; instant += shortestOffset {
		samples = append(samples, instant)
	}
	samples = append(samples, last)
	offsets, err := offsetsAt(samples)
	if err != nil {
		return nil, err
	}
	var spans []span
	for i := 1; i < len(samples); i++ {
		if offsets[i-1] != offsets[i] {
			spans = append(spans, span{start: samples[i-1], end: samples[i], before: offsets[i-1], after: offsets[i]})
		}
	}
	if spans == nil {
		return nil, nil
	}
	for width := shortestOffset; width > 1; width = (width + 1) / 2 {
		if err := halve(spans, offsetsAt); err != nil {
			return nil, err
		}
	}
	zone := &Zone{name: name}
	for _, s := range spans {
		from, until := s.end+min(s.before, s.after), s.end+max(s.before, s.after)
		zone.changes = append(zone.changes, clockChange{from: from, until: until, repeats: s.after < s.before})
	}
	return zone, nil
}

// A span is two instants, and the different offsets at them.
type span struct{ start, end, before, after int64 }

// halve keeps of each span the half in which the offset changes.
func halve(spans []span, offsetsAt Offsets) error {
	middles := make([]int64, len(spans))
	for i, s := range spans {
		middles[i] = s.start + (s.end-s.start)/2
	}
	offsets, err := offsetsAt(middles)
	if err != nil {
		return err
	}
	for i := range spans {
		if offsets[i] == spans[i].before {
			spans[i].start = middles[i]
		} else {
			spans[i].end = middles[i]
		}
	}
	return nil
}

func (z *Zone) changeAt(local int64) (clockChange, bool) {
	if z == nil {
		return clockChange{}, false
	}
	for local > LastChange {
		local -= calendarCycle
	}
	i := sort.Search(len(z.changes), func(i int) bool { return local < z.changes[i].until })
	if i == len(z.changes) || local < z.changes[i].from {
		return clockChange{}, false
	}
	return z.changes[i], true
}

// CheckRead refuses a local time, as a server writes it, that another instant has too.
func (z *Zone) CheckRead(text string) error {
	if z == nil {
		return nil
	}
	local, err := time.Parse(time.DateTime, text)
	if err != nil {
		return nil // It is no datetime, which its field will report.
	}
	if change, _ := z.changeAt(local.Unix()); change.repeats {
		return z.repeated(text)
	}
	return nil
}

// checkWritten refuses a local time at whose instant the server would guess.
func (z *Zone) checkWritten(v *column.Vector, row int) error {
	change, found := z.changeAt(v.Instant(row).Hi)
	switch {
	case !found:
		return nil
	case change.repeats:
		return z.repeated(v.Text(row))
	}
	return fmt.Errorf("%s never happens in time zone %s, where the clocks skip it; correct the value, or %s",
		v.Text(row), z.name, cureZone)
}

const cureZone = "work in UTC by leaving timezone out of the connection"

func (z *Zone) repeated(text string) error {
	return fmt.Errorf("%s happens twice in time zone %s, where the clocks go back, and a datetime cannot say which; %s",
		text, z.name, cureZone)
}
