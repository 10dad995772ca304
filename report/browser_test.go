package report_test

import (
	"bytes"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sieveline/sieveline/internal/testenv"
)

// A visit is what Chromium made of a page.
type visit struct {
	dom               string
	console, requests []string
}

// browse opens a page from a file. No host name resolves, so a request is seen but cannot leave.
func browse(t *testing.T, page string) (v visit) {
	t.Helper()
	folder := t.TempDir()
	file, netLog := filepath.Join(folder, "page.html"), filepath.Join(folder, "net.json")
	if err := os.WriteFile(file, []byte(page), 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), testenv.Program(t, "chromium"),
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+filepath.Join(folder, "profile"),
		"--host-resolver-rules=MAP * ~NOTFOUND", "--log-net-log="+netLog, "--enable-logging=stderr", "--dump-dom",
		(&url.URL{Scheme: "file", Path: file}).String())
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	var log bytes.Buffer
	command.Stderr = &log
	dom, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, ":CONSOLE") {
			v.console = append(v.console, line)
		}
	}
	v.dom, v.requests = string(dom), pageRequests(t, netLog)
	return v
}

// pageRequests leaves out the browser's own requests, which have no page for their origin.
func pageRequests(t *testing.T, netLog string) (urls []string) {
	var log struct {
		Events []struct{ Params map[string]any }
	}
	if err := json.Unmarshal(must(os.ReadFile(netLog)), &log); err != nil {
		t.Fatal(err)
	}
	for _, event := range log.Events {
		if key, _ := event.Params["network_isolation_key"].(string); event.Params["url"] != nil && strings.HasPrefix(key, "file:") {
			urls = append(urls, event.Params["url"].(string))
		}
	}
	return urls
}

// pages returns the reports of the test pipelines, or else those that SIEVELINE_TEST_REPORTS lists.
func pages(t *testing.T) map[string]string {
	testenv.Program(t, "chromium")
	all := map[string]string{}
	for _, path := range filepath.SplitList(os.Getenv("SIEVELINE_TEST_REPORTS")) {
		all[path] = string(must(os.ReadFile(path)))
	}
	if len(all) == 0 {
		for _, name := range []string{"wheel", "sweep", "hostile"} {
			all[name] = example(t, name).page()
		}
	}
	return all
}

func TestChromiumOpensReportsQuietly(t *testing.T) {
	for name, page := range pages(t) {
		if v := browse(t, page); !strings.Contains(v.dom, "</figure>") || v.console != nil || v.requests != nil {
			t.Errorf("%s: %d bytes shown, console %q, requests %q", name, len(v.dom), v.console, v.requests)
		}
	}
}

// Without this, a change in how Chromium logs would let the test above pass on any page.
func TestChromiumNoticesAFaultyPage(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	v := browse(t, `<img src="`+server.URL+`/missing.png"><script>missing()</script>`)
	if v.console == nil || v.requests == nil {
		t.Errorf("console %q, requests %q", v.console, v.requests)
	}
}

func TestNothingOverlapsOnPhoneOrDesktop(t *testing.T) {
	probe := string(must(os.ReadFile("testdata/probe.html")))
	for name, page := range pages(t) {
		v := browse(t, strings.ReplaceAll(probe, "PAGE", html.EscapeString(page)))
		demand(t, v.dom, `checked [1-9]\d* figures`)
		if v.console != nil {
			t.Errorf("%s:\n%s", name, strings.Join(v.console, ""))
		}
	}
}
