package planner

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// Ending is what the executor saw become of a stack.
type Ending uint8

// The endings.
const (
	// Unrelated is the end of someone else's operation.
	Unrelated Ending = iota
	// Untouched means that the stack is as the config wants it already.
	Untouched
	// Declined means that AWS found nothing to do in the request.
	Declined
	// Succeeded and Failed are the ends of the intended operation.
	Succeeded
	Failed
)

// Sighting is an ending, and the stack after it.
type Sighting struct {
	Ending Ending
	// Stack is nil if it no longer exists.
	Stack *providers.Stack
	// Resumed says that an earlier run began the operation, so that others may
	// have followed it. Began, if known, is when by the service's clock.
	Resumed bool
	Began   time.Time
}

// Entry is what the state file should now hold for a stack.
type Entry struct {
	state.Record
	// Drop says that it should hold nothing, and Same that it needs no write.
	Drop, Same bool
}

// Intend returns the record to commit before a call is made.
func (p *Planner) Intend(ctx context.Context, id string, kind providers.Kind, token string) (Entry, error) {
	n := p.nodes[id]
	record := p.recordOf(ctx, n)
	record.Intent = &state.Intent{Kind: kind, Token: token, Since: time.Now().UTC()}
	if record.LastOutputs = nil; p.removing && n.hasHook(stack.AfterDelete) {
		record.LastOutputs = p.Outputs(ctx, id)
	}
	if kind == providers.Create || kind == providers.Update {
		var err error
		if record.Intent.Deployment, err = n.draft.Load().deployment(); err != nil {
			return Entry{}, err
		}
	}
	return n.keep(record), nil
}

// Observe takes in what became of a stack, and returns the record to commit.
func (p *Planner) Observe(ctx context.Context, id string, seen Sighting) (Entry, error) {
	n := p.nodes[id]
	old, intent := n.record, n.record.Intent
	if seen.Ending == Succeeded && intent != nil && intent.Kind == providers.Create && n.def != nil {
		n.policy = n.def.Policy
	}
	var deployment *state.Deployment
	var err error
	switch {
	case seen.Ending == Declined:
		deployment, err = n.draft.Load().declined()
	case intent == nil || seen.Stack == nil || seen.Ending == Unrelated || !p.stillLatest(ctx, n, seen):
	case seen.Ending == Succeeded:
		deployment = intent.Deployment
	case seen.Stack.Status == providers.UpdateRollbackComplete:
		deployment = old.Deployment
	}
	n.record.Intent = nil
	if deployment != nil {
		n.record.Stack, n.record.Deployment = *seen.Stack, deployment
		p.setLive(n, seen.Stack)
		if seen.Ending == Declined {
			n.draft.Load().matchesLive = n.live.Load()
		}
	} else {
		p.moveTo(n, seen.Stack)
	}

	record := n.record
	if seen.Ending != Unrelated {
		record = p.recordOf(ctx, n)
		if n.draft.Load() != nil && !seen.Resumed && seen.Ending != Failed {
			record.Needs = p.needsOf(n, nil) // the earlier edges are gone for certain
		}
		n.worked.Store(n.worked.Load() || !seen.Resumed && seen.Ending != Untouched)
	}
	record.OwesHook = record.OwesHook || seen.Ending == Succeeded && n.hasHook(stack.AfterApply)
	if seen.Stack != nil {
		record.LastOutputs = nil
	} else if was := old.Stack; was.ID != "" {
		record.Stack = providers.Stack{ID: was.ID, Name: was.Name, Status: providers.DeleteComplete, Created: was.Created, Updated: was.Updated}
		record.Deployment, record.Policy, record.Needs, record.OwesHook = nil, nil, nil, false
	}
	n.record = old
	return n.keep(record), err
}

func (n *node) hasHook(moment stack.Moment) bool { return n.def != nil && len(n.def.Hooks[moment]) > 0 }

// Ended returns those of the Unsettled stacks that take no waiting: an operation
// has been and gone, as one does after --no-wait.
func (p *Planner) Ended() []*Stack {
	return filter(p.Unsettled(), func(s *Stack) bool {
		live := s.Work.Live
		return live != nil && !live.Status.Busy() && !live.SameRevision(p.nodes[s.ID].record.Stack)
	})
}

// Withdraw takes back an intent whose call had no effect.
func (p *Planner) Withdraw(id string) Entry {
	record := p.nodes[id].record
	record.Intent = nil
	return p.nodes[id].keep(record)
}

// Adjusted records that protection or policy, where not nil, have been set.
func (p *Planner) Adjusted(ctx context.Context, id string, protected *bool, policy *string) Entry {
	n := p.nodes[id]
	n.policy = cmp.Or(policy, n.policy)
	record := p.recordOf(ctx, n)
	record.Stack.Protected = cmp.Or(protected, record.Stack.Protected)
	return n.keep(record)
}

// Owe records that a stack's after_apply hook is due, whatever happens next.
func (p *Planner) Owe(ctx context.Context, id string) Entry {
	record := p.recordOf(ctx, p.nodes[id])
	record.OwesHook = true
	return p.nodes[id].keep(record)
}

// Paid records that the hook which follows a stack's operation has succeeded.
func (p *Planner) Paid(id string) Entry {
	record := p.nodes[id].record
	record.OwesHook, record.LastOutputs = false, nil
	return p.nodes[id].keep(record)
}

func (n *node) keep(record state.Record) Entry {
	// A deleted stack that the config names needs no record to be named again.
	if record.Intent == nil && (record.Stack.ID == "" || record.Gone() && n.def != nil && record.LastOutputs == nil) {
		record = state.Record{}
	}
	entry := Entry{Record: record, Same: sameRecord(n.record, record), Drop: record.Key == state.Key{}}
	entry.Key = n.key
	n.record = record
	return entry
}

// sameRecord ignores the differences that a trip through the state file makes.
func sameRecord(a, b state.Record) bool {
	if !a.Stack.SameRevision(b.Stack) || !reflect.DeepEqual(a.Stack.Protected, b.Stack.Protected) {
		return false
	}
	a.Stack, b.Stack = providers.Stack{}, providers.Stack{}
	return reflect.DeepEqual(a, b)
}

// stillLatest reports whether no other operation has followed the intended one.
func (p *Planner) stillLatest(ctx context.Context, n *node, seen Sighting) bool {
	const skew = 2 * time.Second // between an operation's first event and the stack's own stamp
	if !seen.Resumed {
		return true
	}
	if seen.Began.IsZero() || seen.Stack.Updated.After(seen.Began.Add(skew)) {
		return false
	}
	expected := n.record.Intent.Deployment
	if seen.Ending == Failed {
		expected = n.record.Deployment
	}
	if expected == nil {
		return false
	}
	for name, sent := range expected.Parameters {
		if !readsBackAs(sent, seen.Stack.Parameters[name]) {
			return false
		}
	}
	text, err := n.reader.Template(ctx, seen.Stack.ID)
	return err == nil && readsBackAs(lineEndsAside(expected.Template), lineEndsAside(text))
}

// Outputs returns a stack's outputs as they are now, by key, for its hooks and
// its result. Secret ones are nil, and damaged ones are left out.
func (p *Planner) Outputs(ctx context.Context, id string) map[string]*string {
	n := p.nodes[id]
	outputs := map[string]*string{}
	if live := n.live.Load(); live != nil {
		for key := range live.Outputs {
			value, err := p.liveOutput(ctx, n, live, key)
			if text, _ := value.Text(); value.Secret() {
				outputs[key] = nil
			} else if err == nil {
				outputs[key] = &text
			}
		}
	}
	return outputs
}
