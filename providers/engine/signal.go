package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kloi/kloi/providers/engine/internal/store"
	"github.com/kloi/kloi/providers/engine/internal/wire"
	"github.com/kloi/kloi/providers/template"
)

const (
	signalPath     = "/_kloi/signal/"
	maxSignalBytes = 4096
	maxSignals     = 1000
	maxWait        = 12 * time.Hour
)

// signal is the standard signal document.
type signal struct {
	Status, Reason, Data string
	UniqueID             string `json:"UniqueId"`
}

// mailbox holds the signals of a handle, or of a resource with a CreationPolicy.
// It is kept under the resource's token, which is random.
type mailbox struct {
	Signals []signal
	// Open says that it is a handle's, and takes signals at its address.
	Open bool `cbor:",omitempty"`
	// Waiters are the ids of the stacks to wake.
	Waiters []string
}

type wait struct {
	Mailbox string
	// Of Count signals, Needed must be successes.
	Count, Needed int
	Deadline      time.Time
	// Seen counts the signals that have been reported as events.
	Seen int `cbor:",omitempty"`
}

func mailboxKey(token string) string { return store.Key("mailbox", token) }

func (t *txn) deliver(token string, box mailbox, received signal) error {
	if received.Status != "SUCCESS" && received.Status != "FAILURE" || received.UniqueID == "" {
		return wire.Invalid("A signal needs a UniqueId, and a Status of SUCCESS or FAILURE.")
	}
	if slices.ContainsFunc(box.Signals, func(s signal) bool { return s.UniqueID == received.UniqueID }) {
		return nil
	}
	if len(box.Signals) == maxSignals {
		return wire.Invalid("A resource takes at most %d signals.", maxSignals)
	}
	box.Signals = append(box.Signals, received)
	t.Put(mailboxKey(token), box)
	for _, id := range box.Waiters {
		t.wake(t.stackByID(id))
	}
	return nil
}

// serveSignal takes a PUT to a handle's address, which is its own authority.
func (e *Engine) serveSignal(r *http.Request, handle string) error {
	if r.Method != http.MethodPut {
		return wire.Errorf(http.StatusMethodNotAllowed, "MethodNotAllowed", "Send a signal with PUT.")
	}
	body, err := wire.ReadBody(r, maxSignalBytes)
	if err != nil {
		return err
	}
	var received signal
	if json.Unmarshal(body, &received) != nil {
		return wire.Invalid("A signal is a JSON object of the texts Status, Reason, UniqueId and Data.")
	}
	return e.update(func(t *txn) error {
		var box mailbox
		if !t.Get(mailboxKey(handle), &box) || !box.Open {
			return wire.Errorf(http.StatusForbidden, "AccessDenied", "Access Denied")
		}
		return t.deliver(handle, box, received)
	})
}

// actOnWait makes or deletes a wait condition or a handle.
func (w *workflow) actOnWait(r *resource) *outcome {
	switch {
	case r.Task.Step == StepDelete:
		w.Delete(mailboxKey(r.Token))
	case r.Task.Step == StepCreate && r.Type == waitHandleType:
		w.Put(mailboxKey(r.Token), mailbox{Open: true})
		return &outcome{PhysicalID: cmp.Or(w.options.URL, "http://engine.invalid") + signalPath + r.Token}
	case r.Task.Step == StepCreate:
		return &outcome{PhysicalID: w.ID + "/" + r.ID + "/" + strconv.Itoa(r.Serial)}
	}
	return &outcome{PhysicalID: r.PhysicalID, Attributes: r.Attributes}
}

