package sorter

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// A streamer is one lane of a Sorter that hands each group on when it ends. Small
// groups share a batch, so each costs little.
type streamer struct {
	*output
	encoder  *column.Encoder
	clusters []*column.Encoder
}

func (r *sorting) newStreamer(lane operator.Lane, encoder *column.Encoder) *streamer {
	s := &streamer{output: r.newOutput(lane), encoder: encoder}
	for _, c := range r.clusters {
		s.clusters = append(s.clusters, column.NewEncoder(r.input.Schema, c.keys, nil))
	}
	return s
}

func (s *streamer) encode(b *column.Batch) {
	s.encoder.Encode(b)
	for _, c := range s.clusters {
		c.Encode(b)
	}
}

// restartChecks ends a transaction for the checks of order and grouping.
func (s *streamer) restartChecks() error {
	for _, check := range s.checks {
		check.Restart()
	}
	return s.groups.verify()
}

func (s *streamer) step(b *column.Batch) error {
	s.encode(b)
	if err := s.lane.InOrder(func() error { return b.Transactions(s.addTransaction) }); err != nil {
		return err
	}
	return s.flush()
}

func (s *streamer) addTransaction(start, end int, commit bool) error {
	for row := start; row < end && len(s.clusters) > 0; row++ {
		starts, err := s.startsGroup(row)
		if err == nil && starts {
			err = s.endGroup(start, row)
			start = row
		}
		if err != nil {
			return err
		}
	}
	if !commit || !s.PerTransaction() {
		return s.add(s.encoder, start, end)
	}
	if err := s.restartChecks(); err != nil {
		return err
	}
	err := s.endGroup(start, end)
	s.rows.Commit()
	return err
}

// startsGroup checks each cluster within the run of those before it.
func (s *streamer) startsGroup(row int) (starts bool, err error) {
	for i, check := range s.checks {
		if starts {
			check.Restart()
		}
		if starts, err = check.Next(s.clusters[i], row); err != nil {
			return false, err
		}
	}
	return starts, s.groups.add(s.clusters, row, starts)
}

// endGroup adds the group's last rows, and hands it on.
func (s *streamer) endGroup(start, end int) error {
	err := s.add(s.encoder, start, end)
	if err == nil {
		err = s.startOutput()
	}
	for err == nil && s.fill() {
		err = s.lane.KeepTurn(s.flush)
	}
	if err != nil {
		return err
	}
	if err := s.sorted.Err(); err != nil {
		return err
	}
	return s.sort.Reset()
}
