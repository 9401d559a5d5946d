package planner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers/template"
)

// compare finds what differs between the deployed template and the desired one.
func (d *draft) compare(ctx context.Context) error {
	desired := d.desiredLookups(ctx)
	before := d.evaluateBefore(ctx)
	found := sides{d.deployedLookups(before, desired), desired}
	if err := d.diffUnder(before, found); err != nil {
		return err
	}
	imports, imported := importsOf(d.evaluated), importsOf(before)
	moving := slices.ContainsFunc(sortedKeys(imports), func(name string) bool {
		return d.upcomingOffer(supply{exportSupply, d.n.place(), name}) != nil
	})
	if len(imports)+len(imported) > 0 && (moving || d.diff.Changed()) {
		d.resolveImports(ctx, before, found)
		if err := d.diffUnder(before, found); err != nil {
			return err
		}
	}
	if before == nil {
		return nil
	}
	if !d.diff.Changed() && !maps.Equal(imports, imported) {
		// The same text by another road: the update is what frees or binds the export.
		d.setting("imports", optional(list(sortedKeys(imported))), optional(list(sortedKeys(imports))))
	}
	d.noteDoubts()
	return nil
}

// evaluateBefore returns the deployed side, or nil if there is none to compare with.
func (d *draft) evaluateBefore(ctx context.Context) *template.Evaluated {
	if d.deployed == nil {
		d.plan.Parameters = d.parameterChanges(nil, nil)
		return nil
	}
	before, err := d.deployed.evaluated, d.deployed.broken
	if err == nil {
		given, values := d.deployedParameters()
		d.plan.Parameters = d.parameterChanges(given, values)
		// A kept secret leaves the same conditions undecided on both sides, which
		// compare as equal only if neither side is told how they came out.
		conditions := d.deployed.from.Conditions
		if slices.ContainsFunc(d.kept, func(name string) bool { return !d.values[name].Known() }) {
			conditions = nil
		}
		if !maps.EqualFunc(values, d.deployed.values, identical) || len(conditions) != len(d.deployed.from.Conditions) {
			before, err = d.p.evaluateDeployed(ctx, d.n, d.live, d.deployed, values, conditions)
		}
	}
	if err != nil {
		d.opaque = true
		d.doubt("the deployed template cannot be compared: %v", err)
		return nil
	}
	return before
}

func identical(a, b template.Value) bool { return a.Equal(b) && a.Secret() == b.Secret() }

func (d *draft) diffUnder(before *template.Evaluated, found sides) error {
	if before == nil && d.deployed != nil {
		return nil // calling every resource new would be a guess
	}
	after, err := resolveWith(d.evaluated, found.after)
	if err != nil {
		return d.templateError(err)
	}
	if resolved, err := resolveWith(before, found.before); err == nil {
		before = resolved // otherwise it stays symbolic, and so differs
	}
	d.diff = template.Compare(before, after, template.CompareOptions{
		Stack: d.n.id, Masked: d.deployed != nil && d.deployed.snapshot().ReadBack,
	})
	return nil
}

// noteDoubts gives the reasons why the comparison may not be the whole story.
func (d *draft) noteDoubts() {
	if d.diff.Masked {
		d.doubt(`AWS reads non-ASCII text back as "?", so an edit to that text cannot be seen`)
	}
	for _, reason := range d.diff.Opaque {
		d.opaque = true
		d.cannotRead("%s", reason)
	}
	macros := slices.Concat(d.template.Macros(), d.deployed.template.Macros())
	slices.Sort(macros)
	if len(d.unverified) > 0 && (d.diff.Changed() || len(macros) > 0) {
		d.doubt("AWS hides NoEcho values, and the state file cannot tell whether %s changed", list(d.unverified))
	}
	if len(macros) == 0 {
		return
	}
	sameText := d.template.SameDocument(d.deployed.template)
	if !sameText || len(d.plan.Parameters) > 0 || d.diff.Changed() || len(d.plan.Reasons) > 0 {
		d.opaque = true
		d.doubt("only AWS can expand %s", list(slices.Compact(macros)))
	}
}

// wasDeclined reports whether AWS has already found nothing to do in this very request.
func (d *draft) wasDeclined() bool {
	declined := d.deployed.from.Declined
	if declined == "" || d.waiting || d.unread || d.rotated || len(d.unverified) > 0 {
		return false
	}
	for _, change := range d.diff.Resources {
		for _, property := range change.Properties {
			if _, unknown := property.After.Cause(); unknown && len(d.n.sources) > 0 {
				return false
			}
		}
	}
	return declined == d.fingerprint()
}

// fingerprint identifies all that the stack is to be deployed from, secrets aside.
func (d *draft) fingerprint() string {
	values := map[string]string{}
	for name, value := range d.values {
		values[name] = d.given[name].String() + "\x00" + value.String()
	}
	for name, value := range d.imported {
		values["import "+name] = value.String()
	}
	return hashOf(d.templateHash(), values, d.lookups, d.request.Tags, d.request.Notifications, d.request.ServiceRole,
		fmt.Sprint(d.request.Tags == nil, d.request.Notifications == nil))
}

// templateHash is the same for a checkout with other line ends.
func (d *draft) templateHash() string {
	texts := map[string][]string{"": splitLines(d.template.Text)}
	for path, text := range d.children {
		texts[path] = splitLines(text)
	}
	return hashOf(texts)
}

// hashOf hashes strings, and slices and maps of them; fmt sorts a map's keys.
func hashOf(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, strings.Repeat("%q", len(parts)), parts...))
	return hex.EncodeToString(sum[:])
}
