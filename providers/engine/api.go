package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"iter"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/engine/internal/store"
	"github.com/kloi/kloi/providers/engine/internal/wire"
)

const (
	pageSize         = 100
	maxTags          = 50
	maxNotifications = 5

	// AWS's three ways of saying that there is no such stack.
	noSuchStack       = "Stack [%s] does not exist"
	noStackWithID     = "Stack with id %s does not exist"
	noSuchStackQuoted = "Stack '%s' does not exist"
)

// handler answers one action with a value that encoding/xml can write.
type handler func(*txn, *wire.Call) (any, error)

// findAction gives nil for an action that the engine does not have.
func findAction(name string) (handle handler, writes bool) {
	switch name {
	case "CreateStack":
		return (*txn).createStack, true
	case "UpdateStack":
		return (*txn).updateStack, true
	case "DeleteStack":
		return (*txn).deleteStack, true
	case "CancelUpdateStack":
		return (*txn).cancelUpdateStack, true
	case "ContinueUpdateRollback":
		return (*txn).continueUpdateRollback, true
	case "RollbackStack":
		return (*txn).rollbackStack, true
	case "UpdateTerminationProtection":
		return (*txn).updateTerminationProtection, true
	case "SetStackPolicy":
		return (*txn).setStackPolicy, true
	case "SignalResource":
		return (*txn).signalResource, true
	case "CreateChangeSet":
		return (*txn).createChangeSet, true
	case "ExecuteChangeSet":
		return (*txn).executeChangeSet, true
	case "DeleteChangeSet":
		return (*txn).deleteChangeSet, true
	case "DetectStackDrift":
		return (*txn).detectStackDrift, true
	}
	return findReader(name), false
}

func findReader(name string) handler {
	switch name {
	case "DescribeStacks":
		return (*txn).describeStacks
	case "ListStacks":
		return (*txn).listStacks
	case "DescribeStackEvents":
		return (*txn).describeStackEvents
	case "DescribeEvents":
		return (*txn).describeEvents
	case "DescribeStackResource":
		return (*txn).describeStackResource
	case "DescribeStackResources":
		return (*txn).describeStackResources
	case "ListStackResources":
		return (*txn).listStackResources
	case "ListExports":
		return (*txn).listExports
	case "ListImports":
		return (*txn).listImports
	case "GetTemplate":
		return (*txn).getTemplate
	case "GetTemplateSummary", "ValidateTemplate":
		return (*txn).summarizeTemplate
	case "GetStackPolicy":
		return (*txn).getStackPolicy
	case "DescribeChangeSet":
		return (*txn).describeChangeSet
	case "ListChangeSets":
		return (*txn).listChangeSets
	case "DescribeStackDriftDetectionStatus":
		return (*txn).describeDriftDetection
	case "DescribeStackResourceDrifts":
		return (*txn).describeResourceDrifts
	}
	return nil
}

// checkName applies the pattern of stack and change set names.
func checkName(name, field string) error {
	if len(name) > maxNameLength {
		return violation(name, field, "have length less than or equal to 128")
	}
	if !wire.IsName(name) || name[0] <= '9' {
		return violation(name, field, "satisfy regular expression pattern: [a-zA-Z][-a-zA-Z0-9]*|arn:[-a-zA-Z0-9:/._+]*")
	}
	return nil
}

// lookUpStack finds the stack that a call names, or nil.
func (t *txn) lookUpStack(c *wire.Call) (*stack, error) {
	name := c.Form.Get("StackName")
	if !isARN(name) {
		if err := checkName(name, "stackName"); err != nil {
			return nil, err
		}
	}
	return t.findStack(c.Scope, name), nil
}

func (t *txn) namedStack(c *wire.Call, absent string) (*stack, error) {
	s, err := t.lookUpStack(c)
	if s == nil && err == nil {
		err = wire.Invalid(absent, c.Form.Get("StackName"))
	}
	return s, err
}

// liveStack opens the named stack, unless it is deleted.
func (t *txn) liveStack(c *wire.Call) (*workflow, error) {
	s, err := t.namedStack(c, noSuchStack)
	if err != nil {
		return nil, err
	} else if s.Status == providers.DeleteComplete {
		return nil, wire.Invalid(noSuchStack, c.Form.Get("StackName"))
	}
	return t.workflow(s), nil
}

