package faults_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/engine"
	"github.com/kloi/kloi/runtime/config"
	"github.com/kloi/kloi/runtime/project"
)

const (
	account = "123456789012"
	region  = "eu-west-1"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_ACCESS_KEY_ID": account, "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openProject(dir string, transport http.RoundTripper) *project.Project {
	p, err := project.Open(project.Options{
		Config: config.Options{Source: filepath.Join(dir, "config.star")}, HTTPClient: &http.Client{Transport: transport},
		LockTimeout: time.Hour,
	})
	if err != nil {
		panic(err)
	}
	return p
}

// rig is an engine in simulated time, on which kloi and someone else both work.
type rig struct {
	*judge
	// edit, if set, rewrites each reply to kloi.
	edit func(body string) string

	mu sync.Mutex
	// writes lists those of kloi, by action.
	writes []string
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{judge: newJudge(t)}
		r.simulate()
		test(r)
	})
}

// simulate makes each resource take a second, and fail on the steps.
func (r *rig) simulate(steps ...engine.Failure) {
	r.engine.Simulate(engine.Simulation{ResourceTime: time.Second, Failures: steps})
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	form, _ := url.ParseQuery(string(body))
	if action := form.Get("Action"); !isRead(action) {
		r.mu.Lock()
		r.writes = append(r.writes, action)
		r.mu.Unlock()
	}
	given := r.call(form, request.Header)
	if r.edit != nil {
		given.body = r.edit(given.body)
	}
	return &http.Response{StatusCode: given.status, Body: io.NopCloser(strings.NewReader(given.body)), ContentLength: -1}, nil
}

func (r *rig) wrote(want string) {
	r.t.Helper()
	if got := strings.Join(r.writes, " "); got != want {
		r.t.Errorf("kloi's writes are %q, want %q", got, want)
	}
	r.writes = nil
}

// project is a config in a folder of its own, as on another machine.
func (r *rig) project(text string) *project.Project {
	dir := r.t.TempDir()
	check(r.t, os.WriteFile(filepath.Join(dir, "config.star"), []byte(text), 0o600))
	p := openProject(dir, r)
	r.t.Cleanup(func() { check(r.t, p.Close()) })
	return p
}

// app is a config of one stack.
func app(template string) string {
	return fmt.Sprintf("stacks.add(stacks.new(\"app\", %q, %q))\n", region, template)
}

// topics is a template whose resources all change with the note, one after another.
func topics(note string, ids ...string) string {
	text, after := "Outputs: {Note: {Value: "+note+"}}\nResources:\n", ""
	for _, id := range append([]string{"First"}, ids...) {
		text += fmt.Sprintf("  %s: {Type: AWS::SNS::Topic, Properties: {DisplayName: %s}%s}\n", id, note, after)
		after = ", DependsOn: " + id
	}
	return text
}

// someone makes a call on the stack app, behind kloi's back.
func (r *rig) someone(action string, fields ...string) {
	r.t.Helper()
	if reply := r.ask(action, "app", fields...); reply.status != http.StatusOK {
		r.t.Fatal(reply.body)
	}
}

func (r *rig) await(status providers.Status) {
	r.t.Helper()
	for began := time.Now(); r.truth("app").Status != status; time.Sleep(300 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			r.t.Fatalf("app is %s, and never becomes %s", r.truth("app").Status, status)
		}
	}
}