// beginWait sets up the wait of a resource that has just been made, if it has one.
func (w *workflow) beginWait(r *resource) error {
	policy, properties := r.Spec.CreationPolicy, r.Spec.Properties
	count, token := policy.text("ResourceSignal", "Count"), r.Token
	timeout, _ := ParseDuration(cmp.Or(policy.text("ResourceSignal", "Timeout"), "PT5M"))
	if r.Type == waitConditionType && policy.Absent() {
		_, token, _ = strings.Cut(properties.text("Handle"), signalPath)
		seconds, _ := strconv.Atoi(properties.text("Timeout"))
		count, timeout = properties.text("Count"), time.Duration(min(seconds, 1<<30))*time.Second
	} else if r.Type != waitConditionType && policy.Get("ResourceSignal").Absent() {
		return nil
	}
	if w.options.StandIns {
		w.engine.noteStandIn("signals arrive by themselves")
		r.setSignalData(nil)
		return nil
	}
	expected, err := strconv.Atoi(cmp.Or(count, "1"))
	if err != nil || expected < 0 || timeout <= 0 || timeout > maxWait {
		return wire.Invalid("A wait needs a Count of 0 or more, and a Timeout of at most 12 hours")
	}
	var box mailbox
	if w.Get(mailboxKey(token), &box); !box.Open && token != r.Token {
		return wire.Invalid("The Handle of a wait condition must be a Ref to an %s", waitHandleType)
	}
	box.Waiters = append(box.Waiters, w.ID)
	w.Put(mailboxKey(token), box)
	r.Task.Signalled = r.Task.Signalled || token == r.Token
	r.Task.Wait = &wait{Mailbox: token, Count: expected, Needed: expected, Deadline: w.now.Add(timeout).Truncate(time.Millisecond)}
	if percent, err := strconv.Atoi(policy.text("AutoScalingCreationPolicy", "MinSuccessfulInstancesPercent")); err == nil {
		r.Task.Wait.Needed = (expected*percent + 50) / 100
	}
	return nil
}

// ParseDuration reads a policy's duration, such as PT1H30M, and gives 0 and false for anything else.
func ParseDuration(text string) (time.Duration, bool) {
	rest, ok := strings.CutPrefix(text, "PT")
	duration, err := time.ParseDuration(strings.ToLower(rest))
	if !ok || err != nil || duration < 0 {
		return 0, false
	}
	return duration, true
}

// signals tells, by their unique ids, whether the signals that a resource has had are successes.
func (e *Engine) signals(token string) (map[string]bool, error) {
	successes := map[string]bool{}
	return successes, e.view(func(t *txn) error {
		var box mailbox
		t.Get(mailboxKey(token), &box)
		for _, received := range box.Signals {
			successes[received.UniqueID] = received.Status == "SUCCESS"
		}
		return nil
	})
}

func (w *workflow) pollWait(r *resource) (over bool, err error) {
	wanted := r.Task.Wait
	var box mailbox
	w.Get(mailboxKey(wanted.Mailbox), &box)
	byHandle, successes := wanted.Mailbox != r.Token, 0
	for i, received := range box.Signals {
		if received.Status == "SUCCESS" {
			successes++
		} else if i+1-successes > wanted.Count-wanted.Needed && byHandle {
			return true, fmt.Errorf("WaitCondition received failed message: '%s' for uniqueId: %s", received.Reason, received.UniqueID)
		} else if i+1-successes > wanted.Count-wanted.Needed {
			return true, wire.Invalid("Received FAILURE signal with UniqueId %s", received.UniqueID)
		}
		if i >= wanted.Seen && !byHandle {
			wanted.Seen++
			w.mark(r, r.Status, "Received "+received.Status+" signal with UniqueId "+received.UniqueID)
		}
	}
	switch {
	case len(box.Signals) < wanted.Count && !w.reached(wanted.Deadline):
		return false, nil
	case successes >= wanted.Needed:
		r.setSignalData(box.Signals)
		return true, nil
	case byHandle:
		return true, fmt.Errorf("WaitCondition timed out. Received %d conditions when expecting %d", successes, wanted.Count)
	}
	return true, wire.Invalid("Failed to receive %d resource signal(s) within the specified duration", wanted.Count-successes)
}

func (r *resource) setSignalData(signals []signal) {
	if r.Type != waitConditionType {
		return
	}
	data := map[string]string{}
	for _, received := range signals {
		data[received.UniqueID] = received.Data
	}
	text, _ := json.Marshal(data)
	r.Attributes = storeAttributes(map[string]template.Value{"Data": template.String(string(text))})
}

func (t *txn) signalResource(c *wire.Call) (any, error) {
	s, r, err := t.namedResource(c)
	if err != nil {
		return nil, err
	}
	if r.Task == nil || r.Task.Step == StepDelete || r.Type == waitHandleType {
		return nil, wire.Invalid("Resource %s is in %s state and cannot be signaled", r.ID, r.Status)
	}
	// The signal may come before the driver has returned, so it waits in the mailbox.
	box := mailbox{Waiters: []string{s.ID}}
	r.Task.Signalled = true
	t.Get(mailboxKey(r.Token), &box)
	return nil, t.deliver(r.Token, box, signal{Status: c.Form.Get("Status"), UniqueID: c.Form.Get("UniqueId")})
}
