package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers/engine/internal/store"
	"github.com/kloi/kloi/providers/engine/internal/wire"
)

// started is the answer to a call that starts an operation.
type started struct {
	StackID     string `xml:"StackId"`
	OperationID string `xml:"OperationId,omitempty"`
}

func tokenOf(c *wire.Call) string { return c.Form.Get("ClientRequestToken") }

// once runs begin unless the stack has seen the call's token. The same call is
// then answered as it was the first time, and another is refused.
func (w *workflow) once(c *wire.Call, begin func() error) (any, error) {
	token := tokenOf(c)
	if c.Form.Has("ClientRequestToken") && !wire.IsName(token) {
		return nil, violation(token, "clientRequestToken", "satisfy regular expression pattern: [a-zA-Z0-9][-a-zA-Z0-9]*")
	}
	var seen struct {
		Call   string
		Answer started
		// Secret names the parameters whose values Call leaves out.
		Secret []string `cbor:",omitempty"`
	}
	key := partKey(w.ID, "token", token)
	if token != "" && w.Get(key, &seen) {
		if seen.Call != fingerprint(c, seen.Secret) {
			return nil, conflict("TokenAlreadyExistsException", "ClientRequestToken %s already exists for another request", token)
		}
		return seen.Answer, nil
	}
	if err := begin(); err != nil {
		return nil, err
	}
	seen.Answer = started{w.ID, w.Work.OperationID}
	if token != "" {
		for _, p := range w.Parameters {
			if p.NoEcho {
				seen.Secret = append(seen.Secret, p.Key)
			}
		}
		seen.Call = fingerprint(c, seen.Secret)
		w.Put(key, seen)
	}
	return seen.Answer, nil
}

// fingerprint leaves out secret values, the order of parameters and tags, and the way the stack is named.
func fingerprint(c *wire.Call, secret []string) string {
	var fields []string
	for _, name := range c.Form.Names() {
		if name != "StackName" && !strings.HasPrefix(name, "Parameters.") && !strings.HasPrefix(name, "Tags.") {
			fields = append(fields, store.Key(name, c.Form.Get(name)))
		}
	}
	for _, p := range c.Form.Structs("Parameters", "ParameterKey") {
		if key := p.Get("ParameterKey"); !slices.Contains(secret, key) {
			fields = append(fields, store.Key("Parameters", key, p.Get("ParameterValue")))
		}
	}
	for _, tag := range c.Form.Structs("Tags", "Key") {
		fields = append(fields, store.Key("Tags", tag.Get("Key"), tag.Get("Value")))
	}
	slices.Sort(fields)
	sum := sha256.Sum256([]byte(store.Key(fields...)))
	return hex.EncodeToString(sum[:12])
}
