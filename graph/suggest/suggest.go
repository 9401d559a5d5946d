// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxListed = 8

// Closest returns the known name nearest to typed, if one is near enough.
func Closest(typed string, known []string) (string, bool) {
	best, bestDistance := "", max(2, len(typed)/3)+1
	for _, name := range known {
		distance := distanceBetween(strings.ToLower(typed), strings.ToLower(name))
		if distance >= max(len(typed), len(name)) {
			continue // nothing in common
		}
		if distance < bestDistance || distance == bestDistance && best != "" && name < best {
			best, bestDistance = name, distance
		}
	}
	return best, best != ""
}

// distanceBetween counts two swapped letters as one slip, not as two edits.
func distanceBetween(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}

// Hint returns the end of an error message about an unknown name: the closest
// known name, or else the first few, or nothing when none is known.
func Hint(typed string, known []string) string {
	if name, ok := Closest(typed, known); ok {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	switch {
	case len(known) == 0:
		return ""
	case len(known) > maxListed:
		return fmt.Sprintf("; choose from %s and %d more", strings.Join(known[:maxListed], ", "), len(known)-maxListed)
	}
	return "; choose from " + strings.Join(known, ", ")
}
