package engine

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers/engine/internal/wire"
)

const pageSize = 100

// paginate reads the page that a call's NextToken asks for. keys starts at a
// key, and item gives false for one that is to be left out.
func paginate[T any](c *wire.Call, keys func(from string) iter.Seq[string], item func(key string) (T, bool)) (page wire.List[T], next string, err error) {
	token, err := base64.RawURLEncoding.DecodeString(c.Form.Get("NextToken"))
	from, ours := strings.CutPrefix(string(token), c.Action+" ")
	if err != nil || len(token) > 0 && !ours {
		return nil, "", wire.Invalid("Invalid NextToken")
	}
	page = wire.List[T]{}
	for key := range keys(from) {
		found, wanted := item(key)
		if wanted && len(page) == pageSize {
			return page, base64.RawURLEncoding.EncodeToString([]byte(c.Action + " " + key)), nil
		} else if wanted {
			page = append(page, found)
		}
	}
	return page, "", nil
}

func (t *txn) forwards(prefix string) func(string) iter.Seq[string] {
	return func(from string) iter.Seq[string] { return t.Keys(prefix, from) }
}

func (t *txn) backwards(prefix string) func(string) iter.Seq[string] {
	return func(from string) iter.Seq[string] { return t.KeysBack(prefix, from) }
}

// among pages through sorted keys that are in memory.
func among(keys []string) func(string) iter.Seq[string] {
	return func(from string) iter.Seq[string] {
		at, _ := slices.BinarySearch(keys, from)
		return slices.Values(keys[at:])
	}
}
