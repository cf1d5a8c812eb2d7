//go:build slow

package report

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A tab records all that its page asks for and complains of.
type tab struct {
	t   *testing.T
	ctx context.Context

	mutex                sync.Mutex
	requests, complaints []string
}

func newTab(t *testing.T) *tab {
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("RIFFLE_REQUIRE_ALL") != "1" {
		t.Skip("chromium is not on PATH")
	}
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx,
		chromedp.ExecPath(program), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.NoDefaultBrowserCheck,
		chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("disable-dev-shm-usage", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
	)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &tab{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, b.record))
	return b
}

func (b *tab) record(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, e.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Text)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, "console."+string(e.Type))
	}
}

func (b *tab) recorded() (requests, complaints []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.requests, b.complaints
}

func (b *tab) press(selector chromedp.CSS, keys string) {
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.Focus(selector), chromedp.KeyEvent(keys)))
}

// texts returns the text of each visible element that a selector finds.
func (b *tab) texts(selector string) []string {
	texts, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](
		`[...document.querySelectorAll("`+selector+`")].filter(e => e.checkVisibility()).map(e => e.textContent)`))
	require.NoError(b.t, err)
	return texts
}

func (b *tab) evaluate(expression string) string {
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

func TestSlowThePageWorksInABrowser(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.html")
	require.NoError(t, os.WriteFile(path, []byte(written(t, runWith(markup))), 0o600))
	address, b := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String(), newTab(t)
	require.NoError(t, chromedp.Do(b.ctx, chromedp.Navigate(address)))

	assert.Equal(t, "0", b.evaluate(`document.querySelectorAll("#in, b, img, [onerror]").length`))
	assert.Equal(t, "1", b.evaluate(`document.scripts.length`))
	assert.Equal(t, []string{markup}, b.texts("pre.error"))
	display := b.evaluate(`getComputedStyle(document.querySelector(".figures")).display`)
	assert.Equal(t, "grid", display, "the policy lets the style through")

	messages := func() []string { return b.texts("#event-rows .text") }
	all := []string{"first", "Second " + markup, "third", "fourth", "fifth"}
	assert.Equal(t, all, messages())
	b.press("[name=text]", "<IMG second"+kb.Enter)
	assert.Equal(t, all[1:2], messages())
	assert.Equal(t, []string{"1 of 5 shown"}, b.texts("#shown"))
	for range len("<IMG second") {
		b.press("[name=text]", kb.Backspace)
	}
	assert.Equal(t, all, messages())
	b.press("[name=level]", kb.ArrowDown+kb.ArrowDown)
	assert.Equal(t, []string{all[1], all[3]}, messages(), "warnings and errors")
	b.press("[name=node]", kb.End)
	assert.Equal(t, all[3:4], messages(), "those of the second node")
	b.press("[name=level]", kb.Home)
	assert.Equal(t, all[2:4], messages())
	b.press("[name=event]", kb.ArrowDown)
	assert.Equal(t, all[2:3], messages(), "the event whose name is markup")

	requests, complaints := b.recorded()
	assert.Equal(t, []string{address}, requests)
	assert.Empty(t, complaints)

	// Had markup got in, the policy would have stopped it, and the tab would have heard.
	b.evaluate(`document.body.insertAdjacentHTML("beforeend", "<p style='display: none' id=late>late</p>")`)
	assert.Equal(t, []string{"late"}, b.texts("#late"))
	assert.Eventually(t, func() bool {
		_, complaints := b.recorded()
		return len(complaints) > 0
	}, time.Minute, 10*time.Millisecond)
}
