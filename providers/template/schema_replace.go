package template

import (
	"slices"
	"strings"
)

// replacementRule says what a change at or below one property does.
type replacementRule struct {
	path                   []string // keys only: list items are left out
	added, edited, removed Replacement
	// inPlace lists edits, as "old>new", that replace nothing.
	inPlace []string
	// itemKey names the field by which a list's items are told apart; only an edit to an item counts.
	itemKey string
	// policy is a switch in UpdatePolicy that decides between two verdicts.
	policy                    []string
	withPolicy, withoutPolicy Replacement
}

func verdictNamed(word string) Replacement {
	if word == "never" {
		return Never
	}
	return Replacement(word)
}

func (s *Schema) applyRule(keyword string, words []string) {
	switch keyword {
	case "always", "conditional", "never":
		for _, path := range words {
			s.resetRule(path, verdictNamed(keyword))
		}
	case "if-added":
		for _, path := range words[1:] {
			s.rule(path).added = verdictNamed(words[0])
		}
	case "if-removed":
		for _, path := range words[1:] {
			s.rule(path).removed = verdictNamed(words[0])
		}
	case "in-place":
		s.rule(words[0]).inPlace = words[1:]
	case "keyed":
		s.rule(words[0]).itemKey = words[1]
	case "policy":
		for _, path := range words[3:] {
			rule := s.resetRule(path, Conditional)
			rule.policy, rule.withPolicy, rule.withoutPolicy = strings.Split(words[0], "."), verdictNamed(words[1]), verdictNamed(words[2])
		}
	}
}

// resetRule gives a property one verdict, in place of what was said of it and its parts.
func (s *Schema) resetRule(dottedPath string, verdict Replacement) *replacementRule {
	path := strings.Split(dottedPath, ".")
	s.rules = slices.DeleteFunc(s.rules, func(r replacementRule) bool { return isAtOrBelow(r.path, path) })
	s.rules = append(s.rules, replacementRule{path: path, added: verdict, edited: verdict, removed: verdict})
	return &s.rules[len(s.rules)-1]
}

func (s *Schema) rule(dottedPath string) *replacementRule {
	for i := range s.rules {
		if strings.Join(s.rules[i].path, ".") == dottedPath {
			return &s.rules[i]
		}
	}
	return s.resetRule(dottedPath, Never)
}

func isAtOrBelow(path, top []string) bool {
	return len(path) >= len(top) && slices.Equal(path[:len(top)], top)
}

// under settles a rule by the resource's UpdatePolicy, which says such things
// as whether a search domain is upgraded in place.
func (r replacementRule) under(updatePolicy Value) replacementRule {
	setting := updatePolicy.at(r.policy)
	if r.policy == nil || isOpaque(setting) {
		return r
	}
	text, _ := setting.Text()
	verdict := choose(slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text)), r.withPolicy, r.withoutPolicy)
	return replacementRule{path: r.path, added: verdict, edited: verdict, removed: verdict}
}

// replacer returns what says whether a difference, at a path of keys within a
// resource's properties, replaces the resource.
func (c *comparer) replacer(before, after *Resource) func(path []string, found PropertyChange) Replacement {
	schema := c.schema(after.Type)
	if schema == nil || after.isCustom() {
		// A custom resource's provider decides for itself whether to replace it.
		return func([]string, PropertyChange) Replacement { return choose(after.isCustom(), Conditional, Never) }
	}
	judged := map[int]Replacement{} // a rule reads all of its property, once for all differences in it
	return func(path []string, found PropertyChange) Replacement {
		verdict := Never
		for i, rule := range schema.rules {
			switch {
			case isAtOrBelow(path, rule.path):
				if _, done := judged[i]; !done {
					judged[i] = c.judgeWithin(rule.under(after.UpdatePolicy), rule.path, before.Properties, after.Properties)
				}
				verdict = graver(verdict, judged[i])
			case isAtOrBelow(rule.path, path):
				verdict = graver(verdict, c.judgeWithin(rule.under(after.UpdatePolicy), rule.path[len(path):], found.Before, found.After))
			}
		}
		return verdict
	}
}

