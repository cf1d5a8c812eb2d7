package sorter

import (
	"sync"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// events writes a Sorter's events to the session log.
type events struct {
	env      operator.Env
	log      *sessionlog.Logger
	hasInput bool
	rowBytes int
}

func (e *events) start(env operator.Env, in operator.Stream) {
	e.env, e.log = env, env.Log()
	e.rowBytes = column.NewRowFormat(in.Schema.Types()).FixedSize()
	checkRoom := sync.OnceFunc(func() {
		if free, known := env.Disk().Free(); known && free < 2*in.Bytes {
			e.log.Warn(nil, "the sort is about to spill, and the work directory has %s free, "+
				"less than twice the %s of its sources; it may fill, so free some space or list more folders in workDirectory",
				property.Size(free), property.Size(in.Bytes))
		}
	})
	env.OnSpillFile(func(path string) {
		checkRoom()
		e.log.Log(sessionlog.SorterFile, sessionlog.Fields{"path": path}, "spilling to %s", path)
	})
}

func (e *events) input(encoder *column.Encoder, start, end int) {
	if !e.hasInput {
		e.hasInput = true
		e.rowBytes = len(encoder.Records(start, end)) / (end - start)
		e.logCache()
		e.log.Log(sessionlog.SorterFirstInput, nil, "the first row arrived")
	}
}

func (e *events) logCache() {
	size := e.env.Memory().Usage().Limit
	e.log.Log(sessionlog.SorterCache, sessionlog.Fields{"cacheBytes": size, "rowBytes": e.rowBytes},
		"the cache is %s, and a row takes about %d bytes", property.Size(size), e.rowBytes)
}

func (e *events) lastInput(stats cache.SortStats) {
	if !e.hasInput {
		e.logCache()
	}
	e.log.Log(sessionlog.SorterLastInput, sessionlog.Fields{"rows": stats.Records, "bytes": stats.Bytes},
		"the input ended, after %d rows of %s", stats.Records, property.Size(stats.Bytes))
}

func (e *events) finish(stats cache.SortStats, succeeded bool) {
	usage := e.env.Memory().Usage()
	e.log.Log(sessionlog.SorterMemory, sessionlog.Fields{"peakBytes": usage.Peak},
		"the sort held at most %s", property.Size(usage.Peak))
	if !succeeded {
		return
	}
	if stats.WasInOrder && stats.Records > 1 {
		e.log.Log(sessionlog.SorterPresorted, sessionlog.Fields{"rows": stats.Records},
			"the %d rows were in order already", stats.Records)
	}
	if usage.Spilled > 0 {
		needed := e.env.CacheToAvoidSpill()
		e.log.Log(sessionlog.SorterSpill, sessionlog.Fields{
			"runs": stats.Runs, "passes": stats.Passes, "spillBytes": usage.Spilled, "cacheToAvoidSpill": needed,
		}, "spilled %s in %d runs and %d passes; a cacheSize of %dMB would have avoided that",
			property.Size(usage.Spilled), stats.Runs, stats.Passes, needed>>20)
	}
	e.log.Log(sessionlog.SorterDone, nil, "the last row was handed on")
}

func (e *events) closed(succeeded bool) {
	e.log.Log(sessionlog.SorterFreed, nil, "the cache was freed")
	if succeeded {
		e.log.Log(sessionlog.SorterCleaned, nil, "no spill file is left")
	}
}
