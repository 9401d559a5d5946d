//go:build unix

package state_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

// A limit on the size of a process's files fails writes as a full disk does.
func TestFullDiskKeepsWhatWasCommitted(t *testing.T) {
	if dir := os.Getenv("KLOI_TEST_CHILD"); dir != "" {
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}))
		held := lock(local(dir))
		wantError(t, held.Put(record("large", strings.Repeat("x", 2<<20))), stateFile, "the disk has room")
		check(held.Release(t.Context()))
		return
	}
	dir := t.TempDir()
	apply(local(dir), record("vpc", "v1"))
	if output, err := child(t, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	apply(local(dir), record("app", "v1"))
	wantRead(t, local(dir), record("vpc", "v1"), record("app", "v1"))
}
