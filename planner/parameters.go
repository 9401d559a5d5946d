package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/graph/suggest"
	"github.com/kloi/kloi/providers/template"
)

// parameters is what a stack's template is to be given.
type parameters struct {
	// configured holds the config's settings under the template's own names.
	configured map[string]stack.Parameter
	// given holds every parameter as AWS will have it, and values what the
	// template sees; they differ for SSM types.
	given, values map[string]template.Value
	// sent holds the known values that the request carries, secrets included.
	sent map[string]string
	// kept names the parameters that keep their deployed values.
	kept []string
}

func (d *draft) resolveParameters(ctx context.Context) error {
	d.parameters = parameters{given: map[string]template.Value{}, values: map[string]template.Value{}, sent: map[string]string{}}
	configured, err := d.matchKeys()
	d.configured = configured
	errs := []error{err}
	var missing []string
	for _, parameter := range d.template.Parameters {
		name := parameter.Name
		setting, isSet := configured[name]
		wantsKept := setting.Previous || !isSet && parameter.NoEcho
		var value template.Value
		switch {
		case isSet && !setting.Previous:
			value, err = d.configuredValue(ctx, parameter, setting)
			errs = append(errs, err)
		case d.defaultKey(parameter) != "":
			d.sent[name] = d.defaultKey(parameter)
			value, d.lookups[defaultLookup(name)] = template.String(d.sent[name]), d.sent[name]
		case wantsKept && d.canKeep(name):
			d.kept = append(d.kept, name)
			value = d.keptValue(name)
		case parameter.Default != nil:
			value = template.String(*parameter.Default)
		case wantsKept && d.p.offline:
			value = unreadable(name) // for all we know, it is deployed
		default:
			missing = append(missing, name)
			value = pending(name)
		}
		if text, known := value.Text(); known {
			if parameter.NoEcho {
				d.p.Secrets.Add(text)
			}
			if err := parameter.Check(text); err != nil {
				d.block("%s: %v", d.name, err)
			}
		}
		if parameter.NoEcho {
			value = value.AsSecret()
		}
		d.given[name], d.values[name] = value, value
		if parameter.FromSSM() {
			d.values[name] = d.behindSSMKey(ctx, parameter, value)
		}
	}
	for _, name := range missing {
		why := "has no value and no default"
		if configured[name].Previous {
			why = "is kloi.previous(), but has no deployed value and no default"
		}
		errs = append(errs, d.configError("parameter %s %s; give it one in parameters, or pass --param %s.%s=VALUE", name, why, d.n.id, name))
	}
	return errors.Join(errs...)
}

// matchKeys gives the config's parameters the template's own spelling.
func (d *draft) matchKeys() (map[string]stack.Parameter, error) {
	var declared []string
	for _, parameter := range d.template.Parameters {
		declared = append(declared, parameter.Name)
	}
	matched, spelt := map[string]stack.Parameter{}, map[string]string{}
	var errs []error
	for _, key := range sortedKeys(d.n.def.Parameters) {
		fits := []string{key}
		if _, exact := d.template.Parameter(key); !exact {
			fits = filter(declared, func(name string) bool { return strings.EqualFold(name, key) })
		}
		switch {
		case len(declared) == 0:
			errs = append(errs, d.configError("%s has no Parameters section, so it cannot take %q", d.name, key))
		case len(fits) == 0:
			errs = append(errs, d.configError("%s has no parameter %q%s", d.name, key, suggest.Hint(key, declared)))
		case len(fits) > 1:
			errs = append(errs, d.configError("parameter %q could be %s; spell it exactly", key, strings.Join(fits, " or ")))
		case spelt[fits[0]] != "":
			errs = append(errs, d.configError("%q and %q both set parameter %s; drop one", spelt[fits[0]], key, fits[0]))
		default:
			matched[fits[0]], spelt[fits[0]] = d.n.def.Parameters[key], key
		}
	}
	return matched, errors.Join(errs...)
}

func (d *draft) configuredValue(ctx context.Context, parameter template.Parameter, setting stack.Parameter) (template.Value, error) {
	value, err := d.text(ctx, setting.Text)
	if (setting.Secret || value.Secret()) && !parameter.NoEcho {
		return pending(parameter.Name), d.configError("parameter %s is given a secret, which AWS would show to anyone; set NoEcho: true on it in %s",
			parameter.Name, d.name)
	}
	if text, known := value.Text(); known {
		d.sent[parameter.Name] = text
	}
	return value, err
}

