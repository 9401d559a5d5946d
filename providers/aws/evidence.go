package aws

import (
	"slices"
	"strings"

	"github.com/kloi/kloi/providers"
)

// provesEnd reports whether the status alone shows that the operation succeeded.
func (w *waiter) provesEnd(stack reading) bool {
	switch w.Kind {
	case providers.Create:
		return stack.Status == providers.CreateComplete
	case providers.Delete:
		return stack.Status == providers.DeleteComplete
	case providers.Update:
		return stack.Status == providers.UpdateComplete && w.operationID != nil && w.Before.ID != "" &&
			stack.Updated.After(w.Before.Updated) && !w.namesAnother(stack)
	case providers.Foreign:
		stale := stack.Updated.Before(w.Before.Updated) || stack.Status == providers.ReviewInProgress && w.Before.Status.Busy()
		return !stack.Status.Busy() && !stale
	}
	return false
}

// namesAnother reports whether the stack's latest operation is known not to be ours.
func (w *waiter) namesAnother(stack reading) bool {
	return w.operationID != nil && *w.operationID != "" && len(stack.operations) > 0 &&
		!slices.Contains(stack.operations, *w.operationID)
}

// looksForeign reports whether a busy stack may have moved on to another operation.
func (w *waiter) looksForeign(stack reading) bool {
	if w.Kind == providers.Foreign {
		return false
	}
	if w.lastBusy.ID != "" {
		return !stack.Updated.Equal(w.lastBusy.Updated) || verb(stack.Status) != verb(w.lastBusy.Status)
	}
	return w.namesAnother(stack) || w.Kind != providers.Rollback && verb(stack.Status) != string(w.Kind)
}

// verb returns the first word of a status, in lower case like a Kind.
func verb(status providers.Status) string {
	word, _, _ := strings.Cut(string(status), "_")
	return strings.ToLower(word)
}

// hasMoved reports whether a reading is newer than the stack before the operation.
func (w *waiter) hasMoved(stack reading) bool {
	if w.Kind == providers.Update && w.Before.ID != "" {
		return stack.Updated.After(w.Before.Updated)
	}
	return stack.Status != providers.ReviewInProgress && !stack.SameRevision(w.Before) && !stack.Updated.Before(w.Before.Updated)
}

// isCurrent reports whether a reading is at least as new as the operation that
// the events show ended. A stale one would give the outputs from before it.
func (w *waiter) isCurrent(stack reading) bool {
	t := w.trail
	first := t.list[t.start]
	switch {
	case w.Kind == providers.Create:
		return stack.Status != providers.ReviewInProgress && stack.Status != providers.CreateInProgress
	case w.Kind != providers.Update, first.token == "": // a service without tokens keeps no reliable times either
		return true
	case first.operationID != "" && slices.Contains(stack.operations, first.operationID):
		return !t.followed() || !stack.Status.Busy()
	case stack.Status.Busy() && t.followed(): // it may be our own update, read late
		return stack.Updated.After(first.Time) && !stack.Updated.Before(t.last().Time) || verb(stack.Status) == "delete"
	case first.operationID != "" && len(stack.operations) > 0 && !t.followed() && !w.restless():
		return !succeeded(w.Kind, t.last().Status) && w.hasMoved(stack) // a rollback has an id of its own
	case w.Before.ID != "":
		return stack.Updated.After(w.Before.Updated) || !stack.Updated.Before(first.Time)
	}
	return t.start == 0 || !stack.Updated.Before(t.list[t.start-1].Time)
}
