package state

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/kloi/kloi/providers"
)

const guardPoll = 25 * time.Millisecond

// guard is the lock on this machine's files. The system frees it when its
// process ends, however that happens.
type guard struct {
	flock *flock.Flock
	// note is the file that names the holder. It is not the locked file, which
	// Windows lets nobody else read.
	note string
	// abandoned is the last holder, if it ended without releasing the lock.
	abandoned *Holder
}

// guard waits for the machine's lock until the deadline.
func (s *Store) guard(ctx context.Context, deadline time.Time) (*guard, error) {
	if err := prepareDir(s.options.Dir); err != nil {
		return nil, diskError("write", "the state folder "+s.options.Dir, err)
	}
	base := filepath.Join(s.options.Dir, s.name)
	g := &guard{flock: flock.New(base+lockExtension, flock.SetPermissions(0o600)), note: base + ".holder"}
	for attempt := 0; ; attempt++ {
		locked, err := g.flock.TryLock()
		if err != nil {
			return nil, diskError("write", "the lock file "+g.flock.Path(), err)
		}
		holder := g.readNote()
		if locked {
			g.abandoned = holder
			return g, nil
		}
		// A holder that has only just begun needs a moment to leave its name.
		if holder == nil && attempt >= 10 {
			holder = &Holder{}
		}
		switch {
		case holder == nil:
		case !time.Now().Before(deadline):
			return nil, &LockedError{Holder: *holder, Place: s.options.Dir}
		case attempt == 0:
			logWait(ctx, *holder)
		}
		if err := providers.Sleep(ctx, guardPoll); err != nil {
			return nil, err
		}
	}
}

func (g *guard) readNote() *Holder {
	var holder Holder
	if data, err := os.ReadFile(g.note); err != nil || json.Unmarshal(data, &holder) != nil {
		return nil
	}
	return &holder
}

// writeNote removes the note if holder is nil.
func (g *guard) writeNote(holder *Holder) error {
	if holder == nil {
		return os.RemoveAll(g.note)
	}
	data, err := json.Marshal(holder)
	if err == nil {
		err = os.WriteFile(g.note, data, 0o600)
	}
	if err != nil {
		return diskError("write", "the lock file "+g.note, err)
	}
	return nil
}

// free ends the lock. leave is a holder whose shared lock may still stand, so
// that the next run here can tell that it is dead.
func (g *guard) free(leave *Holder) error {
	return errors.Join(g.writeNote(leave), g.flock.Unlock())
}

func prepareDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if info, err := os.Stat(ignore); !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Size() > 0) {
		return err
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o600)
}

func logWait(ctx context.Context, holder Holder) {
	slog.WarnContext(ctx, "waiting for the state lock", "holder", holder.String())
}
