package aws_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kloi/kloi/providers"
)

// second is a time on the service's clock, which is years from synctest's.
func second(n int) time.Time { return time.Date(2020, 1, 1, 0, 0, n, 0, time.UTC) }

// story reads lines of "token resource STATUS reason", a second apart from the
// given one. A dash is no token, or the stack itself; Resource=name is a nested stack.
func story(stack string, from int, lines ...string) (events []told) {
	for i, line := range lines {
		f := append(strings.SplitN(line, " ", 4), "")
		resource, child, _ := strings.Cut(strings.Trim(f[1], "-"), "=")
		events = append(events, told{stack, resource, f[2], f[3], strings.Trim(f[0], "-"), child, second(from + i)})
	}
	return events
}

// app is the stack with a status, an update time and an output that shows which reading it is.
func app(status providers.Status, updated int) providers.Stack {
	s := providers.Stack{ID: idOf("app"), Name: "app", Status: status, Created: second(0)}
	if updated > 0 {
		s.Updated = second(updated)
	}
	s.Outputs = map[string]providers.Output{"At": {Value: stamp(s.Updated)}}
	return s
}

// past is a create at second 0 and an update at second 2.
func past() []told {
	return story("app", 0, "a - CREATE_IN_PROGRESS", "a - CREATE_COMPLETE",
		"b - UPDATE_IN_PROGRESS", "b Old UPDATE_FAILED an old trouble", "b - UPDATE_COMPLETE")
}

// scene is a service whose readings of app go by in turn, the last for ever.
type scene struct {
	readings []providers.Stack
	past     []told
	// events follow the past, from second 10, once lag reads have missed them.
	events []string
	lag    int
	others map[string][]told
}

func (s scene) answer(r *request) reply {
	switch name := r.form.Get("StackName"); {
	case r.action == "DescribeEvents":
		return r.ok(list("OperationEvents",
			fields("EventType", "VALIDATION_ERROR", "ValidationFailureMode", "WARN", "LogicalResourceId", "Bucket"),
			fields("EventType", "VALIDATION_ERROR", "ValidationFailureMode", "FAIL", "LogicalResourceId", "Queue", "ResourceType", "T",
				"ValidationStatusReason", "Unsupported property [Colour]", "ValidationPath", "/Resources/Queue")))
	case r.action == "DescribeStacks":
		if reading := s.readings[min(r.nth, len(s.readings))-1]; reading.ID != "" {
			return r.ok(list("Stacks", stackXML(reading)))
		}
		return invalid("Stack with id app does not exist")
	case name != idOf("app"):
		return eventsReply(r, s.others[name])
	case s.lag < 0:
		return denied()
	case r.nth <= s.lag:
		return eventsReply(r, s.past)
	}
	return eventsReply(r, slices.Concat(s.past, story("app", 10, s.events...)))
}

