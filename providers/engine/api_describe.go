package engine

import (
	"maps"
	"slices"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/engine/internal/wire"
	"github.com/kloi/kloi/providers/template"
)

type stackSummary struct {
	StackID                                     string `xml:"StackId"`
	StackName                                   string
	StackStatus                                 providers.Status
	StackStatusReason                           string `xml:",omitempty"`
	CreationTime, LastUpdatedTime, DeletionTime wire.Time
	ParentID                                    string `xml:"ParentId,omitempty"`
	RootID                                      string `xml:"RootId,omitempty"`
	Drift                                       string `xml:"DriftInformation>StackDriftStatus"`
	LastOperations                              wire.List[operationEntry]
}

func (s *stack) summary() stackSummary {
	return stackSummary{
		s.ID, s.Name, s.Status, s.Reason, wire.Time(s.Created), wire.Time(s.Updated), wire.Time(s.Deleted),
		s.ParentID, s.RootID, notChecked, s.Operations,
	}
}

type shownParameter struct {
	ParameterKey, ParameterValue string
	ResolvedValue                *string
}

type shownTag struct{ Key, Value string }

type shownOutput struct {
	OutputKey, OutputValue  string
	Description, ExportName string `xml:",omitempty"`
}

// shownSettings is common to a stack and a change set.
type shownSettings struct {
	Parameters                     wire.List[shownParameter]
	Capabilities, NotificationARNs wire.List[string]
	Tags                           wire.List[shownTag]
	RollbackConfiguration          struct{}
}

func (s settings) shown() shownSettings {
	shown := shownSettings{Capabilities: s.Capabilities, NotificationARNs: append([]string{}, s.Notifications...), Tags: []shownTag{}}
	for _, p := range s.Parameters {
		if p.Unknown {
			p.Value = knownAfterApply
		}
		p = p.masked()
		shown.Parameters = append(shown.Parameters, shownParameter{p.Key, p.Value, p.Resolved})
	}
	for _, key := range slices.Sorted(maps.Keys(s.Tags)) {
		shown.Tags = append(shown.Tags, shownTag{key, s.Tags[key]})
	}
	return shown
}

type shownStack struct {
	stackSummary
	shownSettings
	Description, RoleARN                         string `xml:",omitempty"`
	ChangeSetID                                  string `xml:"ChangeSetId,omitempty"`
	TimeoutInMinutes                             int    `xml:",omitempty"`
	DisableRollback, EnableTerminationProtection bool
	Outputs                                      wire.List[shownOutput]
}

func (t *txn) show(s *stack) shownStack {
	shown := shownStack{
		s.summary(), s.shown(), template.Mask(s.Description), s.Role, s.ChangeSetID, s.TimeoutMinutes, s.DisableRollback, s.Protected, nil,
	}
	for _, o := range s.Outputs {
		t.noteSecretOutput(s, o)
		shown.Outputs = append(shown.Outputs, shownOutput{o.Key, template.Mask(o.Value), template.Mask(o.Description), o.Export})
	}
	return shown
}

func (t *txn) noteSecretOutput(s *stack, o output) {
	if holdsDigest(o.Value) {
		t.engine.noteStandIn("output " + o.Key + " of " + s.Name + " is built from a secret, so it holds a stand-in")
	}
}

func (t *txn) describeStacks(c *wire.Call) (any, error) {
	var result struct {
		Stacks    wire.List[shownStack]
		NextToken string `xml:",omitempty"`
	}
	if c.Form.Has("StackName") {
		s, err := t.namedStack(c, noStackWithID)
		if err != nil {
			return nil, err
		}
		result.Stacks = []shownStack{t.show(s)}
		return result, nil
	}
	var err error
	result.Stacks, result.NextToken, err = paginate(c, t.forwards(scoped("name", c.Scope, "")), func(name string) (shownStack, bool) {
		if s := t.findStack(c.Scope, name); s != nil {
			return t.show(s), true
		}
		return shownStack{}, false
	})
	return result, err
}

func (t *txn) listStacks(c *wire.Call) (any, error) {
	type listed struct {
		stackSummary
		TemplateDescription string `xml:",omitempty"`
	}
	filter := c.Form.List("StackStatusFilter")
	page, next, err := paginate(c, t.backwards(scoped("history", c.Scope, "")), func(id string) (listed, bool) {
		s := t.stackByID(id)
		if s == nil || len(filter) > 0 && !slices.Contains(filter, string(s.Status)) {
			return listed{}, false
		}
		return listed{s.summary(), template.Mask(s.Description)}, true
	})
	return struct {
		StackSummaries wire.List[listed]
		NextToken      string `xml:",omitempty"`
	}{page, next}, err
}

func (t *txn) listExports(c *wire.Call) (any, error) {
	type listed struct {
		Name, Value string
		StackID     string `xml:"ExportingStackId"`
	}
	page, next, err := paginate(c, t.forwards(scoped("export", c.Scope, "")), func(name string) (listed, bool) {
		found, ok := t.export(c.Scope, name)
		return listed{name, template.Mask(found.Output.Value), found.StackID}, ok
	})
	return struct {
		Exports   wire.List[listed]
		NextToken string `xml:",omitempty"`
	}{page, next}, err
}

func (t *txn) listImports(c *wire.Call) (any, error) {
	name := c.Form.Get("ExportName")
	page, next, err := paginate(c, t.forwards(scoped("import", c.Scope, name, "")), func(stack string) (string, bool) { return stack, true })
	if err == nil && len(page) == 0 {
		err = wire.Invalid("Export '%s' is not imported by any stack.", name)
	}
	return struct {
		Imports   wire.List[string]
		NextToken string `xml:",omitempty"`
	}{page, next}, err
}
