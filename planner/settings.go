package planner

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

const (
	protectionKey = "termination_protection"
	policyKey     = "stack_policy"

	// AWS cannot take a policy off a stack; this one has the same effect.
	allowAllPolicy = `{"Statement":[{"Effect":"Allow","Action":"Update:*","Principal":"*","Resource":"*"}]}`
)

// settings is what a stack is given besides its template and parameters.
type settings struct {
	// request holds those that are known.
	request       providers.Request
	tags          map[string]template.Value
	notifications []template.Value
	role          template.Value
	// updatesSettings says that one differs which only an update can set.
	updatesSettings bool
}

func (d *draft) resolveSettings(ctx context.Context) error {
	def := d.n.def
	d.request = providers.Request{
		Name: def.Name, Capabilities: def.Capabilities,
		DisableRollback: def.DisableRollback, TimeoutMinutes: def.TimeoutMinutes,
		Protected: def.TerminationProtection != nil && *def.TerminationProtection,
	}
	if def.Policy != nil {
		d.request.Policy = *def.Policy
	}
	var errs []error
	if def.Tags != nil {
		d.tags, d.request.Tags = map[string]template.Value{}, map[string]string{}
	}
	for _, key := range sortedKeys(def.Tags) {
		value, err := d.plainText(ctx, "tag "+key, def.Tags[key])
		d.tags[key], errs = value, append(errs, err)
		d.request.Tags[key], _ = value.Text()
	}
	if def.Notifications != nil {
		d.request.Notifications = []string{}
	}
	for _, text := range def.Notifications {
		value, err := d.plainText(ctx, "notifications", text)
		d.notifications, errs = append(d.notifications, value), append(errs, err)
		if arn, known := value.Text(); known {
			d.request.Notifications = append(d.request.Notifications, arn)
		}
	}
	if def.ServiceRole != nil {
		var err error
		d.role, err = d.plainText(ctx, "service_role", *def.ServiceRole)
		d.request.ServiceRole, _ = d.role.Text()
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// compareSettings diffs each setting that the config gives.
func (d *draft) compareSettings(ctx context.Context) error {
	def, live := d.n.def, providers.Stack{}
	if d.deployed != nil {
		live = d.live.Stack
	}
	if def.Tags != nil {
		d.compareTags(live.Tags)
	}
	if def.Notifications != nil {
		d.setting("notifications", arnSet(live.Notifications, nil), arnSet(d.request.Notifications, d.notifications))
	}
	if text, known := d.role.Text(); known && text == "" && live.ServiceRole != "" {
		d.block("AWS cannot take the service role %s off a stack; name another role, or omit service_role", live.ServiceRole)
	} else if def.ServiceRole != nil && (!known || text != "") {
		d.setting("service_role", optional(live.ServiceRole), d.role)
	}
	granted := func(names []string) template.Value { return optional(list(slices.Sorted(slices.Values(names)))) }
	if before, after := granted(live.Capabilities), granted(def.Capabilities); (d.diff.Changed() || d.updatesSettings) && !before.Equal(after) {
		// AWS keeps no grant from one update to the next, so alone it is no change.
		d.plan.Settings = append(d.plan.Settings, newChange("capabilities", before, after))
	}
	return errors.Join(d.compareProtection(ctx), d.comparePolicy(ctx))
}

func (d *draft) compareTags(live map[string]string) {
	before := map[string]template.Value{}
	for key, text := range live {
		if !strings.HasPrefix(key, "aws:") {
			before[key] = template.String(text)
		}
	}
	for _, key := range sortedKeys(before, d.tags) {
		if text, known := d.tags[key].Text(); known && text != live[key] && template.Mask(text) == live[key] {
			d.doubt(`AWS reads non-ASCII text back as "?", so an edit to tag %s cannot be seen`, key)
			continue
		}
		d.setting("tags."+key, before[key], d.tags[key])
	}
}

// arnSet joins ARNs in a fixed order, unless one of all is not known yet.
func arnSet(known []string, all []template.Value) template.Value {
	if at := slices.IndexFunc(all, func(v template.Value) bool { return !v.Known() }); at >= 0 {
		return all[at]
	}
	return optional(strings.Join(slices.Sorted(slices.Values(known)), ","))
}

// setting records a change that takes an update.
func (d *draft) setting(key string, before, after template.Value) {
	if !before.Equal(after) {
		d.plan.Settings, d.updatesSettings = append(d.plan.Settings, newChange(key, before, after)), true
	}
}

func (d *draft) compareProtection(ctx context.Context) error {
	want := d.n.def.TerminationProtection
	if want == nil {
		return nil
	}
	var has bool
	if d.deployed != nil {
		var err error
		if has, err = d.n.protected(ctx, d.live); err != nil {
			return err
		}
	}
	if has != *want {
		d.plan.Work.Protect = want
		d.plan.Settings = append(d.plan.Settings,
			newChange(protectionKey, template.String(strconv.FormatBool(has)), template.String(strconv.FormatBool(*want))))
	}
	return nil
}

// protected reads a stack's termination protection, which a listing may omit.
func (n *node) protected(ctx context.Context, live *liveStack) (bool, error) {
	if live.Protected != nil {
		return *live.Protected, nil
	}
	byName, err := n.reader.Stack(ctx, live.ID)
	return byName.Protected != nil && *byName.Protected, err
}

func (d *draft) comparePolicy(ctx context.Context) error {
	if d.n.def.Policy == nil {
		return nil
	}
	var has string
	if d.deployed != nil {
		var err error
		has, err = d.reads.policy(ctx, d.n, d.live.ID)
		if err != nil && !errors.Is(err, errOffline) {
			return err
		}
		d.n.policy = &has
	}
	want := *d.n.def.Policy
	if want == "" && has != "" {
		want = allowAllPolicy
	}
	if !sameJSON(has, want) {
		d.plan.Work.Policy = &want
		d.plan.Settings = append(d.plan.Settings, newChange(policyKey, optional(has), optional(*d.n.def.Policy)))
	}
	return nil
}

func sameJSON(a, b string) bool {
	var first, second any
	return a == b || json.Unmarshal([]byte(a), &first) == nil && json.Unmarshal([]byte(b), &second) == nil && reflect.DeepEqual(first, second)
}
