package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"go.etcd.io/bbolt"
)

// Tx is a transaction. Its methods return no errors: the first fault makes the
// rest read as empty, and becomes the error of View or Update.
type Tx struct {
	db      *DB
	records *bbolt.Bucket
	changes []change
	err     error
}

// change is a write. A stored value is never empty, so an empty one is a delete.
type change struct{ key, value []byte }

func (t *Tx) write(key string, value []byte) {
	c := change{[]byte(key), value}
	t.changes = append(t.changes, c)
	t.apply(c)
}

func (t *Tx) apply(c change) {
	t.use(func() {
		if len(c.value) == 0 {
			t.err = t.records.Delete(c.key)
		} else {
			t.err = t.records.Put(c.key, c.value)
		}
	})
}

// Key joins the parts of a key. With a last part of "" it is a prefix.
func Key(parts ...string) string { return strings.Join(parts, "\x00") }

// Bytes returns a copy of a value, or nil.
func (t *Tx) Bytes(key string) []byte {
	var stored []byte
	t.use(func() { stored = slices.Clone(t.records.Get([]byte(key))) })
	if stored == nil {
		return nil
	}
	if len(stored) < crc32.Size || binary.BigEndian.Uint32(stored) != crc32.ChecksumIEEE(stored[crc32.Size:]) {
		t.err = damaged(t.db.path, "a record fails its checksum")
		return nil
	}
	return stored[crc32.Size:]
}

// PutBytes stores a value.
func (t *Tx) PutBytes(key string, value []byte) {
	stored := binary.BigEndian.AppendUint32(make([]byte, 0, crc32.Size+len(value)), crc32.ChecksumIEEE(value))
	t.write(key, append(stored, value...))
}

// Get decodes a record and reports whether there is one.
func (t *Tx) Get(key string, record any) bool {
	data := t.Bytes(key)
	if data == nil {
		return false
	}
	if err := t.db.decoder.Unmarshal(data, record); err != nil {
		t.err = damaged(t.db.path, err)
	}
	return t.err == nil
}

// Put stores a record, as CBOR.
func (t *Tx) Put(key string, record any) {
	data, err := t.db.encoder.Marshal(record)
	if err != nil {
		t.err = cmp.Or(t.err, fmt.Errorf("engine file %s: %w", t.db.path, err))
	}
	t.PutBytes(key, data)
}

// Delete removes a record, if there is one.
func (t *Tx) Delete(key string) { t.write(key, nil) }

// Keys yields, in order and without the prefix, the keys that have it, starting
// at from. The caller may write as it goes.
func (t *Tx) Keys(prefix, from string) iter.Seq[string] {
	return t.scan(prefix, prefix+from, func(cursor *bbolt.Cursor, at string, first bool) []byte {
		key, _ := cursor.Seek([]byte(at))
		if !first && string(key) == at {
			key, _ = cursor.Next()
		}
		return key
	})
}

// KeysBack is Keys in reverse. An empty from starts at the last key.
func (t *Tx) KeysBack(prefix, from string) iter.Seq[string] {
	return t.scan(prefix, prefix+cmp.Or(from, "\xff"), func(cursor *bbolt.Cursor, at string, first bool) []byte {
		least, _ := cursor.First()
		key, _ := cursor.Seek([]byte(at))
		if key == nil {
			key, _ = cursor.Last()
		} else if !first || string(key) != at {
			// Prev also gives nil on each page that this transaction has emptied.
			for key = nil; key == nil && string(least) < at; {
				key, _ = cursor.Prev()
			}
		}
		return key
	})
}

func (t *Tx) scan(prefix, at string, move func(cursor *bbolt.Cursor, at string, first bool) []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for first := true; ; first = false {
			t.use(func() { at = string(move(t.records.Cursor(), at, first)) })
			rest, within := strings.CutPrefix(at, prefix)
			if t.records == nil || t.err != nil || !within || !yield(rest) {
				return
			}
		}
	}
}

func (t *Tx) use(access func()) {
	if t.records != nil && t.err == nil {
		t.guard(access)
	}
}

// guard turns bbolt's panic on a garbled page into an error.
func (t *Tx) guard(access func()) {
	defer func() {
		if fault := recover(); fault != nil {
			t.err = damaged(t.db.path, fault)
		}
	}()
	access()
}
