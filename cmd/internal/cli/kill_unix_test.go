//go:build unix

package cli_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/kloi/kloi/providers/engine"
)

var killRounds = flag.Int("kill-rounds", 1, "how often the signal tests create, edit and destroy their stacks")

// relayConfig passes a note down a chain of stacks.
const relayConfig = `
note = kloi.var("note")
for name in ["first", "second", "third"]:
    s = stacks.new(name, "eu-west-1", parameters = {"In": note}, template = """
Parameters: {In: {Type: String}}
Resources:
  Topic: {Type: AWS::SNS::Topic, Metadata: {kloi: {Takes: 15ms}}, Properties: {DisplayName: !Ref In}}
Outputs: {Out: {Value: !Ref In}}
""")
    stacks.add(s)
    note = s.output("Out")
`

// victim is a project whose runs are stopped by signals.
type victim struct {
	t       *testing.T
	dir     string
	environ []string
	flags   []string
}

func newVictim(t *testing.T, endpoint string, flags ...string) victim {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.star"), []byte(relayConfig), 0o600); err != nil {
		t.Fatal(err)
	}
	return victim{t, dir, append(isolatedAWS(endpoint, dir), "GORACE=atexit_sleep_ms=0"), flags}
}

func (v victim) command(line string) (*exec.Cmd, *bytes.Buffer) {
	var output bytes.Buffer
	command := exec.CommandContext(v.t.Context(), "kloi", append(strings.Fields(line), v.flags...)...)
	command.Dir, command.Env, command.Stdout, command.Stderr = v.dir, v.environ, &output, &output
	return command, &output
}

func (v victim) run(line string) string {
	v.t.Helper()
	command, output := v.command(line)
	if err := command.Run(); err != nil {
		v.t.Fatalf("kloi %s: %v\n%s", line, err, output)
	}
	return output.String()
}

// aim arranges for a run to get a signal, later the more runs came before it.
type aim func(run int, process *os.Process) (disarm func())

// persist runs a command again and again, letting aim send each run a signal,
// until one run succeeds. It returns how many did not.
func (v victim) persist(line string, aim aim) int {
	for run := 0; ; run++ {
		command, output := v.command(line)
		if err := command.Start(); err != nil {
			v.t.Fatal(err)
		}
		disarm := aim(run, command.Process)
		err := command.Wait()
		if disarm(); err == nil {
			return run
		}
		signalled := command.ProcessState.Sys().(syscall.WaitStatus).Signaled()
		if !signalled && !strings.Contains(strings.ToLower(output.String()), "interrupted") || run == 500 {
			v.t.Fatalf("kloi %s failed by itself, in run %d:\n%s", line, run, output)
		}
	}
}

// live creates, edits and destroys the stacks, and calls reached after each.
func (v victim) live(aim aim, reached func(note string)) {
	stopped := 0
	// On a busy machine, all the signals of a round may come too late.
	for round := 0; round < *killRounds || stopped == 0 && round < 10; round++ {
		for _, note := range []string{"one", "two"} {
			stopped += v.persist("apply --all --yes --poll 5ms --var note="+note, aim)
			if got := v.run("output third Out --var note=" + note); !strings.HasSuffix(got, note+"\n") && !strings.HasPrefix(got, note+"\n") {
				v.t.Fatalf("the last stack holds %q, want %s", got, note)
			}
			v.run("plan --no-refresh --detailed-exitcode --var note=" + note)
			reached(note)
		}
		stopped += v.persist("destroy --all --yes --poll 5ms --var note=none", aim)
		v.run("plan --destroy --detailed-exitcode --var note=none")
		reached("")
	}
	v.t.Logf("%d runs were stopped", stopped)
	if stopped == 0 {
		v.t.Error("no signal hit a run")
	}
}

// Each run gets its signal during a call, before or after that takes effect.
func TestARunStoppedDuringAnyCallIsPickedUp(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			behind := startService(t)
			if err := behind.simulate(engine.Options{}); err != nil {
				t.Fatal(err)
			}
			var target atomic.Pointer[os.Process]
			var callsLeft atomic.Int64
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if callsLeft.Add(-1) != 0 {
					behind.ServeHTTP(w, r)
					return
				}
				if rand.IntN(3) > 0 {
					behind.ServeHTTP(httptest.NewRecorder(), r)
				}
				_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the client go
				_ = target.Load().Signal(signal)
				<-r.Context().Done()
			}))
			defer front.Close()

			newVictim(t, front.URL).live(func(run int, process *os.Process) func() {
				target.Store(process)
				callsLeft.Store(int64(3 + 2*run + rand.IntN(4)))
				return func() { callsLeft.Store(0) }
			}, func(note string) {
				for _, name := range []string{"first", "second", "third"} {
					checkOperations(t, behind, name, map[string]int{"one": 1, "two": 2}[note])
				}
			})
		})
	}
}

// checkOperations counts the operations that the service has begun on a live stack.
func checkOperations(t *testing.T, s *service, name string, want int) {
	request := httptest.NewRequest(http.MethodPost, "/",
		strings.NewReader(queryForm("DescribeStackEvents", map[string]string{"StackName": name}).Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", fmt.Sprintf(
		"AWS4-HMAC-SHA256 Credential=%s/20000101/%s/cloudformation/aws4_request, SignedHeaders=host, Signature=0", defaultAccount, defaultRegion))
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, request)
	if got := strings.Count(reply.Body.String(), "User Initiated"); got != want {
		t.Fatalf("%s has had %d operations, want %d:\n%s", name, got, want, reply.Body)
	}
}

// With --local the engine dies with the run, and the signal comes at any instant.
func TestALocalRunStoppedAtAnyInstantIsPickedUp(t *testing.T) {
	// A shell's background job ignores SIGINT, and so would a run that is just starting.
	// A signal that is caught is not passed on in that way.
	if signal.Ignored(syscall.SIGINT) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			newVictim(t, startService(t).url, "--local").live(func(run int, process *os.Process) func() {
				soonest := time.Duration(1+run*run) * 8 * time.Millisecond
				timer := time.AfterFunc(soonest+rand.N(soonest), func() { _ = process.Signal(signal) })
				return func() { timer.Stop() }
			}, func(string) {})
		})
	}
}
