package state

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kloi/kloi/providers"
)

// Lock is the right to change the state. It is safe for concurrent use.
type Lock struct {
	holder  Holder
	guard   *guard
	file    file
	records map[Key]Record
	// share is nil for local state.
	share *share

	// queue guards next, the batch that the next transaction will commit.
	queue sync.Mutex
	next  *batch
	// writing guards the file, released, and the outcome of each batch.
	writing  turn
	released bool
	// exposed says that the file has held in clear what is now a secret.
	exposed atomic.Bool
}

// batch is the changes of the callers that wait for one transaction. A record
// of "" is a deletion.
type batch struct {
	changes image
	done    bool
	err     error
}

// Lock takes the lock, waiting up to timeout for another run to free it, after
// which the error is a *LockedError. command is shown to other runs, so it must
// hold no secret. The lock outlives ctx: it ends with Release.
func (s *Store) Lock(ctx context.Context, command string, timeout time.Duration) (*Lock, error) {
	deadline := time.Now().Add(timeout)
	guard, err := s.guard(ctx, deadline)
	if err != nil {
		return nil, err
	}
	l := &Lock{writing: newTurn(), holder: thisRun(command), guard: guard, file: s.localFile()}
	if err := guard.writeNote(&l.holder); err != nil {
		return nil, errors.Join(err, guard.free(nil))
	}
	if s.options.Remote == nil {
		err = l.openLocal(s)
	} else {
		err = l.openShared(ctx, s, deadline)
	}
	if err != nil {
		return nil, errors.Join(err, guard.free(guard.abandoned))
	}
	return l, nil
}

func (l *Lock) openLocal(s *Store) error {
	contents, err := s.loadLocal()
	if err != nil {
		return err
	}
	if l.records, err = contents.decode(); err != nil {
		return err
	}
	// This sheds unused templates, and proves the file writable before any stack
	// is touched.
	return l.file.replace(contents)
}

// Unlock frees a lock that a dead run left, and returns its holder, or nil if
// there was none. It refuses while the holder runs in this folder. A holder
// elsewhere cannot be seen: if it lives, it stops when it next renews its lease.
func (s *Store) Unlock(ctx context.Context) (*Holder, error) {
	guard, err := s.guard(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	holder := guard.abandoned
	if s.options.Remote != nil {
		if holder, err = s.newLease(Holder{}).evict(ctx); err != nil {
			return nil, errors.Join(err, guard.free(guard.abandoned))
		}
	}
	return holder, guard.free(nil)
}

// Records returns the records as they were when the lock was taken.
func (l *Lock) Records() map[Key]Record { return maps.Clone(l.records) }

// Put stores records. They are on this machine's disk when it returns.
func (l *Lock) Put(records ...Record) error {
	changes := newImage()
	for _, record := range records {
		if err := changes.add(record); err != nil {
			return err
		}
		for name, was := range l.records[record.Key].Stack.Parameters {
			if was != providers.Hidden && record.Stack.Parameters[name] == providers.Hidden {
				l.exposed.Store(true)
			}
		}
	}
	return l.commit(changes)
}

// Delete forgets stacks.
func (l *Lock) Delete(keys ...Key) error {
	changes := newImage()
	for _, key := range keys {
		changes.records[key.String()] = ""
	}
	return l.commit(changes)
}

// commit lets all who arrive during one transaction share the next.
func (l *Lock) commit(changes image) error {
	l.queue.Lock()
	if l.next == nil {
		l.next = &batch{changes: newImage()}
	}
	b := l.next
	maps.Copy(b.changes.records, changes.records)
	maps.Copy(b.changes.templates, changes.templates)
	l.queue.Unlock()

	l.writing.Lock()
	defer l.writing.Unlock()
	if !b.done {
		l.queue.Lock()
		l.next = nil
		l.queue.Unlock()
		b.done, b.err = true, l.write(b.changes)
	}
	return b.err
}

func (l *Lock) write(changes image) error {
	if l.released {
		return errors.New("cannot write the state: its lock was released")
	}
	if l.share != nil {
		if err := l.share.lease.check(); err != nil {
			return err
		}
	}
	return l.file.update(func(e *editor) error {
		if l.share != nil {
			l.share.markPending(e, changes)
		}
		for bucket, entries := range changes.tables() {
			if err := e.setAll(bucket, entries); err != nil {
				return err
			}
		}
		return nil
	})
}

// Share uploads the records that wait for it, if the state is shared.
func (l *Lock) Share(ctx context.Context) error {
	if l.share == nil {
		return nil
	}
	return l.share.push(ctx)
}

// Lost is closed when the lease on shared state is lost, after which Put and
// Delete fail. A local lock cannot be lost.
func (l *Lock) Lost() <-chan struct{} {
	if l.share == nil {
		return nil
	}
	return l.share.lease.held.Done()
}

// Release uploads what has changed and frees the lock. It does so even when ctx
// is cancelled, since an interrupted run has most to tell. Records that it cannot
// upload wait on this machine for its next run. A second call does nothing.
func (l *Lock) Release(ctx context.Context) error {
	l.writing.Lock()
	again := l.released
	l.released = true
	l.writing.Unlock()
	if again {
		return nil
	}
	if l.share != nil {
		if err := l.share.close(context.WithoutCancel(ctx)); err != nil {
			return errors.Join(err, l.guard.free(&l.holder))
		}
	}
	return errors.Join(l.shed(), l.guard.free(nil))
}

// shed builds the file afresh if it must, since bbolt leaves old values readable
// in its free pages.
func (l *Lock) shed() error {
	if !l.exposed.Load() {
		return nil
	}
	contents, err := l.file.load()
	if err != nil {
		return err
	}
	return l.file.explain("write", l.file.create(contents))
}
