package engine

import (
	"cmp"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/engine/internal/wire"
)

type shownEvent struct {
	EventID                                  string `xml:"EventId"`
	StackID                                  string `xml:"StackId"`
	StackName                                string
	OperationID                              string `xml:"OperationId,omitempty"`
	Timestamp                                wire.Time
	LogicalID                                string `xml:"LogicalResourceId"`
	PhysicalID                               string `xml:"PhysicalResourceId"`
	ResourceType                             string
	ResourceStatus                           providers.Status
	ResourceStatusReason, ClientRequestToken string `xml:",omitempty"`
}

func (t *txn) event(s *stack, number string) (e event, shown shownEvent) {
	t.Get(eventPrefix(s)+number, &e)
	shown = shownEvent{
		lastPart(s.ID) + "-" + number, s.ID, s.Name, e.Operation.OperationID, wire.Time(e.Time),
		e.Resource, e.PhysicalID, e.Type, e.Status, e.Reason, e.Token,
	}
	if e.Resource == "" {
		shown.LogicalID, shown.PhysicalID, shown.ResourceType = s.Name, s.ID, stackType
	}
	return e, shown
}

func (t *txn) describeStackEvents(c *wire.Call) (any, error) {
	s, err := t.namedStack(c, noSuchStack)
	if err != nil {
		return nil, err
	}
	page, next, err := paginate(c, t.backwards(eventPrefix(s)), func(number string) (shownEvent, bool) {
		_, shown := t.event(s, number)
		return shown, true
	})
	return struct {
		StackEvents wire.List[shownEvent]
		NextToken   string `xml:",omitempty"`
	}{page, next}, err
}

type operationEvent struct {
	shownEvent
	OperationType   operationType
	EventType       string
	OperationStatus string `xml:",omitempty"`
}

// eventsAsked returns the stack and, if one is meant, the operation that DescribeEvents is about.
func (t *txn) eventsAsked(c *wire.Call) (s *stack, operationID string, err error) {
	operationID = c.Form.Get("OperationId")
	switch {
	case c.Form.Has("ChangeSetName"):
		set, err := t.namedChangeSet(c)
		if err != nil {
			return nil, "", err
		}
		// The engine runs no validations, so a change set has no events of its own.
		return t.stackByID(set.StackID), set.ID, nil
	case c.Form.Has("StackName") || operationID == "":
		s, err = t.namedStack(c, noSuchStack)
		return s, operationID, err
	}
	if s = t.findStack(c.Scope, string(t.Bytes(operationKey(operationID)))); s == nil {
		return nil, "", wire.Invalid("Operation [%s] does not exist", operationID)
	}
	return s, operationID, nil
}

func (t *txn) describeEvents(c *wire.Call) (any, error) {
	s, operationID, err := t.eventsAsked(c)
	if err != nil {
		return nil, err
	}
	var page wire.List[operationEvent]
	var next string
	if s != nil {
		page, next, err = paginate(c, t.backwards(eventPrefix(s)), func(number string) (operationEvent, bool) {
			e, shown := t.event(s, number)
			found := operationEvent{shown, e.Operation.OperationType, "PROGRESS_EVENT", ""}
			if e.Resource == "" {
				found.EventType, found.OperationStatus = "STACK_EVENT", operationStatus(e.Status)
			} else if e.Status.Failed() {
				found.EventType = "PROVISIONING_ERROR"
			}
			return found, cmp.Or(operationID, shown.OperationID) == shown.OperationID && (e.Status.Failed() || !c.Form.Bool("Filters.FailedEvents"))
		})
	}
	return struct {
		OperationEvents wire.List[operationEvent]
		NextToken       string `xml:",omitempty"`
	}{page, next}, err
}

func operationStatus(status providers.Status) string {
	switch {
	case status.Failed():
		return "FAILED"
	case strings.HasSuffix(string(status), "_IN_PROGRESS"):
		return "IN_PROGRESS"
	}
	return "SUCCEEDED"
}
