package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
	"github.com/kloi/kloi/state"
)

// A lookup is a value that AWS fetches while it deploys, and does not read back.
// These are their keys in a deployment's record.
func ssmLookup(name string) string    { return "ssm:" + name }
func isSSMLookup(key string) bool     { return strings.HasPrefix(key, ssmLookup("")) }
func bucketLookup(name string) string { return "bucket:" + name }
func externalLookup(of state.Key, output string) string {
	return fmt.Sprintf("external:%s/%s/%s", of.Region, of.Name, output)
}
func defaultLookup(parameter string) string { return "default:" + parameter }
func outputLookup(s template.Symbol) string {
	return fmt.Sprintf("output:%s:%s/%s/%s", accountOfRole(s.Role), s.Region, s.Name, s.Attribute)
}

const (
	// addressLookup is the key for a hash of the address of a template in S3.
	addressLookup = "the template's address"
	// unproven goes before the key of a value that was read, but may not be the deployed one.
	unproven = "unproven:"
)

// behindSSMKey returns the value that an SSM-typed parameter will have.
func (d *draft) behindSSMKey(ctx context.Context, parameter template.Parameter, key template.Value) template.Value {
	name, known := key.Text()
	if !known {
		if _, unknown := key.Cause(); !unknown {
			d.cannotRead("the SSM value behind parameter %s cannot be read, as AWS hides its key; give the key in parameters", parameter.Name)
			return pending("parameter " + parameter.Name)
		}
		return key
	}
	return d.ssmValue(ctx, name, parameter.NoEcho)
}

// ssmValue returns what an SSM parameter will hold when the stack is applied.
func (d *draft) ssmValue(ctx context.Context, name string, secret bool) template.Value {
	d.ssmReads = append(d.ssmReads, name)
	wanted := supply{ssmSupply, d.n.place(), name}
	if offer := d.upcomingOffer(wanted); offer != nil {
		if text, known := offer.value.Text(); known {
			return d.mark(text, secret || offer.value.Secret())
		}
		return offer.value
	}
	text, err := d.reads.ssmValue(ctx, d.n, name)
	switch {
	case err == nil:
		return d.mark(text, secret || d.n.sources[wanted].writesSecret(wanted))
	case errors.Is(err, providers.ErrNotFound):
		d.missingSSM = append(d.missingSSM, name)
	default:
		d.cannotRead("SSM parameter %s cannot be read: %v", name, err)
	}
	return pending("SSM parameter " + name)
}

// upcomingOffer returns what another stack of this run is about to change a
// supply to, or nil if nothing will.
func (d *draft) upcomingOffer(wanted supply) *offer {
	producer := d.n.sources[wanted]
	offer := producer.news(wanted)
	if d.holdsStill(wanted, offer) {
		return nil
	}
	if offer != nil && !d.p.edges.Has(d.n.id, producer.id) {
		d.warnLate(producer, wanted.name)
		return nil
	}
	return offer
}

func (d *draft) warnLate(producer *node, what string) {
	d.warn("%s changes %s after this stack is applied, since each needs the other; apply again afterwards", producer.id, what)
}

// holdsStill reports whether an export that only may change is one that the stack
// imports already. AWS lets no such export move, so if the run goes on, it has not.
func (d *draft) holdsStill(wanted supply, made *offer) bool {
	return made != nil && !made.certain && wanted.kind == exportSupply && d.deployed.uses(wanted)
}

// news returns what this run changes one of a stack's supplies to, or nil. The
// stack may be nil.
func (n *node) news(of supply) *offer {
	if n == nil || n.upcoming() == nil {
		return nil
	}
	if offer := n.upcoming().offers[of]; offer != nil && !offer.same {
		return offer
	}
	return nil
}

// writesSecret reports whether a stack, which may be nil, builds a supply from a secret.
func (n *node) writesSecret(of supply) bool {
	if n == nil || n.draft.Load() == nil {
		return false
	}
	offer := n.draft.Load().offers[of]
	return offer != nil && offer.secret
}

// sides holds what some symbols stand for, as deployed and as desired.
type sides struct {
	before, after map[template.Symbol]template.Value
}

// desiredLookups finds the SSM values and stack outputs that the template uses.
func (d *draft) desiredLookups(ctx context.Context) map[template.Symbol]template.Value {
	found, secrets := maps.Clone(d.own), d.childSecrets()
	for _, symbol := range d.evaluated.Symbols() {
		key := lookupOf(symbol)
		switch {
		case key == "" || !found[symbol].Absent():
			continue
		case symbol.Kind == template.SSMSymbol:
			found[symbol] = d.ssmValue(ctx, symbol.Name, secrets[symbol])
		default:
			found[symbol] = d.stackOutput(ctx, symbol)
		}
		if text, known := found[symbol].Text(); known && found[symbol].Secret() {
			d.secretLookups[key] = text
		} else if known {
			d.lookups[key] = text
		}
	}
	return found
}

