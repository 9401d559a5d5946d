package engine

import (
	"crypto/sha256"
	"encoding/hex"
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
	}
	key := partKey(w.ID, "token", token)
	if token != "" && w.Get(key, &seen) {
		if seen.Call != fingerprint(c) {
			return nil, conflict("TokenAlreadyExistsException", "ClientRequestToken %s already exists for another request", token)
		}
		return seen.Answer, nil
	}
	if err := begin(); err != nil {
		return nil, err
	}
	seen.Answer = started{w.ID, w.Work.OperationID}
	if token != "" {
		seen.Call = fingerprint(c)
		w.Put(key, seen)
	}
	return seen.Answer, nil
}

// fingerprint leaves out parameter values, which may be secret, and the way the stack is named.
func fingerprint(c *wire.Call) string {
	hash := sha256.New()
	for _, name := range c.Form.Names() {
		if name != "StackName" && !strings.HasPrefix(name, "Parameters.") && !strings.HasPrefix(name, "Tags.") {
			hash.Write([]byte(store.Key(name, c.Form.Get(name), "")))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
