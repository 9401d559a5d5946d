package engine

import (
	"cmp"
	"path"
	"slices"

	"github.com/kloi/kloi/providers/engine/internal/wire"
	"github.com/kloi/kloi/providers/template"
)

const maxPolicyBytes = 16_384

// policyOf returns the stack policy that a call gives under a name such as "StackPolicy".
func (t *txn) policyOf(c *wire.Call, kind string) (string, error) {
	text, given, err := t.document(c, kind)
	if err != nil || !given {
		return "", err
	}
	if len(text) > maxPolicyBytes {
		return "", violation(text, "stackPolicyBody", "have length less than or equal to 16384")
	}
	if len(statements(text)) == 0 {
		return "", wire.Invalid("Error validating stack policy: Invalid stack policy")
	}
	return text, nil
}

func statements(policy string) []template.Value {
	document, err := template.ValueFromJSON([]byte(policy))
	if err != nil || document.Get("Statement").Absent() {
		return nil
	}
	if list, isList := document.Get("Statement").Items(); isList {
		return list
	}
	return []template.Value{document.Get("Statement")}
}

// permit asks the stack policy whether an update may Modify, Replace or Delete a resource.
func (w *workflow) permit(r *resource, action string) error {
	policy := cmp.Or(w.Work.Override, w.Policy)
	allowed := policy == ""
	for i, statement := range statements(policy) {
		if !covers(statement, "Action", "Update:"+action) || !covers(statement, "Resource", "LogicalResourceId/"+r.ID) {
			continue
		}
		condition := statement.Get("Condition")
		if !covers(condition.Get("StringEquals"), "ResourceType", r.Type) || !covers(condition.Get("StringLike"), "ResourceType", r.Type) {
			continue
		}
		if (value{statement}).text("Effect") == "Deny" {
			return wire.Invalid("Action denied by stack policy: Statement [#%d] does not allow [Update:%s] for resource [LogicalResourceId/%s]", i+1, action, r.ID)
		}
		allowed = true
	}
	if !allowed {
		return wire.Invalid("Action not allowed by stack policy")
	}
	return nil
}

// covers applies a statement's field and its Not twin. With neither, it covers everything.
func covers(statement template.Value, field, subject string) bool {
	matches := func(glob string) bool {
		matched, _ := path.Match(glob, subject)
		return matched || glob == "*"
	}
	if globs := statement.Get(field); !globs.Absent() {
		return slices.ContainsFunc(texts(globs), matches)
	}
	return !slices.ContainsFunc(texts(statement.Get("Not"+field)), matches)
}

func (t *txn) setStackPolicy(c *wire.Call) (any, error) {
	w, err := t.liveStack(c)
	if err != nil {
		return nil, err
	}
	policy, err := t.policyOf(c, "StackPolicy")
	if err == nil && policy == "" {
		err = wire.Invalid("Either StackPolicyBody or StackPolicyURL must be specified.")
	}
	w.Policy = policy
	return nil, err
}

func (t *txn) getStackPolicy(c *wire.Call) (any, error) {
	s, err := t.namedStack(c, noSuchStack)
	if err != nil {
		return nil, err
	}
	return struct {
		StackPolicyBody string `xml:",omitempty"`
	}{t.open(s).Policy}, nil
}
