package engine

import (
	"maps"
	"slices"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/engine/internal/wire"
)

// shownResource has the fields of AWS's three views of a resource.
type shownResource struct {
	StackID                        string `xml:"StackId,omitempty" json:"StackId"`
	StackName                      string `xml:",omitempty"`
	LogicalID                      string `xml:"LogicalResourceId" json:"LogicalResourceId"`
	PhysicalID                     string `xml:"PhysicalResourceId,omitempty" json:"PhysicalResourceId"`
	ResourceType                   string
	ResourceStatus                 providers.Status
	ResourceStatusReason, Metadata string    `xml:",omitempty"`
	Timestamp                      wire.Time `json:"-"`
	LastUpdatedTimestamp           wire.Time
	Drift                          string `xml:"DriftInformation>StackResourceDriftStatus" json:"-"`
}

func (r *resource) shown() shownResource {
	return shownResource{
		LogicalID: r.ID, PhysicalID: r.shownID(), ResourceType: r.Type, ResourceStatus: r.Status,
		ResourceStatusReason: r.Reason, LastUpdatedTimestamp: wire.Time(r.Updated), Drift: notChecked,
	}
}

func (t *txn) namedResource(c *wire.Call) (*stack, *resource, error) {
	s, err := t.namedStack(c, noSuchStackQuoted)
	if err != nil {
		return nil, nil, err
	}
	id := c.Form.Get("LogicalResourceId")
	r := t.open(s).Resources[id]
	if r == nil {
		return nil, nil, wire.Invalid("Resource %s does not exist for stack %s", id, c.Form.Get("StackName"))
	}
	return s, r, nil
}

func (t *txn) describeStackResource(c *wire.Call) (any, error) {
	s, r, err := t.namedResource(c)
	if err != nil {
		return nil, err
	}
	shown, metadata := r.shown(), []byte("{}")
	if !r.Spec.Metadata.Absent() {
		metadata, err = r.Spec.Metadata.RevealJSON()
	}
	shown.StackID, shown.StackName, shown.Metadata = s.ID, s.Name, string(metadata)
	return struct{ StackResourceDetail shownResource }{shown}, err
}

func (t *txn) describeStackResources(c *wire.Call) (any, error) {
	s, err := t.stackOfResources(c)
	if err != nil {
		return nil, err
	}
	list := wire.List[shownResource]{}
	for _, r := range t.open(s).sortedResources() {
		if id := c.Form.Get("LogicalResourceId"); (id == "" || id == r.ID) && len(list) < pageSize {
			shown := r.shown()
			shown.StackID, shown.StackName, shown.Timestamp, shown.LastUpdatedTimestamp = s.ID, s.Name, wire.Time(r.Updated), wire.Time{}
			list = append(list, shown)
		}
	}
	return struct{ StackResources wire.List[shownResource] }{list}, nil
}

// stackOfResources finds a stack by its name, or by the physical id of one of its resources.
func (t *txn) stackOfResources(c *wire.Call) (*stack, error) {
	id := c.Form.Get("PhysicalResourceId")
	if id == "" {
		return t.namedStack(c, noStackWithID)
	} else if c.Form.Has("StackName") {
		return nil, wire.Invalid("Only one of StackName or PhysicalResourceId may be specified")
	}
	for name := range t.Keys(scoped("name", c.Scope, ""), "") {
		s := t.findStack(c.Scope, name)
		if s != nil && slices.ContainsFunc(t.open(s).sortedResources(), func(r *resource) bool { return r.PhysicalID == id }) {
			return s, nil
		}
	}
	return nil, wire.Invalid("Stack for %s does not exist", id)
}

func (t *txn) listStackResources(c *wire.Call) (any, error) {
	s, err := t.namedStack(c, noStackWithID)
	if err != nil {
		return nil, err
	}
	ids := slices.Sorted(maps.Keys(t.open(s).Resources))
	page, next, err := paginate(c, among(ids), func(id string) (shownResource, bool) { return s.Resources[id].shown(), true })
	return struct {
		StackResourceSummaries wire.List[shownResource]
		NextToken              string `xml:",omitempty"`
	}{page, next}, err
}
