package engine

import (
	"fmt"
	"time"

	"github.com/kloi/kloi/providers"
)

type event struct {
	Time time.Time
	// Resource, Type and PhysicalID are empty for an event of the stack itself.
	Resource, Type, PhysicalID string `json:",omitempty"`
	Status                     providers.Status
	Reason, Token              string `json:",omitempty"`
	Operation                  operationEntry
}

func eventPrefix(s *stack) string { return partKey(s.ID, "event", "") }

func (w *workflow) record(e event) {
	w.EventCount++
	e.Time, e.Token, e.Operation = w.now, w.Work.Token, w.Work.operationEntry
	w.Put(fmt.Sprintf("%s%09d", eventPrefix(w.stack), w.EventCount), e)
}

// enter sets the stack's status, which begins the next phase of its workflow.
func (w *workflow) enter(status providers.Status, reason string) {
	w.Status, w.Reason, w.Work.Steps = status, conceal(reason, w.secrets()), nil
	w.record(event{Status: status, Reason: w.Reason})
	w.wake(w.stack)
	w.wake(w.stackByID(w.ParentID))
}

// mark sets a resource's status.
func (w *workflow) mark(r *resource, status providers.Status, reason string) {
	secrets := append(w.secrets(), r.Spec.Secrets...)
	if r.Task != nil {
		secrets = append(secrets, r.Task.Previous.Secrets...)
	}
	r.Status, r.Reason, r.Updated = status, conceal(reason, secrets), w.now
	physicalID := r.shownID()
	if r.Type != stackType {
		physicalID = conceal(physicalID, secrets)
	}
	w.record(event{Resource: r.ID, Type: r.Type, PhysicalID: physicalID, Status: status, Reason: r.Reason})
}
