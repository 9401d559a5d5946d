package state

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// A plan pays for one digest for each stack that has secrets.
	digestIterations = 40_000
	// maxIterations keeps an edited file from hanging a run.
	maxIterations = 10_000_000
)

// Digest tells whether a stack's secrets have changed, without holding them.
type Digest struct {
	// Keys names the secrets, in order.
	Keys       []string `json:"keys"`
	Iterations int      `json:"iterations"`
	Salt       []byte   `json:"salt"`
	Hash       []byte   `json:"hash"`
}

// NewDigest returns a salted PBKDF2 digest of all the secrets together, or nil if
// there are none.
func NewDigest(secrets map[string]string) (*Digest, error) {
	if len(secrets) == 0 {
		return nil, nil
	}
	d := &Digest{Keys: slices.Sorted(maps.Keys(secrets)), Iterations: digestIterations, Salt: make([]byte, 16)}
	rand.Read(d.Salt)
	var err error
	if d.Hash, err = d.derive(secrets); err != nil {
		return nil, fmt.Errorf("cannot make a digest of the secrets: %w", err)
	}
	return d, nil
}

// Matches reports whether these are exactly the secrets that were digested. A nil
// Digest matches only when there are none.
func (d *Digest) Matches(secrets map[string]string) bool {
	if d == nil {
		return len(secrets) == 0
	}
	if d.Iterations < 1 || d.Iterations > maxIterations || !slices.Equal(d.Keys, slices.Sorted(maps.Keys(secrets))) {
		return false
	}
	hash, err := d.derive(secrets)
	return err == nil && subtle.ConstantTimeCompare(hash, d.Hash) == 1
}

func (d *Digest) derive(secrets map[string]string) ([]byte, error) {
	var password strings.Builder
	for _, key := range d.Keys {
		fmt.Fprintf(&password, "%q%q", key, secrets[key])
	}
	return pbkdf2.Key(sha256.New, password.String(), d.Salt, d.Iterations, sha256.Size)
}
