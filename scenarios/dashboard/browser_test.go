//go:build clients

// Package dashboard_test drives the dashboard in Chromium, and the console in tmux.
package dashboard_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"ahub/scenarios/hubtest"
	"ahub/scenarios/hubtest/leak"
)

// browser is the one Chromium of all tests.
var browser context.Context

func TestMain(m *testing.M) {
	leak.Guard()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.DisableGPU, chromedp.StartTimeout(hubtest.Patience),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	browser, _ = chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		fmt.Fprintln(os.Stderr, "these tests need Chromium:", err)
		os.Exit(1)
	}
	hubtest.Main(m, release)
}

// page is a tab on a project's dashboard.
type page struct {
	t   *testing.T
	tab context.Context //nolint:containedctx // chromedp names a tab by its context
}

func open(t *testing.T, p *hubtest.Project) *page {
	t.Helper()
	return visit(t, strings.TrimSpace(p.Run("ui", "--no-open")))
}

func visit(t *testing.T, link string) *page {
	t.Helper()
	tab, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	must(t, chromedp.Do(tab))
	pg := &page{t, tab}
	pg.do(chromedp.EmulateViewport(1440, 1000))
	pg.eval(fmt.Sprintf("void (location.href = %q)", link))
	pg.shows("#link", "Live")
	return pg
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func run[T any](pg *page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(pg.tab, hubtest.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (pg *page) do(steps ...chromedp.Action[chromedp.Void]) {
	pg.t.Helper()
	_, err := run(pg, chromedp.Steps(steps...))
	must(pg.t, err)
}

// eval returns the value of a JavaScript expression as text.
func (pg *page) eval(expression string) string {
	pg.t.Helper()
	value, err := run(pg, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	must(pg.t, err)
	return value
}

// until waits for an expression to be true, through any navigation.
func (pg *page) until(expression string) {
	pg.t.Helper()
	defer func() {
		if pg.t.Failed() {
			pg.t.Log(run(pg, chromedp.Evaluate[string]("document.body.innerText")))
		}
	}()
	hubtest.Eventually(pg.t, expression, func() bool {
		holds, _ := run(pg, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return holds
	})
}

func find(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (pg *page) shows(selector string, texts ...string) {
	pg.t.Helper()
	for _, text := range texts {
		pg.until(fmt.Sprintf("%s?.innerText.includes(%q)", find(selector), text))
	}
}

// click waits, as a person does, for the element to be there and at rest.
func (pg *page) click(selector string) {
	pg.t.Helper()
	pg.until(find(selector) + "?.getAnimations().length === 0")
	pg.do(chromedp.Click(chromedp.CSS(selector)))
}

func (pg *page) write(selector, text string) {
	pg.t.Helper()
	pg.do(chromedp.Focus(chromedp.CSS(selector)))
	pg.press(text)
}

// press types as a keyboard does. chromedp.KeyEvent would enter a character even after its key was handled.
func (pg *page) press(keys string) {
	pg.t.Helper()
	for _, key := range keys {
		_, err := chromedp.Call(pg.tab, input.DispatchKeyEvent, input.DispatchKeyEventParams{
			Type: input.DispatchKeyEventTypeKeyDown, Key: strings.Replace(string(key), "\r", "Enter", 1), Text: string(key),
		})
		must(pg.t, err)
	}
}

// photograph checks that the page fits each screen, and saves how it looks if AHUB_SCREENSHOTS names a directory.
func (pg *page) photograph(name string) {
	pg.t.Helper()
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "light", 390, 844}, {"dark", "dark", 1440, 1030}, {"light", "light", 1440, 1030}} {
		pg.do(chromedp.EmulateViewport(screen.width, screen.height))
		equal(pg.t, screen.name+" scrolls sideways", pg.eval("document.documentElement.scrollWidth > innerWidth"), "false")
		dir := os.Getenv("AHUB_SCREENSHOTS")
		if dir == "" {
			continue
		}
		_, err := chromedp.Call(pg.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		must(pg.t, err)
		pg.until("document.getAnimations().length === 0")
		image, err := run(pg, chromedp.FullScreenshot(100))
		must(pg.t, err)
		must(pg.t, os.WriteFile(filepath.Join(dir, name+"-"+screen.name+".png"), image, 0o600))
	}
}
