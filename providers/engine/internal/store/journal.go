package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"sync"

	"go.etcd.io/bbolt"
)

const (
	journalSuffix = "-journal"
	// journalBytes is how much gathers in a batch before it is committed.
	journalBytes = 256 << 10
)

// journal makes small commits cheap. They gather in one bbolt transaction, the
// batch, and each is appended to a file in case the process dies before it ends.
type journal struct {
	mu      sync.Mutex
	file    *os.File
	batch   *bbolt.Tx
	records *bbolt.Bucket
	// entries is what the batch holds. An entry is a checksum and a field, which holds
	// the batch's id and then a key field and a value field for each change.
	entries []byte
}

func (d *DB) inBatch(writable bool, work func(*Tx) error) (err error) {
	j, tx := d.journal, &Tx{db: d}
	j.mu.Lock()
	defer j.mu.Unlock()
	// What a failed call changed can be dropped only with the batch, which the next call makes anew.
	defer func() {
		if j.batch != nil && (len(tx.changes) > 0 || tx.err != nil) {
			tx.guard(func() { _ = j.batch.Rollback() })
			j.batch = nil
		}
	}()
	if j.batch == nil {
		if j.batch, err = d.held.Begin(true); err != nil {
			return d.explain(err)
		}
		tx.guard(func() { tx.err = d.enter(tx, j.batch) })
		if tx.replay(j.entries); tx.err != nil {
			return tx.err
		}
		j.records = tx.records
	}
	tx.records = j.records
	if err := work(tx); err != nil || tx.err != nil || !writable || len(tx.changes) == 0 {
		return cmp.Or(tx.err, err)
	}
	tx.guard(func() { tx.err = d.explain(j.keep(tx.changes)) })
	tx.changes = nil
	return tx.err
}

// keep stores a call's changes, by the journal or, if that is full, with the whole batch.
func (j *journal) keep(changes []change) error {
	size := 8
	for _, c := range changes {
		size += 8 + len(c.key) + len(c.value)
	}
	if len(j.entries)+size > journalBytes {
		err := j.batch.Commit()
		if j.batch = nil; err == nil {
			j.entries = j.entries[:0]
		}
		return err
	}
	body := binary.BigEndian.AppendUint64(make([]byte, 0, size), uint64(j.batch.ID()))
	for _, c := range changes {
		body = appendField(appendField(body, c.key), c.value)
	}
	end := len(j.entries)
	entries := appendField(binary.BigEndian.AppendUint32(j.entries, crc32.ChecksumIEEE(body)), body)
	// The file is written over, which costs less than growing it, so an empty entry marks the end.
	_, err := j.file.WriteAt(append(entries, make([]byte, 8)...)[end:], int64(end))
	if err == nil {
		j.entries = entries
	}
	return err
}

func appendField(data, field []byte) []byte {
	return append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
}

func cutField(data []byte) (field, rest []byte) {
	if len(data) < 4 || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil
	}
	end := 4 + int(binary.BigEndian.Uint32(data))
	return data[4:end], data[end:]
}

// replay makes a journal's changes again. It stops at a batch that was committed,
// and at an entry that is not whole, whose call got no answer.
func (t *Tx) replay(entries []byte) {
	for len(entries) > crc32.Size && t.err == nil {
		body, rest := cutField(entries[crc32.Size:])
		if len(body) < 8 || crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(entries) || binary.BigEndian.Uint64(body) != uint64(t.records.Tx().ID()) {
			return
		}
		for body = body[8:]; len(body) > 0; {
			var c change
			c.key, body = cutField(body)
			c.value, body = cutField(body)
			t.apply(c)
		}
		entries = rest
	}
}

// foldJournal commits what is in the journal, if there is one, and removes it.
func (d *DB) foldJournal() error {
	name := d.path + journalSuffix
	entries, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return d.explain(err)
	}
	if len(entries) > 0 {
		if err := d.transact(true, func(tx *Tx) error { tx.replay(entries); return nil }); err != nil {
			return err
		}
	}
	return d.explain(os.Remove(name))
}

// closeJournal ends as if the process had died, so that there is one way to recover.
func (d *DB) closeJournal() error {
	j := d.journal
	if d.journal = nil; j == nil {
		return nil
	}
	if j.batch != nil {
		_ = j.batch.Rollback() // it fails only if the batch has ended
	}
	return errors.Join(j.file.Close(), d.foldJournal())
}
