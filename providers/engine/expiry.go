package engine

import (
	"strings"
	"time"

	"github.com/kloi/kloi/providers/engine/internal/store"
)

const (
	// keepDeleted is how long a deleted stack answers to its id, as on AWS.
	keepDeleted = 90 * 24 * time.Hour
	// expiriesAtOnce spreads the work of forgetting over later deletes.
	expiriesAtOnce = 4
)

// bury notes when a stack was deleted, and forgets some whose time is up.
func (w *workflow) bury() {
	prefix := store.Key("deleted", "")
	w.PutBytes(prefix+w.now.Format(time.DateTime)+"/"+lastPart(w.ID), nil)
	cutoff, forgotten := w.now.Add(-keepDeleted).Format(time.DateTime), 0
	for key := range w.Keys(prefix, "") {
		when, id, _ := strings.Cut(key, "/")
		if when >= cutoff || forgotten == expiriesAtOnce {
			return
		}
		forgotten++
		w.Delete(prefix + key)
		if s := w.stackByID(id); s != nil {
			w.forget(s)
		}
	}
}

func (t *txn) forget(s *stack) {
	for part := range t.Keys(partKey(s.ID), "") {
		t.Delete(partKey(s.ID, part))
	}
	t.Delete(scoped("history", s.Scope, lastPart(s.ID)))
	delete(t.stacks, lastPart(s.ID))
}