func TestWait(t *testing.T) {
	before := app(providers.UpdateComplete, 2)
	updated := []string{"t - UPDATE_IN_PROGRESS User Initiated", "t Queue UPDATE_COMPLETE", "t - UPDATE_COMPLETE"}
	rolledBack := []string{
		"t - UPDATE_IN_PROGRESS User Initiated", "t Idle UPDATE_FAILED Resource update cancelled", "t Queue UPDATE_FAILED too big",
		"t - UPDATE_ROLLBACK_IN_PROGRESS The following resource(s) failed", "t - UPDATE_ROLLBACK_COMPLETE",
	}
	theirs := []string{"x - UPDATE_IN_PROGRESS", "x - UPDATE_COMPLETE"}
	crowd := slices.Repeat([]string{"x Queue UPDATE_COMPLETE"}, 250)
	tokenless := past()
	for i := range tokenless {
		tokenless[i].token = ""
	}
	type stacks = []providers.Stack
	for name, c := range map[string]struct {
		kind   providers.Kind
		before providers.Stack
		scene
		want    providers.Stack
		failure string
		// shown is how many of the events are this operation's.
		shown int
	}{
		"stale readings and events": {providers.Update, before,
			scene{stacks{before, app(providers.UpdateInProgress, 10), before, before, app(providers.UpdateComplete, 10)}, past(), updated, 3, nil},
			app(providers.UpdateComplete, 10), "", 3},
		"stale events after operations without tokens": {providers.Update, before,
			scene{stacks{before, before, before, app(providers.UpdateComplete, 10)}, tokenless, updated, 2, nil},
			app(providers.UpdateComplete, 10), "", 3},
		"re-attached while readings are stale": {providers.Update, providers.Stack{},
			scene{stacks{before, before, app(providers.UpdateComplete, 10)}, past(), updated, 0, nil},
			app(providers.UpdateComplete, 10), "", 3},
		"a create that is slow to show": {providers.Create, providers.Stack{},
			scene{stacks{{}, app(providers.ReviewInProgress, 0), app(providers.CreateComplete, 0)}, nil,
				[]string{"t - CREATE_IN_PROGRESS", "t - CREATE_COMPLETE"}, 1, nil},
			app(providers.CreateComplete, 0), "", 2},
		"the first real failure": {providers.Update, before,
			scene{stacks{app(providers.UpdateRollbackComplete, 10)}, past(), rolledBack, 0, nil},
			app(providers.UpdateRollbackComplete, 10), "Queue (AWS::SQS::Queue): too big", 5},
		"a failure hidden behind another's long success": {providers.Update, before,
			scene{stacks{app(providers.UpdateComplete, 15)}, past(), slices.Concat(rolledBack, theirs[:1], crowd, theirs[1:]), 0, nil},
			app(providers.UpdateRollbackComplete, 10), "Queue (AWS::SQS::Queue): too big", 5},
		"a failure whose first events are on an older page": {providers.Update, before,
			scene{stacks{app(providers.UpdateComplete, 15)}, past(), slices.Concat(rolledBack, theirs[:1], crowd[:96], theirs[1:]), 0, nil},
			app(providers.UpdateRollbackComplete, 10), "Queue (AWS::SQS::Queue): too big", 5},
		"a success with another's operation under way": {providers.Update, before,
			scene{stacks{app(providers.UpdateInProgress, 13)}, past(), slices.Concat(updated, theirs[:1]), 0, nil},
			app(providers.UpdateComplete, 10), "", 3},
		"a cause of the stack's own": {providers.Update, before,
			scene{stacks{app(providers.UpdateRollbackFailed, 10)}, past(), []string{"t - UPDATE_IN_PROGRESS",
				"t - UPDATE_ROLLBACK_IN_PROGRESS No export named X found.", "t Queue UPDATE_FAILED later", "t - UPDATE_ROLLBACK_FAILED"}, 0, nil},
			app(providers.UpdateRollbackFailed, 10), "No export named X found.", 4},
		"an update that someone cancels": {providers.Update, before,
			scene{stacks{app(providers.UpdateRollbackComplete, 10)}, past(), []string{"t - UPDATE_IN_PROGRESS",
				"c - UPDATE_ROLLBACK_IN_PROGRESS User Initiated", "c Queue UPDATE_FAILED Resource update cancelled", "c - UPDATE_ROLLBACK_COMPLETE"}, 0, nil},
			app(providers.UpdateRollbackComplete, 10), "the operation was cancelled, and the stack ended in UPDATE_ROLLBACK_COMPLETE", 4},
		"a cancel that goes by the update's token": {providers.Rollback, app(providers.UpdateInProgress, 5),
			scene{stacks{app(providers.UpdateRollbackComplete, 5)}, slices.Concat(past(), story("app", 5, "u - UPDATE_IN_PROGRESS")),
				[]string{"u - UPDATE_ROLLBACK_IN_PROGRESS", "u - UPDATE_ROLLBACK_COMPLETE"}, 1, nil},
			app(providers.UpdateRollbackComplete, 5), "", 2},
		"a delete that bounces": {providers.Delete, before,
			scene{stacks{before}, past(), []string{"t - DELETE_IN_PROGRESS User Initiated", "t - UPDATE_COMPLETE Export X is in use by web"}, 4, nil},
			before, "Export X is in use by web", 2},
		"a delete that only seems to bounce": {providers.Delete, before,
			scene{stacks{app(providers.DeleteInProgress, 2), before, before, app(providers.DeleteComplete, 2)}, past(),
				[]string{"t - DELETE_IN_PROGRESS", "t - DELETE_COMPLETE"}, 3, nil},
			app(providers.DeleteComplete, 2), "", 2},
		"a stack that is missing for a moment": {providers.Foreign, providers.Stack{},
			scene{stacks{{}, app(providers.CreateComplete, 0)}, nil, []string{"x - CREATE_IN_PROGRESS", "x - CREATE_COMPLETE"}, 0, nil},
			app(providers.CreateComplete, 0), "", 2},
		"a delete during the create": {providers.Create, providers.Stack{},
			scene{stacks{app(providers.DeleteComplete, 0)}, nil, []string{"t - CREATE_IN_PROGRESS", "x - DELETE_IN_PROGRESS User Initiated",
				"t Queue CREATE_FAILED Resource creation cancelled", "x - DELETE_COMPLETE"}, 0, nil},
			app(providers.DeleteComplete, 0), "someone else deleted the stack", 4},
		"a failure two stacks down": {providers.Update, before,
			scene{stacks{app(providers.UpdateRollbackComplete, 10)}, past(), []string{"t - UPDATE_IN_PROGRESS",
				"t Mid=mid UPDATE_FAILED Embedded stack failed", "t - UPDATE_ROLLBACK_COMPLETE"}, 0, map[string][]told{
				idOf("mid"): slices.Concat(story("mid", 1, "- - UPDATE_IN_PROGRESS", "- Old UPDATE_FAILED old", "- - UPDATE_ROLLBACK_COMPLETE"),
					story("mid", 10, "- - UPDATE_IN_PROGRESS", "- Low=low CREATE_FAILED Embedded stack failed")),
				idOf("low"): story("low", 10, "- - CREATE_IN_PROGRESS", "- Queue CREATE_FAILED too big", "- - DELETE_COMPLETE"),
			}},
			app(providers.UpdateRollbackComplete, 10), "Mid.Low.Queue (AWS::SQS::Queue): too big", 3},
		"validation before the deployment": {providers.Create, providers.Stack{},
			scene{stacks{app(providers.RollbackComplete, 0)}, nil, []string{"t - CREATE_IN_PROGRESS",
				"t - CREATE_FAILED validation failed: [AWS::EarlyValidation::PropertyValidation]", "t - ROLLBACK_IN_PROGRESS", "t - ROLLBACK_COMPLETE"}, 0, nil},
			app(providers.RollbackComplete, 0), "Queue (T): Unsupported property [Colour] (at /Resources/Queue)", 4},
		"no tokens and no new update time": {providers.Update, before,
			scene{stacks{before}, tokenless, []string{"- - UPDATE_IN_PROGRESS", "- - UPDATE_COMPLETE"}, 0, nil},
			before, "", 2},
		"events that may not be read": {providers.Update, before,
			scene{stacks{before, app(providers.UpdateInProgress, 10), before, app(providers.UpdateRollbackComplete, 10)}, nil, nil, -1, nil},
			app(providers.UpdateRollbackComplete, 10), "the stack ended in UPDATE_ROLLBACK_COMPLETE", 0},
		"another's operation, however it ends": {providers.Foreign, app(providers.UpdateInProgress, 10),
			scene{stacks{before, app(providers.UpdateRollbackComplete, 10)}, past(), rolledBack, 1, nil},
			app(providers.UpdateRollbackComplete, 10), "", 5},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, _ := scripted(t, c.answer)
				operation := providers.Operation{Kind: c.kind, StackID: idOf("app"), Token: "t", Before: c.before}
				if c.kind == providers.Foreign {
					operation.Token = ""
				}
				var shown []time.Time
				outcome := must(p.Wait(t.Context(), operation, func(e providers.Event) { shown = append(shown, e.Time) }))
				failure := ""
				if outcome.Failure != nil {
					failure = outcome.Failure.Error()
				}
				if !outcome.Stack.SameRevision(c.want) || failure != c.failure {
					t.Errorf("got %s at %v, failure %q", outcome.Stack.Status, outcome.Stack.Updated, failure)
				}
				var want []time.Time
				for i := range c.shown {
					want = append(want, second(10+i))
				}
				if !slices.Equal(shown, want) || c.shown > 0 && !outcome.Began.Equal(second(10)) {
					t.Errorf("began at %v, with events of %v", outcome.Began, shown)
				}
			})
		})
	}
}

