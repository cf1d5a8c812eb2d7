package main

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/riffle/riffle/internal/run"
)

// A progressBar shows on a terminal how far a run has come. A run that ends
// before its first update shows none.
type progressBar struct {
	mu   sync.Mutex
	isOn bool
	bar  *progressbar.ProgressBar
}

func newProgressBar(wanted bool) *progressBar {
	return &progressBar{isOn: wanted && term.IsTerminal(int(os.Stderr.Fd()))}
}

// show follows the bytes read, and then the rows written, since a sort writes
// nothing until it has read all.
func (p *progressBar) show(at run.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isOn || at.RowsRead == 0 {
		return
	}
	const steps = 1000
	if p.bar == nil {
		length := int64(-1)
		if at.BytesTotal > 0 {
			length = steps
		}
		p.bar = progressbar.NewOptions64(length, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	read, written := float64(at.BytesRead)/float64(max(at.BytesTotal, 1)), float64(at.RowsWritten)/float64(at.RowsRead)
	p.bar.Describe(fmt.Sprintf("%s rows read, %s written", humanize.Comma(at.RowsRead), humanize.Comma(at.RowsWritten)))
	_ = p.bar.Set64(min(int64((min(read, 1)+min(written, 1))*steps/2), steps-1))
}

func (p *progressBar) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isOn && p.bar != nil {
		_ = p.bar.Clear()
	}
	p.isOn = false
}

// yieldTo returns w, arranged to take the bar away once rows come to the same terminal.
func (p *progressBar) yieldTo(w io.Writer) io.Writer {
	if w == nil || !term.IsTerminal(int(os.Stdout.Fd())) {
		return w
	}
	return writerFunc(func(b []byte) (int, error) {
		p.close()
		return w.Write(b)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }
