package state_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/kloi/kloi/state"
)

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".kloi")
	for _, store := range []*state.Store{local(dir), shared(dir, newBucket())} {
		wantRead(t, store)
		if holders := must(store.Holders(t.Context())); len(holders) != 0 {
			t.Fatalf("holders are %v", holders)
		}
	}
	wantRecords(t, must(local(dir).ReadCached()))
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the folder was made: %v", err)
	}
}

func TestFilesArePrivateAndIgnored(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mon équipe", ".kloi")
	apply(local(dir), record("vpc", "v1"))
	if got := string(must(os.ReadFile(filepath.Join(dir, ".gitignore")))); got != "*\n" {
		t.Errorf(".gitignore is %q", got)
	}
	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, stateFile): 0o600} {
		if got := must(os.Stat(path)).Mode().Perm(); got != want && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %o, want %o", path, got, want)
		}
	}
}

func TestStateFollowsAnySeriesOfChanges(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		stores := []*state.Store{local(must(os.MkdirTemp(root, "")))}
		if rapid.Bool().Draw(t, "shared") {
			b := newBucket()
			stores = []*state.Store{shared(must(os.MkdirTemp(root, "")), b), shared(must(os.MkdirTemp(root, "")), b)}
		}
		want := map[state.Key]state.Record{}
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			store := stores[rapid.IntRange(0, len(stores)-1).Draw(t, "machine")]
			held := lock(store)
			if !reflect.DeepEqual(held.Records(), want) {
				t.Fatalf("locked with %v, want %v", held.Records(), want)
			}
			for range rapid.IntRange(0, 3).Draw(t, "changes") {
				r := record(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"), rapid.SampledFrom([]string{"", "x", "é\xff"}).Draw(t, "template"))
				if rapid.Bool().Draw(t, "put") {
					check(held.Put(r))
					want[r.Key] = r
				} else {
					check(held.Delete(r.Key))
					delete(want, r.Key)
				}
			}
			if got := must(store.Read(t.Context())); !reflect.DeepEqual(got, want) {
				t.Fatalf("read %v during the run, want %v", got, want)
			}
			check(held.Release(t.Context()))
		}
	})
}

func TestConcurrentPutsAndReads(t *testing.T) {
	store := local(t.TempDir())
	held := lock(store)
	var want []state.Record
	var running sync.WaitGroup
	for i := range 200 {
		r := record(fmt.Sprint("stack-", i), strings.Repeat(fmt.Sprint(i), 1000))
		want = append(want, r)
		running.Go(func() {
			check(held.Put(r))
			if i%40 == 0 && must(store.Read(t.Context()))[r.Key].ID != r.ID {
				t.Errorf("%s is not in the file after Put", r.ID)
			}
		})
	}
	running.Wait()
	check(held.Release(t.Context()))
	check(held.Release(t.Context()))
	wantError(t, held.Put(record("late", "")), "released")
	wantRead(t, store, want...)
}

func TestTemplatesAreStoredOnceAndShed(t *testing.T) {
	dir := t.TempDir()
	for version := range 10 {
		template := strings.Repeat(fmt.Sprint(version), 100_000)
		var records []state.Record
		for i := range 20 {
			records = append(records, record(fmt.Sprint(i), template))
		}
		apply(local(dir), records...)
	}
	if used := len(bytes.TrimRight(must(os.ReadFile(filepath.Join(dir, stateFile))), "\x00")); used > 800_000 {
		t.Fatalf("the file has grown to %d bytes", used)
	}
}

func TestConfigsAndWorkspacesAreKeptApart(t *testing.T) {
	for name, remote := range map[string]*state.Remote{"local": nil, "shared": {Store: newBucket(), URL: "s3://bucket"}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			open := func(config, workspace string) *state.Store {
				return must(state.New(state.Options{Dir: dir, Config: config, Workspace: workspace, Remote: remote}))
			}
			configs := []string{"a", "A", "a@b", "a.b", "../a", "https://example.com/a?token=hunter2"}
			workspaces := []string{"b", "B", "b.db", "default"}
			for _, config := range configs {
				for _, workspace := range workspaces {
					apply(open(config, workspace), record(config+" "+workspace, ""))
				}
			}
			for _, config := range configs {
				wantRead(t, open(config, "B"), record(config+" B", ""))
				want := map[state.Key]string{key(config + " B"): "B", key(config + " b.db"): "b.db", key(config + " default"): "default"}
				if got := must(open(config, "b").Holders(t.Context())); !maps.EqualFunc(got, want, func(held []state.Holding, workspace string) bool {
					return len(held) == 1 && held[0].Workspace == workspace
				}) {
					t.Errorf("holders are %v, want %v", got, want)
				}
			}
			for _, entry := range must(os.ReadDir(dir)) {
				if name := entry.Name(); name != strings.ToLower(name) || strings.Contains(name, "hunter2") {
					t.Errorf("a file is named %s", name)
				}
			}
		})
	}
}

func TestBadWorkspaceNames(t *testing.T) {
	for _, name := range []string{"..", "a/b", `a\b`, "a b", "-a", "a@b", "a!b", "é", "\u212a", "a\n", strings.Repeat("a", 65)} {
		_, err := state.New(state.Options{Workspace: name})
		wantError(t, err, "cannot name a workspace")
	}
}

func TestSecondRunIsToldWhoHoldsTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := local(t.TempDir())
		held := must(store.Lock(t.Context(), "destroy \x1b[2J", 0))
		_, err := store.Lock(t.Context(), "apply", time.Second)
		if locked, ok := errors.AsType[*state.LockedError](err); !ok || locked.Holder.PID != os.Getpid() {
			t.Fatalf("error is %v", err)
		}
		wantError(t, err, must(os.Hostname()), `"destroy \x1b[2J" since 2000-01-01`, "--lock-timeout")
		_, err = store.Unlock(t.Context())
		wantError(t, err, "still running")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err = store.Lock(ctx, "apply", time.Hour); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a cancelled wait gave %v", err)
		}

		time.AfterFunc(time.Second, func() { check(errors.Join(held.Put(record("vpc", "")), held.Release(t.Context()))) })
		next := must(store.Lock(t.Context(), "apply", time.Minute))
		wantRecords(t, next.Records(), record("vpc", ""))
		check(next.Release(t.Context()))
		if holder := must(store.Unlock(t.Context())); holder != nil {
			t.Fatalf("unlock found %v", holder)
		}
	})
}

// child runs the current test again in another process, with KLOI_TEST_CHILD set.
func child(t *testing.T, value string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "KLOI_TEST_CHILD="+value)
	return cmd
}

func TestKilledProcessLosesNoCommit(t *testing.T) {
	if dir := os.Getenv("KLOI_TEST_CHILD"); dir != "" {
		held := lock(local(dir))
		for i := 0; ; i++ {
			check(held.Put(record(fmt.Sprint(i), strings.Repeat(fmt.Sprint(i), 3000))))
			fmt.Println(i)
		}
	}
	dir := t.TempDir()
	cmd := child(t, dir)
	output := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	var committed []string
	for range 20 {
		committed = append(committed, strings.TrimSpace(must(output.ReadString('\n'))))
	}
	if records := must(local(dir).Read(t.Context())); len(records) < 20 {
		t.Errorf("read %d records during the run", len(records))
	}
	check(cmd.Process.Kill())
	committed = slices.Concat(committed, strings.Fields(string(must(io.ReadAll(output)))))
	wantError(t, cmd.Wait(), "")

	if holder := must(local(afterKill(t, dir)).Unlock(t.Context())); holder == nil || holder.PID != cmd.Process.Pid {
		t.Errorf("unlock found %v, want pid %d", holder, cmd.Process.Pid)
	}
	held := lock(local(dir))
	check(held.Release(t.Context()))
	for _, name := range committed {
		if held.Records()[key(name)].ID != name {
			t.Fatalf("record %s was lost", name)
		}
	}
}

func BenchmarkRead2000(b *testing.B) {
	for name, distinct := range map[string]int{"one template": 1, "all different": 2000} {
		b.Run(name, func(b *testing.B) {
			var records []state.Record
			for i := range 2000 {
				r := fullRecord()
				r.Key, r.Intent = key(fmt.Sprint(i)), nil
				r.Deployment.Template = strings.Repeat(fmt.Sprintf("%9d\n", i%distinct), 1000)
				records = append(records, r)
			}
			store := local(b.TempDir())
			apply(store, records...)
			b.ReportAllocs()
			for b.Loop() {
				must(store.Read(b.Context()))
			}
		})
	}
}