func TestAnEndThatIsNotSeenIsNeverASuccess(t *testing.T) {
	before := app(providers.UpdateComplete, 2)
	operation := providers.Operation{Kind: providers.Update, StackID: idOf("app"), Token: "t", Before: before}
	running := scene{readings: []providers.Stack{app(providers.UpdateInProgress, 10)}, events: []string{"t - UPDATE_IN_PROGRESS"}}
	for name, c := range map[string]struct {
		answer func(*request) reply
		want   error
		within time.Duration
	}{
		"no trace":  {scene{readings: []providers.Stack{before}, past: past()}.answer, providers.ErrUnknownOutcome, 2 * time.Minute},
		"expired":   {func(*request) reply { return refuse(403, "ExpiredToken", "") }, providers.ErrCredentials, time.Second},
		"denied":    {func(*request) reply { return denied() }, providers.ErrDenied, time.Second},
		"interrupt": {running.answer, context.DeadlineExceeded, 10 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, _ := scripted(t, c.answer)
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			began := time.Now()
			if _, err := p.Wait(ctx, operation, nil); !errors.Is(err, c.want) || time.Since(began) > c.within {
				t.Errorf("%s: got %v after %v", name, err, time.Since(began))
			}
		})
	}
}

func TestWaitOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		back := time.Now().Add(time.Minute)
		p, _ := scripted(t, func(r *request) reply {
			if time.Now().Before(back) {
				return lostReply()
			}
			return scene{readings: []providers.Stack{app(providers.CreateComplete, 0)}}.answer(r)
		})
		outcome, err := p.Wait(t.Context(), providers.Operation{Kind: providers.Create, StackID: idOf("app"), Token: "t"}, nil)
		if outcome.Stack.Status != providers.CreateComplete {
			t.Errorf("got %+v, %v", outcome, err)
		}
	})
}

func TestLastFailureLooksPastARecovery(t *testing.T) {
	p, _ := scripted(t, scene{past: past(), events: []string{
		"t - UPDATE_IN_PROGRESS", "t Queue UPDATE_FAILED too big", "t - UPDATE_ROLLBACK_IN_PROGRESS", "t - UPDATE_ROLLBACK_FAILED",
		"r - UPDATE_ROLLBACK_IN_PROGRESS", "r - UPDATE_ROLLBACK_COMPLETE",
	}}.answer)
	if got := must(p.LastFailure(t.Context(), app(providers.UpdateRollbackComplete, 10))); got == nil || got.Reason != "too big" {
		t.Errorf("got %v", got)
	}
	if got := must(p.LastFailure(t.Context(), app(providers.UpdateComplete, 10))); got != nil {
		t.Errorf("a healthy stack gave %v", got)
	}
}
