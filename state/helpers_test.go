package state_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

const (
	stateFile   = "config.star@default.db"
	stateObject = "team/" + stateFile + ".gz"
	lockObject  = "team/config.star@default.lock"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func key(name string) state.Key {
	return state.Key{Account: "123456789012", Region: "eu-west-1", Name: name}
}

func record(name, template string) state.Record {
	return state.Record{Key: key(name), ID: name, Deployment: &state.Deployment{Template: template}}
}

func local(dir string) *state.Store {
	return must(state.New(state.Options{Dir: dir, Config: "config.star"}))
}

func sharedOptions(dir string, store providers.ObjectStore) state.Options {
	return state.Options{Dir: dir, Config: "config.star", Remote: &state.Remote{Store: store, Prefix: "team", URL: "s3://bucket/team"}}
}

func shared(dir string, store providers.ObjectStore) *state.Store {
	return must(state.New(sharedOptions(dir, store)))
}

func lock(store *state.Store) *state.Lock {
	return must(store.Lock(context.Background(), "apply", 0))
}

// apply is a whole run that stores the records.
func apply(store *state.Store, records ...state.Record) {
	held := lock(store)
	check(held.Put(records...))
	check(held.Release(context.Background()))
}

func byKey(records ...state.Record) map[state.Key]state.Record {
	keyed := map[state.Key]state.Record{}
	for _, r := range records {
		keyed[r.Key] = r
	}
	return keyed
}

func wantRecords(t *testing.T, got map[state.Key]state.Record, want ...state.Record) {
	t.Helper()
	if !reflect.DeepEqual(got, byKey(want...)) {
		t.Fatalf("records are\n%s\nwant\n%s", must(json.Marshal(slices.Collect(maps.Values(got)))), must(json.Marshal(want)))
	}
}

func wantRead(t *testing.T, store *state.Store, want ...state.Record) {
	t.Helper()
	wantRecords(t, must(store.Read(t.Context())), want...)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error is %v, want one with %q", err, part)
		}
	}
}

// afterKill returns a folder as dir would be left if its run died this instant.
func afterKill(t *testing.T, dir string) string {
	left := filepath.Join(t.TempDir(), ".kloi")
	check(os.CopyFS(left, os.DirFS(dir)))
	return left
}

// bucket is an object store in memory. As in S3, a version is a hash of the data.
type bucket struct {
	mu      sync.Mutex
	objects map[string][]byte
	puts    map[string]int
}

func newBucket() *bucket { return &bucket{objects: map[string][]byte{}, puts: map[string]int{}} }

func (b *bucket) version(key string) string {
	if data, ok := b.objects[key]; ok {
		return fmt.Sprintf("%x", sha256.Sum256(data))
	}
	return ""
}

func (b *bucket) Get(_ context.Context, key string) ([]byte, string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.version(key) == "" {
		return nil, "", providers.ErrNotFound
	}
	return slices.Clone(b.objects[key]), b.version(key), nil
}

func (b *bucket) Put(_ context.Context, key string, data []byte, ifVersion string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.version(key) != ifVersion {
		return "", providers.ErrConflict
	}
	b.objects[key] = data
	b.puts[key]++
	return b.version(key), nil
}

func (b *bucket) List(_ context.Context, prefix string) ([]string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.objects)), func(key string) bool { return !strings.HasPrefix(key, prefix) }), nil
}

func (b *bucket) uploads() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.puts[stateObject]
}

// edit changes an object behind kloi's back.
func (b *bucket) edit(key string, change func([]byte) []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.objects[key] = change(slices.Clone(b.objects[key]))
}

var errNetwork = errors.New("network is down")

// link is one machine's connection to a bucket.
type link struct {
	*bucket
	down atomic.Bool
	// around, if set, stands between each write and the bucket.
	around func(key string, put func() (string, error)) (string, error)
}

func (l *link) Get(ctx context.Context, key string) ([]byte, string, error) {
	if l.down.Load() {
		return nil, "", errNetwork
	}
	return l.bucket.Get(ctx, key)
}

func (l *link) Put(ctx context.Context, key string, data []byte, ifVersion string) (string, error) {
	put := func() (string, error) { return l.bucket.Put(ctx, key, data, ifVersion) }
	switch {
	case l.down.Load():
		return "", errNetwork
	case l.around != nil:
		return l.around(key, put)
	}
	return put()
}