// judgeWithin is given values that hold the rule's property at rest.
func (m *matcher) judgeWithin(r replacementRule, rest []string, before, after Value) Replacement {
	switch {
	case m.same(before, after):
		return Never
	case len(rest) == 0 && r.itemKey != "":
		return m.judgeItems(r, before, after)
	case len(rest) == 0:
		return r.judge(before, after)
	case isOpaque(before) || isOpaque(after):
		return atMostConditional(graver(r.added, graver(r.edited, r.removed)))
	}
	oldItems, wasList := before.Items()
	newItems, isList := after.Items()
	if !wasList && !isList {
		return m.judgeWithin(r, rest[1:], before.Get(rest[0]), after.Get(rest[0]))
	}
	verdict := Never
	for i := range max(len(oldItems), len(newItems)) {
		verdict = graver(verdict, m.judgeWithin(r, rest, itemOrAbsent(oldItems, i), itemOrAbsent(newItems, i)))
	}
	return verdict
}

// judge is given the rule's own property, which has changed.
func (r replacementRule) judge(before, after Value) Replacement {
	switch {
	case isUnset(before) && isUnset(after):
		return milder(r.added, r.removed)
	case isUnset(after):
		return choose(before.has(mayVanish), atMostConditional(r.removed), r.removed)
	}
	verdict := choose(isUnset(before), r.added, r.edited)
	if before.has(mayVanish) {
		verdict = graver(verdict, r.added)
	}
	if after.has(mayVanish) && !isUnset(before) {
		verdict = graver(verdict, r.removed)
	}
	from, knownBefore := before.Text()
	to, knownAfter := after.Text()
	switch {
	case slices.Contains(r.inPlace, strings.ToLower(from+">"+to)):
		return Never
	case before.has(mayVanish) || after.has(mayVanish), r.inPlace != nil && (!knownBefore || !knownAfter || strings.EqualFold(from, to)):
		return atMostConditional(verdict)
	}
	return verdict
}

func (m *matcher) judgeItems(r replacementRule, before, after Value) Replacement {
	pairs, _ := m.pairItems(before, after, r.itemKey)
	for _, pair := range pairs {
		if pair[0].Known() && pair[1].Known() && !m.same(pair[0], pair[1]) {
			return r.edited
		}
	}
	return choose(before.Known() && after.Known(), Never, atMostConditional(r.edited))
}

// pairItems pairs the items of two lists by a field. strays are those that only one of them has.
func (m *matcher) pairItems(before, after Value, field string) (pairs [][2]Value, strays []Value) {
	oldItems, _ := before.Items()
	newItems, _ := after.Items()
	nameOf := func(item Value) string {
		name, _ := item.Get(field).Text()
		return Mask(name)
	}
	left := map[string][]Value{}
	for _, item := range oldItems {
		name := nameOf(item)
		left[name] = append(left[name], item)
	}
	for _, item := range newItems {
		name := nameOf(item)
		if olds := left[name]; len(olds) > 0 && m.same(olds[0].Get(field), item.Get(field)) {
			pairs, left[name] = append(pairs, [2]Value{olds[0], item}), olds[1:]
		} else {
			strays = append(strays, item)
		}
	}
	for _, olds := range left {
		strays = append(strays, olds...)
	}
	return pairs, strays
}

func itemOrAbsent(items []Value, i int) Value {
	if i < len(items) {
		return items[i]
	}
	return Value{}
}

// isUnset counts empty text and an empty list as no value, as the services that have value rules do.
func isUnset(v Value) bool {
	return v.Absent() || v.is(textKind) && v.text == "" || v.is(listKind) && len(v.items) == 0
}

// isOpaque reports whether not even a value's shape is known.
func isOpaque(v Value) bool {
	return !v.Known() && !v.isCollection()
}

// at follows a path of keys. It stops at a value whose shape is not known.
func (v Value) at(path []string) Value {
	for _, key := range path {
		if !isOpaque(v) {
			v = v.Get(key)
		}
	}
	return v
}

func graver(a, b Replacement) Replacement {
	if a == Always || b == Never {
		return a
	}
	return b
}

func milder(a, b Replacement) Replacement { return choose(graver(a, b) == a, b, a) }

func atMostConditional(verdict Replacement) Replacement { return milder(verdict, Conditional) }
