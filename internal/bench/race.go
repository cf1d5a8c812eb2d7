package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"
)

// errWrongOutput marks a failure whose evidence is in the scratch folder.
var errWrongOutput = errors.New("an output fails its check")

// worthProgress keeps the many runs of a tiny mapping out of the log.
const worthProgress = 100 * time.Millisecond

// race runs the contenders in turn, round after round, so that a change in the
// machine's speed reaches all of them. The first round also checks the outputs.
func race(ctx context.Context, w workload, contenders []contender, rounds int, space workspace) ([]result, error) {
	results := make([]result, len(contenders))
	for round := range rounds {
		for i, c := range contenders {
			s, err := runAfresh(ctx, c, space)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.label(), err)
			}
			if round == 0 || s.wall >= worthProgress {
				log.Printf("%s run %d of %d: %s: %.2f s", w.name, round+1, rounds, c.label(), s.wall.Seconds())
			}
			results[i] = result{c, append(results[i].samples, s)}
			if round > 0 {
				continue
			}
			if err := checkOutput(w, contenders, i, space); err != nil {
				return nil, err
			}
		}
		if err := os.RemoveAll(space.reference()); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// checkOutput judges what contender i has just written. The first one's output
// becomes the reference.
func checkOutput(w workload, contenders []contender, i int, space workspace) error {
	switch c := contenders[i]; {
	case c.verify != nil:
		if err := c.verify(space.output()); err != nil {
			return fmt.Errorf("%w: %w\n%s wrote %s", errWrongOutput, err, c.label(), space.output())
		}
	case i == 0:
		if err := os.Rename(space.output(), space.reference()); err != nil {
			return fmt.Errorf("%s: %w", c.label(), err)
		}
	default:
		if w.compare == nil {
			w.compare = sameBytes
		}
		if err := w.compare(space.reference(), space.output()); err != nil {
			return fmt.Errorf("%w: %w\n%s wrote %s\n%s wrote %s", errWrongOutput, err,
				contenders[0].label(), space.reference(), c.label(), space.output())
		}
	}
	return nil
}

// runAfresh keeps one contender's dirty pages off the next one's bill.
func runAfresh(ctx context.Context, c contender, space workspace) (sample, error) {
	if err := os.RemoveAll(space.output()); err != nil {
		return sample{}, err
	}
	if err := space.flush(ctx); err != nil {
		return sample{}, fmt.Errorf("flushing the disks: %w", err)
	}
	return c.run(ctx)
}
