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

// under returns the schema as it holds for a resource with this UpdatePolicy,
// which settles such things as whether a search domain is upgraded in place.
func (s *Schema) under(updatePolicy Value) *Schema {
	settled := *s
	settled.rules = slices.Clone(s.rules)
	for i, rule := range settled.rules {
		setting := updatePolicy
		for _, key := range rule.policy {
			if !isOpaque(setting) {
				setting = setting.Get(key)
			}
		}
		if rule.policy == nil || isOpaque(setting) {
			continue
		}
		verdict := rule.withoutPolicy
		if text, _ := setting.Text(); slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text)) {
			verdict = rule.withPolicy
		}
		settled.rules[i] = replacementRule{path: rule.path, added: verdict, edited: verdict, removed: verdict}
	}
	return &settled
}

// Replaces says whether a change from before to after, at a path within the
// resource's properties, replaces it. Path elements are keys, and "*" for a
// list's item. The path may lie below a create-only property or above it. A
// whole property gives the sharpest answer, since some rules read all of it.
func (s *Schema) Replaces(path []string, before, after Value) Replacement {
	keys := slices.DeleteFunc(slices.Clone(path), func(element string) bool { return element == "*" })
	verdict := Never
	for _, rule := range s.rules {
		switch {
		case slices.Equal(path, rule.path):
			verdict = graver(verdict, rule.judge(before, after))
		case isAtOrBelow(keys, rule.path):
			verdict = graver(verdict, rule.judgePart(len(keys) == len(rule.path), before, after))
		case isAtOrBelow(rule.path, keys):
			verdict = graver(verdict, rule.judgeWithin(rule.path[len(keys):], before, after))
		}
	}
	return verdict
}

// judge is given the rule's own property, which has changed.
func (r replacementRule) judge(before, after Value) Replacement {
	verdict := r.edited
	switch {
	case isUnset(before):
		verdict = r.added
	case isUnset(after):
		return r.removed
	case r.itemKey != "":
		return r.judgeItems(before, after)
	}
	from, knownBefore := before.Text()
	to, knownAfter := after.Text()
	if slices.Contains(r.inPlace, strings.ToLower(from+">"+to)) {
		return Never
	}
	if r.inPlace != nil && (!knownBefore || !knownAfter || strings.EqualFold(from, to)) {
		return atMostConditional(verdict)
	}
	return verdict
}

// judgePart is given a changed part of the rule's property.
func (r replacementRule) judgePart(wholeItem bool, before, after Value) Replacement {
	switch {
	case r.itemKey == "":
		return r.edited
	case wholeItem && (before.Absent() || after.Absent()):
		return Never
	}
	return atMostConditional(r.edited) // the items may only have moved
}

func (r replacementRule) judgeItems(before, after Value) Replacement {
	oldItems, _ := before.Items()
	newItems, _ := after.Items()
	verdict := Never
	if !before.Known() || !after.Known() {
		verdict = atMostConditional(r.edited)
	}
	for _, item := range newItems {
		i := slices.IndexFunc(oldItems, func(old Value) bool { return old.Get(r.itemKey).Equal(item.Get(r.itemKey)) })
		if i >= 0 && item.Known() && oldItems[i].Known() && !oldItems[i].Equal(item) {
			return r.edited
		}
	}
	return verdict
}

// judgeWithin is given values that hold the rule's property at rest.
func (r replacementRule) judgeWithin(rest []string, before, after Value) Replacement {
	if before.Equal(after) {
		return Never
	}
	if len(rest) == 0 {
		if cause, unknown := after.Cause(); unknown && !cause.Certain {
			return atMostConditional(r.judge(before, after))
		}
		return r.judge(before, after)
	}
	if isOpaque(before) || isOpaque(after) {
		return atMostConditional(graver(r.added, graver(r.edited, r.removed)))
	}
	oldItems, wasList := before.Items()
	newItems, isList := after.Items()
	if !wasList && !isList {
		return r.judgeWithin(rest[1:], before.Get(rest[0]), after.Get(rest[0]))
	}
	verdict := Never
	for i := range max(len(oldItems), len(newItems)) {
		verdict = graver(verdict, r.judgeWithin(rest, itemOrAbsent(oldItems, i), itemOrAbsent(newItems, i)))
	}
	return verdict
}

func itemOrAbsent(items []Value, i int) Value {
	if i < len(items) {
		return items[i]
	}
	return Value{}
}

// isUnset counts empty text as no value, as the services that have value rules do.
func isUnset(v Value) bool {
	text, known := v.Text()
	return v.Absent() || (known && text == "")
}

// isOpaque reports whether not even a value's shape is known.
func isOpaque(v Value) bool {
	_, isList := v.Items()
	return !v.Absent() && !v.Known() && !isList && len(v.Keys()) == 0
}

func graver(a, b Replacement) Replacement {
	if a == Always || b == Never {
		return a
	}
	return b
}

func atMostConditional(verdict Replacement) Replacement {
	if verdict == Always {
		return Conditional
	}
	return verdict
}
