package config_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/kloi/kloi/runtime/config"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// echoServer answers with what it was sent, as JSON.
func echoServer(t *testing.T) *httptest.Server {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/redirect":
			w.Header().Set("Location", r.URL.Query().Get("to"))
			w.WriteHeader(http.StatusTemporaryRedirect)
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/hunter2/denied":
			http.Error(w, "bad token hunter2", http.StatusForbidden)
		case "/large":
			_, _ = w.Write(make([]byte, 10_000_001))
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "[%q,%q,%q]", r.Method, r.Header.Get("X-Key")+r.Header.Get("Authorization")+r.Referer()+r.Header.Get("Content-Type"), body)
		}
	})
}

// routeTo sends every request through dial, whatever host it names.
func routeTo(t *testing.T, dial func() (net.Conn, error)) {
	original := http.DefaultTransport
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return dial() }}
	http.DefaultTransport = transport
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		http.DefaultTransport = original
	})
}

func TestHTTP(t *testing.T) {
	one, other := echoServer(t).URL, echoServer(t).URL
	for call, want := range map[string]string{
		`http.get(headers = {"x-key": "k\n"}, url = one)`:                                   `["GET","k",""]`,
		`http.post(one, {"b": 1, "a": "<"})`:                                                `["POST","application/json","{\"b\":1,\"a\":\"<\"}"]`,
		`http.post(one, "text", {"Content-Type": "text/plain"})`:                            `["POST","text/plain","text"]`,
		`http.get(one + "/redirect?to=/", {"X-Key": "k"})`:                                  `["GET","k",""]`,
		`http.get(one + "/redirect?t=1&to=" + other, {"X-Key": "k", "Authorization": "a"})`: `["GET","",""]`,
		`http.get(one + "/redirect?to=%s/redirect?to=%s" % (other, one), {"X-Key": "k"})`:   `["GET","",""]`,
	} {
		enter(t, tree{"config.star": fmt.Sprintf("one, other = %q, %q\nprint(%s)", one, other, call)})
		expect(t, printed(t, config.Options{Source: "config.star"}), want)
	}
}

func TestTokensStayOutOfErrorsAndLogs(t *testing.T) {
	logged := captureLog(t)
	base := strings.Replace(echoServer(t).URL, "://", "://user:hunter2@", 1)
	hangsUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).URL
	for text, want := range map[string]string{
		`http.get("BASE/hunter2/denied?t=hunter2", {"X-Key": "hunter2"})`: "403 Forbidden",
		`http.post("BASE/loop?t=hunter2", {"t": "hunter2"})`:              "more than 10 times",
		`http.get("BASE/redirect?to=%25zzhunter2")`:                       "not valid",
		`http.get("BASE/large")`:                                          "over the limit",
		`http.get("BASE/", {"X-Key": "hunter2\nb"})`:                      "invalid header",
		`http.get("BASE/%zz")`:                                            "URL is not valid",
		`http.get("` + hangsUp + `/?t=hunter2")`:                          "EOF",
		`load("BASE/large?t=hunter2", "x")`:                               "over the limit",
		`load("BASE/a.star?t=hunter2", "x")`:                              "name x is not in that file",
	} {
		_, err := loadText(t, strings.ReplaceAll(text, "BASE", base), config.Options{})
		expectError(t, err, "config.star:1:", want)
	}
	if text := logged.String(); !strings.Contains(text, "config request") || strings.Contains(text, "hunter2") {
		t.Errorf("the log is:\n%s", text)
	}
}

func TestSilentServer(t *testing.T) {
	enter(t, nil)
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		routeTo(t, func() (net.Conn, error) { return near, nil })
		_, err := config.Load(t.Context(), config.Options{Source: "http://localhost/c.star?t=hunter2"})
		expectError(t, err, "http://localhost/c.star: no full answer within 30s")
	})
}

func TestRemoteConfig(t *testing.T) {
	pin := func(text string) string { return fmt.Sprintf("#sha256=%x", sha256.Sum256([]byte(text))) }
	files := tree{
		"/team/c.star":      prelude + "load('lib/l.star', 'text')\n[stacks.add(stacks.new(n, template = t)) for n, t in [('a', text), ('b', '../b é.yaml'), ('c', 'local.yaml')]]",
		"/team/lib/l.star":  "text = os.open('a.yaml')",
		"/team/lib/a.yaml":  "A: 1",
		"/b é.yaml":         "B: 1",
		"/team/pinned.star": "print(os.open('lib/a.yaml" + pin("A: 1") + "'))",
		"/team/bad.star":    "\nfail('no')",
	}
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if text, ok := files[r.URL.Path]; ok {
			fmt.Fprint(w, text)
		} else if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://example.test/team/bad.star", http.StatusFound)
		} else {
			http.NotFound(w, r)
		}
	})
	routeTo(t, func() (net.Conn, error) { return net.Dial("tcp", server.Listener.Addr().String()) })
	dir := enter(t, tree{"local.yaml": "C: 1"})
	got := mustLoad(t, config.Options{Source: server.URL + "/team/c.star?t=hunter2 "})
	expect(t, mustRender(t, got["a"]).Text+mustRender(t, got["b"]).Text+mustRender(t, got["c"]).Text, "A: 1B: 1C: 1")
	expect(t, mustRender(t, got["a"]).Name+" "+mustRender(t, got["a"]).Dir, server.URL+"/team/lib/a.yaml "+dir)
	expect(t, strings.HasPrefix(got["a"].Position, server.URL+"/team/c.star:3:"), true)
	expect(t, printed(t, config.Options{Source: "http://example.test/team/pinned.star" + pin(files["/team/pinned.star"])}), "A: 1")
	for source, want := range map[string]string{
		server.URL + "/team/bad.star?t=hunter2":                        "/team/bad.star:2:5: fail: no",
		server.URL + "/absent.star?t=hunter2":                          "there is no file at",
		server.URL + "/team/c.star" + pin("other"):                     "not the one in the URL",
		server.URL + "/team/c.star#sha256=abc":                         "64 digits",
		server.URL + "/away":                                           "redirects to plain HTTP",
		"http://example.test/team/c.star":                              "add #sha256=",
		"http://example.test/team/c.star" + pin(files["/team/c.star"]): "load: http://example.test/team/lib/l.star: anyone on the way",
	} {
		_, err := config.Load(t.Context(), config.Options{Source: source})
		expectError(t, err, want)
	}
}

func TestProxyVariable(t *testing.T) {
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY"} {
		t.Setenv(name, "")
	}
	t.Setenv("http_proxy", "http://own.test")
	t.Setenv("PROXY", "http://general.test")
	expect(t, config.UseProxyVariable(), nil)
	expect(t, os.Getenv("HTTPS_PROXY"), "http://general.test")
	expect(t, os.Getenv("HTTP_PROXY") == "http://general.test", false)
}
