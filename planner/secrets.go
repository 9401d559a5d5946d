package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

const (
	hidden = providers.Hidden
	// Hiding a shorter secret wherever it occurs would garble every message, and
	// the pattern of gaps would give it away.
	shortestRedacted = 4
)

// Secrets remembers secret values, to take them out of text that comes from
// elsewhere: AWS's messages, logs and hooks. The zero value is ready, and safe
// for concurrent use.
type Secrets struct {
	mu       sync.Mutex
	values   map[string]bool
	replacer *strings.Replacer
}

// Add remembers secrets.
func (s *Secrets) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Logs come a line at a time, so each line of a secret is one too.
	for _, value := range append(strings.Split(strings.Join(secrets, "\n"), "\n"), secrets...) {
		if value = strings.TrimSpace(value); len(value) >= shortestRedacted && !s.values[value] {
			if s.values == nil {
				s.values = map[string]bool{}
			}
			s.values[value], s.replacer = true, nil
		}
	}
}

func (s *Secrets) addMarked(def *stack.Definition) {
	for _, parameter := range def.Parameters {
		if parameter.Secret && len(parameter.Text) == 1 {
			s.Add(parameter.Text[0].Literal)
		}
	}
}

// Redact returns text with each known secret hidden.
func (s *Secrets) Redact(text string) string {
	if s == nil {
		return text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.values) == 0 {
		return text
	}
	if s.replacer == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
		for _, value := range slices.SortedFunc(maps.Keys(s.values), longestFirst) {
			pairs = append(pairs, value, hidden)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}

// digestCheck identifies one comparison, which is slow on purpose.
type digestCheck struct {
	digest  *state.Digest
	secrets string
}

// checkSecrets tests the given values against a digest. It can only if they
// include every key that the digest covers.
func (p *Planner) checkSecrets(digest *state.Digest, given map[string]string) (same, checked bool) {
	if digest == nil || p.sketching {
		return false, false
	}
	covered := map[string]string{}
	for _, key := range digest.Keys {
		value, isGiven := given[key]
		if !isGiven {
			return false, false
		}
		covered[key] = value
	}
	same, _ = p.shared.digests.get(digestCheck{digest, fmt.Sprintf("%q", covered)}, func() (bool, error) {
		return digest.Matches(covered), nil
	})
	return same, true
}
