package config

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/kloi/kloi/providers/template"
)

const (
	httpTimeout  = 30 * time.Second
	maxRedirects = 10
	pinPrefix    = "sha256="
)

// request is one HTTP call. Its errors and logs hold nothing of the URL but
// the host, and nothing of the headers or either body.
type request struct {
	method  string
	address *url.URL
	headers http.Header
	body    string
	// protected refuses plain HTTP beyond this machine, at every hop.
	protected bool
}

type statusError struct{ code int }

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s; check the URL and its credentials", e.code, http.StatusText(e.code))
}

func (e statusError) Is(target error) bool {
	return target == fs.ErrNotExist && e.code == http.StatusNotFound
}

func (r request) send(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, httpTimeout, fmt.Errorf("no full answer within %s; check the server and the proxy settings", httpTimeout))
	defer cancel()
	outgoing, err := http.NewRequestWithContext(ctx, r.method, r.address.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, withoutURL(ctx, err)
	}
	outgoing.Header = r.headers
	outgoing.Host = r.headers.Get("Host")
	slog.DebugContext(ctx, "config request", "method", r.method, "host", r.address.Host)
	response, err := (&http.Client{CheckRedirect: r.checkRedirect}).Do(outgoing)
	if err != nil {
		return nil, withoutURL(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, statusError{response.StatusCode}
	}
	raw, err := readLimited(response.Body)
	return raw, withoutURL(ctx, err)
}

func withoutURL(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure, ok := errors.AsType[*url.Error](err)
	switch {
	case !ok:
		return err
	case strings.Contains(failure.Err.Error(), "Location header"):
		return errors.New("the server redirects to an address that is not valid; use the final URL")
	}
	return failure.Err
}

func (r request) checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case len(earlier) > maxRedirects:
		return fmt.Errorf("the server redirects more than %d times; use the final URL", maxRedirects)
	case isExposed(next.URL) && (r.protected || r.address.Scheme == "https"):
		return fmt.Errorf("the server redirects to plain HTTP at %s, where anyone on the way could change the answer; use an https:// URL", next.URL.Host)
	}
	next.Header.Del("Referer") // it would hold the query
	for _, hop := range append(earlier[1:len(earlier):len(earlier)], next) {
		if !strings.EqualFold(hop.URL.Host, r.address.Host) || hop.URL.Scheme != r.address.Scheme && hop.URL.Scheme != "https" {
			for name := range r.headers {
				if name != "Content-Type" {
					next.Header.Del(name)
				}
			}
		}
	}
	return nil
}

// isExposed reports whether an address is reached in the clear over a network.
func isExposed(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Scheme != "https" && !strings.EqualFold(address.Hostname(), "localhost") && (err != nil || !ip.IsLoopback())
}

// fetchFile reads a config, or a file that one names, and checks the digest that its URL may carry.
func fetchFile(ctx context.Context, address *url.URL) ([]byte, error) {
	pin, pinned := strings.CutPrefix(address.Fragment, pinPrefix)
	if address.Fragment != "" && (len(pin) != 2*sha256.Size || !pinned) {
		return nil, errors.New("what follows # is not a digest; write #sha256= and the 64 digits that sha256sum prints")
	}
	if !pinned && isExposed(address) {
		return nil, errors.New("anyone on the way could change a file sent over plain HTTP; use https://, or add #sha256=DIGEST to its name")
	}
	raw, err := request{method: http.MethodGet, address: address, headers: http.Header{}, protected: !pinned}.send(ctx)
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(raw); pinned && !strings.EqualFold(pin, hex.EncodeToString(sum[:])) {
		return nil, fmt.Errorf("its sha256 is %x, not the one in the URL; if you trust the change, update the URL", sum)
	}
	return raw, nil
}

func (e *evaluation) httpGet(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	for _, pair := range kwargs {
		if pair[0] == starlark.String("body") {
			return nil, errors.New("a GET has no body; use http.post")
		}
	}
	given, err := bindAll(args, kwargs, 1, "url", "headers")
	if err != nil {
		return nil, err
	}
	return e.call(request{method: http.MethodGet, headers: http.Header{}}, given[0], given[1])
}

func (e *evaluation) httpPost(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	given, err := bindAll(args, kwargs, 2, "url", "body", "headers")
	if err != nil {
		return nil, err
	}
	outgoing := request{method: http.MethodPost, headers: http.Header{}}
	switch body := given[1].(type) {
	case *starlark.Dict, *starlark.List:
		outgoing.headers.Set("Content-Type", "application/json")
		outgoing.body, err = e.asJSON(body)
	case starlark.String:
		outgoing.body = string(body)
	default:
		err = wrongType(body, "a dict, a list or a string")
	}
	if err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	return e.call(outgoing, given[0], given[2])
}

func (e *evaluation) call(outgoing request, address, headers starlark.Value) (starlark.Value, error) {
	text, err := asString(address)
	if err == nil {
		outgoing.address, err = parseWebAddress(strings.TrimSpace(text))
	}
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	if !isOmitted(headers) {
		err := eachEntry(headers, func(name string, value starlark.Value) error {
			text, err := asString(value)
			outgoing.headers.Set(name, strings.TrimSpace(text))
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("headers: %w", err)
		}
	}
	raw, err := outgoing.send(e.ctx)
	if err == nil {
		text, err = template.Decode(raw)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", outgoing.address.Host, err)
	}
	return starlark.String(text), nil
}
