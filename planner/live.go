package planner

import (
	"context"
	"fmt"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// liveStack is one reading of a stack, and what has been worked out from it.
type liveStack struct {
	providers.Stack
	// remembered is what it was deployed from, if the state file knows.
	remembered *state.Deployment
	// secretOutputs holds those that were found to be secret when it was recorded.
	secretOutputs map[string]bool
	deployed      memo[struct{}, *deployed]
	resources     memo[string, []providers.Resource]
}

func (p *Planner) setLive(n *node, now *providers.Stack) {
	if n.def == nil && now != nil && n.record.Stack.ID != "" && n.record.Stack.ID != now.ID {
		n.live.Store(nil) // the orphan is gone, and someone else has its name
		return
	}
	n.region.update(n.key.Name, now)
	if now == nil {
		n.live.Store(nil)
		return
	}
	live := &liveStack{Stack: *now}
	if n.record.Stack.SameRevision(*now) {
		live.remembered, live.secretOutputs = n.record.Deployment, map[string]bool{}
		for key, output := range n.record.Stack.Outputs {
			live.secretOutputs[key] = output.Value == hidden
		}
	}
	if d := n.draft.Load(); d != nil && d.evaluated != nil && d.exportsThroughChildren() {
		n.region.forgetNested() // their exports have moved unseen
	}
	if hasHidden(live) {
		p.plainOutputs.Clear() // any may be passing on one of its outputs
	}
	n.live.Store(live)
}

// hollow reports whether the stack has nothing that an update could start from.
func (l *liveStack) hollow() bool {
	return l == nil || l.Status == providers.ReviewInProgress || l.Status == providers.RollbackComplete
}

// resourcesOf lists the resources of the stack, or of one nested in it.
func (l *liveStack) resourcesOf(ctx context.Context, n *node, stackID string) ([]providers.Resource, error) {
	return l.resources.get(stackID, func() ([]providers.Resource, error) { return n.reader.Resources(ctx, stackID) })
}

// physicalID finds the id of a resource at a path such as "Parent.Child".
func (l *liveStack) physicalID(ctx context.Context, n *node, path string) (string, error) {
	id := l.ID
	for logical := range strings.SplitSeq(path, ".") {
		resources, err := l.resourcesOf(ctx, n, id)
		if err != nil {
			return "", err
		}
		id = ""
		for _, resource := range resources {
			if resource.ID == logical {
				id = resource.PhysicalID
			}
		}
		if id == "" {
			return "", fmt.Errorf("the deployed stack has no resource %s", path)
		}
	}
	return id, nil
}

// exporting returns the key of the output that has an export name. The stack may be nil.
func (l *liveStack) exporting(name string) (key string, exists bool) {
	if l != nil {
		for key, output := range l.Outputs {
			if output.Export == name {
				return key, true
			}
		}
	}
	return "", false
}
