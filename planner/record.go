package planner

import (
	"context"
	"maps"
	"slices"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// recordOf returns all that is known of a stack as it is now, less its secrets.
// It reads nothing that planning has not.
func (p *Planner) recordOf(ctx context.Context, n *node) state.Record {
	record := n.record
	record.Key, record.Stack, record.Deployment = n.key, providers.Stack{}, nil
	if n.def != nil {
		record.ID, record.Credentials = n.id, n.def.Credentials
	}
	if n.policy != nil {
		record.Policy = n.policy
	}
	record.Claim = max(record.Claim, n.claim)
	d := n.draft.Load()
	if d != nil || p.removing {
		record.Needs = p.needsOf(n, record.Needs)
	}
	live := n.live.Load()
	if live == nil {
		return record
	}
	record.Stack = providers.Stack{
		ID: live.ID, Name: live.Name, Status: live.Status, Created: live.Created, Updated: live.Updated, Protected: live.Protected,
	}
	if !live.Status.Healthy() || live.remembered == nil && (d == nil || d.live != live) {
		return record
	}
	if deployed, err := p.deployedOf(ctx, n, live); err == nil && deployed.broken == nil {
		record.Stack, record.Deployment = p.scrub(ctx, n, live, deployed), deployed.snapshot()
		if d != nil { // the config may have made some of them secret since
			record.Deployment.Parameters = maps.Clone(record.Deployment.Parameters)
			maps.DeleteFunc(record.Deployment.Parameters, func(name, _ string) bool { return d.given[name].Secret() })
		}
	}
	return record
}

// needsOf adds the stack's edges in this plan to those that it already had.
func (p *Planner) needsOf(n *node, had []state.Key) []state.Key {
	needs := slices.Clone(had)
	for _, need := range p.edges.Edges(n.id) {
		other := p.nodes[need.To]
		if !other.external() && other.region != nil && !p.guessed[need] && !slices.Contains(needs, other.key) {
			needs = append(needs, other.key)
		}
	}
	return needs
}

// scrub returns a stack with its secret values hidden, whatever the service showed.
func (p *Planner) scrub(ctx context.Context, n *node, live *liveStack, deployed *deployed) providers.Stack {
	clean, desired := live.Stack, n.draft.Load()
	clean.Reason = ""
	clean.Parameters, clean.Resolved, clean.Outputs = maps.Clone(live.Parameters), maps.Clone(live.Resolved), maps.Clone(live.Outputs)
	for name := range live.Parameters {
		if deployed.given[name].Secret() || desired != nil && desired.given[name].Secret() {
			clean.Parameters[name] = hidden
		}
		if clean.Parameters[name] == hidden || desired != nil && desired.values[name].Secret() {
			delete(clean.Resolved, name)
		}
	}
	for key, output := range live.Outputs {
		if p.secretOutput(ctx, n, live, key) || desired != nil && desired.secretOutput(key, output.Value) {
			output.Value = hidden
		}
		output.Export = deployed.exportName(live, key)
		clean.Outputs[key] = output
	}
	return clean
}

func (d *draft) secretOutput(key, deployed string) bool {
	if d.evaluated == nil {
		return d.p.Secrets.Redact(deployed) != deployed // it has a mistake, so there is no better sign
	}
	output, _ := d.evaluated.Output(key)
	return holdsSecret(d.evaluated, output.Value)
}

// deployment returns what the stack will have been deployed from, if its
// request succeeds.
func (d *draft) deployment() (*state.Deployment, error) {
	from := &state.Deployment{Template: d.template.Text}
	if len(d.children) > 0 {
		from.Nested = d.children
	}
	if len(d.lookups) > 0 {
		from.Lookups = d.lookups
	}
	secret := false
	for name, value := range d.given {
		secret = secret || value.Secret()
		if text, known := value.Text(); known && !value.Secret() {
			if from.Parameters == nil {
				from.Parameters = map[string]string{}
			}
			from.Parameters[name] = text
		}
	}
	if secret && len(d.evaluated.Conditions) > 0 {
		from.Conditions = d.evaluated.Conditions
	}
	secrets := d.digestible(true)
	if d.deployed != nil && d.digestHolds(d.deployed.from.Secrets, secrets) {
		from.Secrets = d.deployed.from.Secrets
		return from, nil
	}
	var err error
	from.Secrets, err = state.NewDigest(secrets)
	return from, err
}

// digestHolds reports whether the deployed digest still covers just the secrets
// that the stack will have: all kept, or all sent again as they were.
func (d *draft) digestHolds(digest *state.Digest, sent map[string]string) bool {
	if digest != nil && len(sent) == 0 {
		return !slices.ContainsFunc(digest.Keys, func(key string) bool { return !slices.Contains(d.kept, key) })
	}
	same, _ := d.p.checkSecrets(digest, sent)
	return same && len(sent) == len(digest.Keys)
}

// declined returns the deployment after AWS found nothing to do. The template
// is still the old one, but the secrets are now known to be equal.
func (d *draft) declined() (*state.Deployment, error) {
	sent, err := d.deployment()
	if err != nil {
		return nil, err
	}
	from := d.deployed.snapshot()
	lookups := map[string]string{}
	for key, value := range sent.Lookups {
		// AWS may overlook a new value behind a dynamic reference until the resource
		// next changes, so its silence proves nothing of those.
		switch was, remembered := from.Lookups[key]; {
		case !isSSMLookup(key):
			lookups[key] = value
		case remembered:
			lookups[key] = was
		default:
			lookups[unproven+key] = value
		}
	}
	from.Secrets, from.Lookups, from.Declined = sent.Secrets, lookups, d.fingerprint()
	return from, nil
}
