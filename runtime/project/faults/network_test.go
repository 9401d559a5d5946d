package faults_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing/iotest"
	"time"
)

const (
	// staleFor is the age of the oldest reply that a stale read may give.
	staleFor = 5 * time.Second
	// signatureLasts is how far the clocks may differ before AWS refuses a signature.
	signatureLasts = 5 * time.Minute
)

var (
	errReset  = errors.New("connection reset by peer")
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
)

// fault is what becomes of one call.
type fault string

const (
	none        fault = ""
	throttled   fault = "throttled"
	unavailable fault = "5xx"
	lateFailure fault = "5xx after the effect"
	lostRequest fault = "lost request"
	lostReply   fault = "lost reply"
	cutReply    fault = "half a reply"
	hungRequest fault = "hung request"
	hungReply   fault = "hung reply"
	staleRead   fault = "stale read"
	denied      fault = "denied"
	expired     fault = "expired"
	unplugged   fault = "unplugged"
)

// weather is what the network does to one run.
type weather struct {
	// chance is how likely a call is to meet one of faults.
	chance float64
	faults []fault
	// lasting meets every call from the moment since, if its action has the prefix.
	lasting fault
	since   time.Time
	prefix  string
}

type answer struct {
	at         time.Time
	status     int
	body, etag string
}

// network stands between the SDK and the service.
type network struct {
	judge *judge
	// skew is how far the service's clock is ahead.
	skew time.Duration

	mu      sync.Mutex
	random  *rand.Rand
	weather weather
	earlier map[string][]answer
	met     map[fault]int
}

// newNetwork returns one that counts in met the faults that it throws in.
func newNetwork(j *judge, seed uint64, skew time.Duration, met map[fault]int) *network {
	return &network{judge: j, skew: skew, random: rand.New(rand.NewPCG(seed, 1)), earlier: map[string][]answer{}, met: met}
}

func (n *network) set(w weather) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.weather = w
}

func (n *network) draw(action string) (fault, time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	w, drawn := n.weather, none
	switch {
	case w.lasting != none && !time.Now().Before(w.since) && strings.HasPrefix(action, w.prefix):
		drawn = w.lasting
	case n.random.Float64() < w.chance:
		drawn = w.faults[n.random.IntN(len(w.faults))]
	}
	if drawn != staleRead { // which counts only if there is an older reply to give
		n.met[drawn]++
	}
	return drawn, time.Duration(1+n.random.IntN(60)) * time.Millisecond
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(cmp.Or[io.Reader](r.Body, http.NoBody))
	if err != nil {
		return nil, err
	}
	toS3 := r.URL.Path != "/"
	form := url.Values{"Action": {"s3:" + r.Method}, "StackName": {path.Base(r.URL.Path)}}
	if !toS3 {
		form, _ = url.ParseQuery(string(body))
	}
	drawn, latency := n.draw(form.Get("Action"))
	n.judge.log("%s %s %s", form.Get("Action"), nameIn(form), drawn)
	if err := pause(r.Context(), latency); err != nil {
		return nil, err
	}
	refuse := func(status int, code, message string) (*http.Response, error) {
		text := fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
		if !toS3 {
			text = "<ErrorResponse>" + text + "</ErrorResponse>"
		}
		return n.reply(answer{status: status, body: text}, false), nil
	}
	signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	switch {
	case drawn == lostRequest || drawn == unplugged:
		return nil, errReset
	case drawn == hungRequest:
		return nil, pause(r.Context(), time.Hour)
	case drawn == unavailable:
		return refuse(http.StatusServiceUnavailable, "ServiceUnavailable", "Service unavailable")
	case time.Now().Add(n.skew).Sub(signed).Abs() > signatureLasts:
		return refuse(http.StatusForbidden, map[bool]string{false: "SignatureDoesNotMatch", true: "RequestTimeTooSkewed"}[toS3], "Signature expired")
	case drawn == throttled:
		return refuse(http.StatusBadRequest, "Throttling", "Rate exceeded")
	case drawn == denied:
		return refuse(http.StatusForbidden, "AccessDenied", "User is not authorized to perform "+form.Get("Action"))
	case drawn == expired:
		return refuse(http.StatusForbidden, "ExpiredToken", "The security token included in the request is expired")
	}

	var given answer
	if toS3 { // which gives no stale reads
		given = n.judge.pass(r.Method, r.URL.String(), string(body), r.Header)
	} else {
		given = n.age(form, n.judge.serve(form, r.Header), drawn == staleRead)
		given.body = n.shift(given.body)
	}
	if err := pause(r.Context(), latency); err != nil {
		return nil, err
	}
	switch drawn {
	case lostReply:
		return nil, errReset
	case hungReply:
		return nil, pause(r.Context(), time.Hour)
	case lateFailure:
		return refuse(http.StatusInternalServerError, "InternalFailure", "Internal failure")
	}
	return n.reply(given, drawn == cutReply), nil
}

func isRead(action string) bool {
	return strings.HasPrefix(action, "Describe") || strings.HasPrefix(action, "List") || strings.HasPrefix(action, "Get")
}

// age remembers the reply to a read and, if stale, gives an earlier one in its place.
func (n *network) age(form url.Values, fresh answer, stale bool) answer {
	if !isRead(form.Get("Action")) {
		return fresh
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	question := form.Encode()
	earlier := n.earlier[question]
	for len(earlier) > 0 && time.Since(earlier[0].at) > staleFor {
		earlier = earlier[1:]
	}
	n.earlier[question] = append(earlier, fresh)
	if !stale || len(earlier) == 0 {
		return fresh
	}
	n.met[staleRead]++
	return earlier[n.random.IntN(len(earlier))]
}

// shift gives every time by the service's clock.
func (n *network) shift(body string) string {
	return timestamp.ReplaceAllStringFunc(body, func(text string) string {
		at, _ := time.Parse(time.RFC3339Nano, text)
		return at.Add(n.skew).Format(time.RFC3339Nano)
	})
}

func (n *network) reply(a answer, cut bool) *http.Response {
	var body io.Reader = strings.NewReader(a.body)
	if cut && a.body != "" {
		body = io.MultiReader(io.LimitReader(body, int64(len(a.body)/2)), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	header := http.Header{"Date": {time.Now().Add(n.skew).UTC().Format(http.TimeFormat)}, "Etag": {a.etag}}
	return &http.Response{StatusCode: a.status, Header: header, Body: io.NopCloser(body), ContentLength: int64(len(a.body))}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