// defaultKey returns the key of a NoEcho SSM parameter that takes its default, or
// keeps one that it took. AWS hides the key, and without it no plan could read
// the value. It is no more secret than the template that it is written in.
func (d *draft) defaultKey(parameter template.Parameter) string {
	switch {
	case !parameter.NoEcho || !parameter.FromSSM():
	case d.canKeep(parameter.Name):
		return d.deployed.from.Lookups[defaultLookup(parameter.Name)]
	case parameter.Default != nil:
		return *parameter.Default
	}
	return ""
}

func (d *draft) canKeep(name string) bool {
	if d.live.hollow() {
		return false
	}
	_, deployed := d.live.Parameters[name]
	return deployed
}

func (d *draft) keptValue(name string) template.Value {
	value, readable := d.deployed.given[name]
	if text, _ := value.Text(); !readable || strings.Contains(text, "?") && d.deployed.from.Parameters[name] != text {
		return unreadable(name)
	}
	return value
}

// deployedParameters returns the deployed values to compare with. AWS never
// gives a secret back, so the digest stands in for those.
func (d *draft) deployedParameters() (given, values map[string]template.Value) {
	given, values = map[string]template.Value{}, map[string]template.Value{}
	digest := d.deployed.from.Secrets
	same, checked := d.p.checkSecrets(digest, d.digestible(false))
	d.rotated = checked && !same
	for name, was := range d.deployed.given {
		given[name], values[name] = was, d.deployed.values[name]
		now, stays := d.given[name]
		wasText, readable := was.Text()
		nowText, known := now.Text()
		if readable && now.Secret() {
			d.p.Secrets.Add(wasText)
		}
		switch {
		case !stays:
		case slices.Contains(d.kept, name):
			given[name] = now
			if parameter, _ := d.template.Parameter(name); !parameter.FromSSM() {
				values[name] = now
			}
		case readable && known && strings.TrimSpace(wasText) == strings.TrimSpace(nowText) && d.deployed.from.Parameters == nil:
			given[name] = now // AWS may trim what it gives back
			if values[name].Equal(was) {
				values[name] = now
			}
		case readable && now.Secret():
			given[name], values[name] = was.AsSecret(), values[name].AsSecret()
		case readable || !known:
		case !checked || !slices.Contains(digest.Keys, name):
			d.unverified = append(d.unverified, name)
		case same:
			given[name], values[name] = now.AsSecret(), d.values[name].AsSecret()
		default:
			cause := template.Cause{Source: "parameter " + name, Why: "is a secret that changes", Certain: true}
			if len(digest.Keys) > 1 {
				cause.Why, cause.Certain = "may be the secret that changes", false
			}
			given[name] = template.Unknown(cause).AsSecret()
			values[name] = given[name]
		}
	}
	slices.Sort(d.unverified)
	return given, values
}

// digestible returns the known values as the digest takes them. What is behind
// an SSM key counts too, since AWS hides that as well.
func (d *draft) digestible(onlySecrets bool) map[string]string {
	texts := maps.Clone(d.secretLookups)
	for name, value := range d.given {
		key, known := value.Text()
		behind, read := d.values[name].Text()
		if _, sent := d.sent[name]; !known || !read || onlySecrets && (!value.Secret() || !sent) {
			continue
		}
		if texts[name] = key; behind != key {
			texts[name] = fmt.Sprintf("%q", []string{key, behind})
		}
	}
	return texts
}

// parameterChanges lists the parameters that differ between the two sides.
func (d *draft) parameterChanges(given, values map[string]template.Value) []Change {
	changes := []Change{}
	for _, name := range sortedKeys(given, d.given) {
		before, after := given[name], d.given[name]
		if before.Equal(after) {
			before, after = values[name], d.values[name]
		}
		if _, configured := d.sent[name]; d.deployed == nil && after.Known() && !configured {
			continue // a new stack's defaults are no news
		}
		if !before.Equal(after) {
			changes = append(changes, newChange(name, before, after))
		}
	}
	return changes
}
