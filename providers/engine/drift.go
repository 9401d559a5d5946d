package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/kloi/kloi/providers/engine/internal/wire"
)

const (
	notChecked = "NOT_CHECKED"
	inSync     = "IN_SYNC"
)

// detection is a stack's latest drift detection. Its id is the last part of the stack's.
type detection struct {
	Time      time.Time
	Resources map[string]drift
}

type drift struct {
	StackID             string `xml:"StackId"`
	LogicalID           string `xml:"LogicalResourceId"`
	PhysicalID          string `xml:"PhysicalResourceId"`
	ResourceType        string
	Status              string `xml:"StackResourceDriftStatus"`
	PropertyDifferences wire.List[difference]
}

type difference struct{ PropertyPath, ExpectedValue, ActualValue, DifferenceType string }

func driftKey(stackID string) string { return partKey(stackID, "drift") }

// detectStackDrift looks at buckets and SSM parameters, the only simulated
// resources that anything but their stack can change.
func (t *txn) detectStackDrift(c *wire.Call) (any, error) {
	if t.options.Driver != nil {
		return nil, wire.Invalid("The engine does not detect drift of real resources.")
	}
	w, err := t.liveStack(c)
	if err != nil {
		return nil, err
	} else if !w.Status.Healthy() {
		return nil, wire.Invalid("Drift detection is not supported on stack [%s] in status %s", w.Name, w.Status)
	}
	found := detection{t.now, map[string]drift{}}
	for _, r := range w.Resources {
		d := drift{w.ID, r.ID, r.PhysicalID, r.Type, inSync, nil}
		if _, exists := t.side().Bucket(r.PhysicalID); r.Type == bucketType && !exists || r.Type == parameterType && !t.side().HasParameter(w.Scope, r.PhysicalID) {
			d.Status = "DELETED"
		} else if r.Type == parameterType {
			actual, _ := t.side().Parameter(w.Scope, r.PhysicalID)
			if expected := r.Spec.Properties.text("Value"); actual.Value != expected {
				d.Status, d.PropertyDifferences = "MODIFIED", []difference{{"/Value", conceal(expected, r.Spec.Secrets), actual.Value, "NOT_EQUAL"}}
			}
		}
		if !isBuiltIn(r.Type) {
			found.Resources[r.ID] = d
		}
	}
	t.Put(driftKey(w.ID), found)
	return struct {
		ID string `xml:"StackDriftDetectionId"`
	}{lastPart(w.ID)}, nil
}

func (t *txn) describeDriftDetection(c *wire.Call) (any, error) {
	id := c.Form.Get("StackDriftDetectionId")
	var found detection
	s := t.stackByID(id)
	if s == nil || s.Scope != c.Scope || !t.Get(driftKey(id), &found) {
		return nil, wire.Invalid("Drift detection [%s] does not exist", id)
	}
	status, drifted := inSync, 0
	for _, d := range found.Resources {
		if d.Status != inSync {
			status, drifted = "DRIFTED", drifted+1
		}
	}
	return struct {
		ID                                string `xml:"StackDriftDetectionId"`
		StackID                           string `xml:"StackId"`
		DetectionStatus, StackDriftStatus string
		DriftedStackResourceCount         int
		Timestamp                         wire.Time
	}{id, s.ID, "DETECTION_COMPLETE", status, drifted, wire.Time(found.Time)}, nil
}

func (t *txn) describeResourceDrifts(c *wire.Call) (any, error) {
	s, err := t.namedStack(c, noStackWithID)
	if err != nil {
		return nil, err
	}
	type shown struct {
		drift
		Timestamp wire.Time
	}
	var found detection
	t.Get(driftKey(s.ID), &found)
	filter := c.Form.List("StackResourceDriftStatusFilters")
	page, next, err := paginate(c, among(slices.Sorted(maps.Keys(found.Resources))), func(id string) (shown, bool) {
		return shown{found.Resources[id], wire.Time(found.Time)}, len(filter) == 0 || slices.Contains(filter, found.Resources[id].Status)
	})
	return struct {
		StackResourceDrifts wire.List[shown]
		NextToken           string `xml:",omitempty"`
	}{page, next}, err
}
