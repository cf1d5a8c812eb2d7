package run

import (
	"sync"
	"time"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

const (
	firstSampleInterval = 4 * time.Millisecond
	// mostSamples is reached again and again, each time with twice the interval.
	mostSamples      = 240
	progressInterval = 200 * time.Millisecond
	logInterval      = 30 * time.Second
)

// monitor starts to watch the engine, for the log and for Options.Progress, and returns what ends that.
func (r *runner) monitor() (stop func()) {
	progress := Progress{MemoryBytes: r.plan.Footprint()}
	for _, n := range r.plan.Nodes {
		if n.Role == operator.Source {
			progress.BytesTotal += n.Parts[0].Binding.Outputs[0].Bytes
		}
	}
	report := func() {
		progress.BytesRead, progress.RowsRead, progress.RowsWritten = r.engine.Progress()
		if r.Progress != nil {
			r.Progress(progress)
		}
		_ = r.log.Flush() // Someone may be following it. An error stays, for the Flush that ends the run.
	}
	report()
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		sampling, reporting, logging := time.After(firstSampleInterval), time.Tick(progressInterval), time.Tick(logInterval)
		for {
			select {
			case <-done:
				r.sampleMemory()
				report()
				return
			case <-sampling:
				r.sampleMemory()
				sampling = time.After(firstSampleInterval << r.memory.halvings)
			case <-reporting:
				report()
			case <-logging:
				r.logProgress(progress)
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
	}
}

func (r *runner) sampleMemory() {
	r.memory.add(sessionlog.Sample{At: seconds(time.Since(r.started)), Bytes: r.engine.RecentMemory()})
}

func (r *runner) logProgress(p Progress) {
	usage := r.engine.Memory()
	fields := sessionlog.Fields{
		"rowsRead": p.RowsRead, "rowsWritten": p.RowsWritten, "usedBytes": usage.Used, "spillBytes": usage.Spilled,
	}
	r.log.Log(sessionlog.Progress, fields, "%d rows read and %d given to targets so far; memory %s, spilled %s",
		p.RowsRead, p.RowsWritten, property.Size(usage.Used), property.Size(usage.Spilled))
}

// A memoryChart holds a bounded number of samples, however long the run, and loses no peak.
type memoryChart struct {
	samples  []sessionlog.Sample
	halvings int
}

func (c *memoryChart) add(s sessionlog.Sample) {
	c.samples = append(c.samples, s)
	if len(c.samples) < mostSamples {
		return
	}
	for i := range mostSamples / 2 {
		earlier, later := c.samples[2*i], c.samples[2*i+1]
		c.samples[i] = sessionlog.Sample{At: later.At, Bytes: max(earlier.Bytes, later.Bytes)}
	}
	c.samples, c.halvings = c.samples[:mostSamples/2], c.halvings+1
}