// deployedLookups recalls what AWS read for the deployed template.
func (d *draft) deployedLookups(before *template.Evaluated, desired map[template.Symbol]template.Value) map[template.Symbol]template.Value {
	found := ownSupplies(before)
	if before == nil {
		return found
	}
	digest := d.deployed.from.Secrets
	for _, symbol := range before.Symbols() {
		key, now := lookupOf(symbol), desired[symbol]
		text, remembered := d.deployed.from.Lookups[key]
		switch {
		case key == "" || !found[symbol].Absent():
		case remembered && now.Secret():
			found[symbol] = template.String(text).AsSecret()
		case remembered:
			found[symbol] = template.String(text)
		case now.Absent() || !now.Known():
		default:
			found[symbol] = unreadable(key)
			if same, checked := d.p.checkSecrets(digest, d.digestible(false)); !checked || !slices.Contains(digest.Keys, key) {
				d.doubt("AWS does not say what %s was when the stack was last deployed", template.Symbolic(symbol))
			} else if same {
				found[symbol] = now
			}
		}
	}
	return found
}

// lookupOf returns a symbol's key, or "" if it is no lookup or cannot change.
func lookupOf(symbol template.Symbol) string {
	switch {
	case symbol.Kind == template.StackOutputSymbol:
		return outputLookup(symbol)
	case symbol.Kind == template.SSMSymbol && !pinned(symbol.Name):
		return ssmLookup(symbol.Name)
	}
	return ""
}

// pinned reports whether an SSM name ends in a version.
func pinned(name string) bool {
	return strings.HasSuffix(strings.TrimRight(name, "0123456789"), ":") && !strings.HasSuffix(name, ":")
}

// stackOutput returns what an Fn::GetStackOutput will give.
func (d *draft) stackOutput(ctx context.Context, symbol template.Symbol) template.Value {
	unknown := pending(symbol.Name + "." + symbol.Attribute)
	at := d.n.placeOf(symbol.Role, symbol.Region)
	if producer := d.n.sources[supply{stackSupply, at, symbol.Name}]; producer != nil && !d.p.edges.Has(d.n.id, producer.id) {
		if coming := producer.upcoming(); coming != nil && coming.outputs[symbol.Attribute] != nil && !coming.outputs[symbol.Attribute].same {
			d.warnLate(producer, "output "+symbol.Attribute)
		}
	} else if producer != nil {
		value, err := d.outputOf(ctx, producer, symbol.Attribute)
		if errors.Is(err, ErrDamaged) {
			d.cannotRead("%v", err) // AWS itself passes the true text on
			return unknown
		} else if err != nil {
			d.block("Fn::GetStackOutput: %v", err)
		}
		return value
	}
	if d.p.offline && d.deployed != nil && d.deployed.from.Lookups[outputLookup(symbol)] != "" {
		return template.String(d.deployed.from.Lookups[outputLookup(symbol)])
	}
	other, err := d.p.stackBehind(ctx, d.reads, d.n, symbol)
	live := other.live.Load()
	if err == nil && (live == nil || !hasOutput(live, symbol.Attribute)) {
		err = providers.ErrNotFound
	} else if err == nil && d.p.offline && live.Outputs[symbol.Attribute].Value == hidden {
		err = errOffline
	}
	switch {
	case other.def == nil && other.selected:
		d.block("Fn::GetStackOutput reads output %s of %s, which this run prunes; drop that reference first", symbol.Attribute, other.id)
	case errors.Is(err, providers.ErrNotFound):
		d.block("Fn::GetStackOutput reads output %s of stack %s in %s, and there is none; deploy that stack first, or add it to the config",
			symbol.Attribute, symbol.Name, symbol.Region)
	case err != nil:
		d.cannotRead("output %s of stack %s cannot be compared: %v", symbol.Attribute, symbol.Name, err)
	default:
		return d.mark(live.Outputs[symbol.Attribute].Value, d.p.secretOutput(ctx, other, live, symbol.Attribute))
	}
	return unknown
}

func resolveWith(evaluated *template.Evaluated, values map[template.Symbol]template.Value) (*template.Evaluated, error) {
	if evaluated == nil || len(values) == 0 {
		return evaluated, nil
	}
	// What one part of a stack makes for another can hold symbols in turn.
	following := map[template.Symbol]bool{}
	var resolve template.Resolver
	resolve = func(symbol template.Symbol) (template.Value, bool) {
		value, known := values[symbol]
		if !known || following[symbol] {
			return value, false
		}
		following[symbol] = true
		defer delete(following, symbol)
		if deeper, err := value.Resolve(resolve); err == nil {
			value = deeper
		}
		return value, true
	}
	return evaluated.Resolve(resolve)
}