// submissionOf reads what a create, an update and a change set have in common.
func (w *workflow) submissionOf(c *wire.Call) (sub submission, err error) {
	form := c.Form
	sub.Capabilities, sub.Notifications, sub.Role = form.List("Capabilities"), form.List("NotificationARNs"), form.Get("RoleARN")
	for _, capability := range sub.Capabilities {
		if !slices.Contains([]string{"CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"}, capability) {
			return sub, violation("["+capability+"]", "capabilities", "satisfy enum value set: [CAPABILITY_AUTO_EXPAND, CAPABILITY_NAMED_IAM, CAPABILITY_IAM]")
		}
	}
	if len(sub.Notifications) > maxNotifications {
		return sub, violation("["+strings.Join(sub.Notifications, ", ")+"]", "notificationARNs", "have length less than or equal to 5")
	}
	if sub.Role != "" && (!isARN(sub.Role) || !strings.Contains(sub.Role, ":role/")) {
		return sub, wire.Invalid("Role %s is invalid or cannot be assumed", sub.Role)
	}
	if sub.Tags, err = tagsOf(form); err != nil {
		return sub, err
	}
	for _, p := range form.Structs("Parameters", "ParameterKey", "ParameterValue", "UsePreviousValue") {
		switch key := p.Get("ParameterKey"); {
		case p.Bool("UsePreviousValue") && p.Get("ParameterValue") != "":
			return sub, wire.Invalid("Invalid input for parameter key %s. Cannot specify usePreviousValue as true and non empty value for a parameter", key)
		case p.Bool("UsePreviousValue"):
			sub.Previous = append(sub.Previous, key)
		case !p.Has("ParameterValue"):
			return sub, wire.Invalid("Invalid input for parameter key %s. Need to specify either usePreviousValue as true or a value for the parameter", key)
		default:
			sub.Parameters = append(sub.Parameters, parameter{Key: key, Value: p.Get("ParameterValue")})
		}
	}
	var given bool
	sub.Text, given, err = w.templateOf(c)
	switch previous := form.Bool("UsePreviousTemplate"); {
	case given && previous:
		err = wire.Invalid("You cannot specify both usePreviousTemplate and Template Body/Template URL.")
	case previous && w.Source.Text != "":
		sub.Text = w.Source.Text
	case !given:
		err = wire.Invalid("Either Template URL or Template Body must be specified.")
	}
	return sub, err
}

func tagsOf(form wire.Form) (map[string]string, error) {
	list := form.Structs("Tags", "Key", "Value")
	if list == nil {
		return nil, nil
	} else if len(list) > maxTags {
		return nil, violation("[...]", "tags", "have length less than or equal to 50")
	}
	tags := map[string]string{}
	for _, tag := range list {
		key, text := tag.Get("Key"), tag.Get("Value")
		switch {
		case key == "" || len([]rune(key)) > 128:
			return nil, violation(key, "tags.member.key", "have length between 1 and 128")
		case text == "" || len([]rune(text)) > 256:
			return nil, violation(text, "tags.member.value", "have length between 1 and 256")
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			return nil, wire.Invalid("Tag key %s is invalid: the prefix aws: is reserved", key)
		}
		tags[key] = text
	}
	return tags, nil
}

// started is the answer to a call that starts an operation.
type started struct {
	StackID     string `xml:"StackId"`
	OperationID string `xml:"OperationId,omitempty"`
}

// once runs begin unless the stack has seen the call's token. The same call is
// then answered as it was the first time, and another is refused.
func (w *workflow) once(c *wire.Call, begin func(token string) error) (any, error) {
	token := c.Form.Get("ClientRequestToken")
	if c.Form.Has("ClientRequestToken") && !wire.IsName(token) {
		return nil, violation(token, "clientRequestToken", "satisfy regular expression pattern: [a-zA-Z0-9][-a-zA-Z0-9]*")
	}
	var seen struct {
		Call   string
		Answer started
	}
	key := store.Key("token", lastPart(w.ID), token)
	if token != "" && w.Get(key, &seen) {
		if seen.Call != fingerprint(c) {
			return nil, conflict("TokenAlreadyExistsException", "ClientRequestToken %s already exists for another request", token)
		}
		return seen.Answer, nil
	}
	if err := begin(token); err != nil {
		return nil, err
	}
	seen.Answer = started{w.ID, w.Work.OperationID}
	if token != "" {
		seen.Call = fingerprint(c)
		w.Put(key, seen)
	}
	return seen.Answer, nil
}

// fingerprint leaves out parameter values, which may be secret, and the way the stack is named.
func fingerprint(c *wire.Call) string {
	hash := sha256.New()
	for _, name := range c.Form.Names() {
		if name != "StackName" && !strings.HasPrefix(name, "Parameters.") && !strings.HasPrefix(name, "Tags.") {
			hash.Write([]byte(store.Key(name, c.Form.Get(name), "")))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// paginate reads the page that a call's NextToken asks for. keys starts at a
// key, and item gives false for one that is to be left out.
func paginate[T any](c *wire.Call, keys func(from string) iter.Seq[string], item func(key string) (T, bool)) (page wire.List[T], next string, err error) {
	from, err := base64.RawURLEncoding.DecodeString(c.Form.Get("NextToken"))
	if err != nil {
		return nil, "", wire.Invalid("Invalid NextToken")
	}
	page = wire.List[T]{}
	for key := range keys(string(from)) {
		found, wanted := item(key)
		if wanted && len(page) == pageSize {
			return page, base64.RawURLEncoding.EncodeToString([]byte(key)), nil
		} else if wanted {
			page = append(page, found)
		}
	}
	return page, "", nil
}

func (t *txn) forwards(prefix string) func(string) iter.Seq[string] {
	return func(from string) iter.Seq[string] { return t.Keys(prefix, from) }
}

func (t *txn) backwards(prefix string) func(string) iter.Seq[string] {
	return func(from string) iter.Seq[string] { return t.KeysBack(prefix, from) }
}

// among pages through sorted keys that are in memory.
func among(keys []string) func(string) iter.Seq[string] {
	return func(from string) iter.Seq[string] {
		at, _ := slices.BinarySearch(keys, from)
		return slices.Values(keys[at:])
	}
}
