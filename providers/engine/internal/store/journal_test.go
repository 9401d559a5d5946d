package store_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/kloi/kloi/graph/seeded"
	"github.com/kloi/kloi/providers/engine/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

// killed copies the files as a process that died now would leave them, its journal edited.
func killed(t *testing.T, path string, edit func([]byte) []byte) string {
	copied := filepath.Join(t.TempDir(), "engine.db")
	check(os.WriteFile(copied, must(os.ReadFile(path)), 0o600))
	check(os.WriteFile(copied+"-journal", edit(must(os.ReadFile(path+"-journal"))), 0o600))
	return copied
}

func holds(db *store.DB, want map[string]string) error {
	return db.View(func(tx *store.Tx) error {
		keys, back := slices.Collect(tx.Keys("k", "")), slices.Collect(tx.KeysBack("k", ""))
		got := map[string]string{}
		for _, key := range keys {
			got["k"+key] = string(tx.Bytes("k" + key))
		}
		if slices.Reverse(back); !maps.Equal(got, want) || !slices.Equal(keys, back) {
			return fmt.Errorf("holds %q, and backwards %q; want %q", keys, back, slices.Sorted(maps.Keys(want)))
		}
		return nil
	})
}

func TestEveryCommitSurvivesAKillAndNoFailedOne(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		path := filepath.Join(t.TempDir(), "engine.db")
		db, want := must(store.Open(path, store.Options{Exclusive: true})), map[string]string{}
		for step := range rapid.IntRange(1, 20).Draw(r, "steps") {
			next, fails := maps.Clone(want), rapid.IntRange(0, 4).Draw(r, "fails") == 4
			from, size := rapid.IntRange(0, 30).Draw(r, "from"), rapid.SampledFrom([]int{-1, -1, 0, 100, 1500, 9000}).Draw(r, "size")
			err := db.Update(func(tx *store.Tx) error {
				for i := range rapid.IntRange(1, 15).Draw(r, "keys") {
					if key := fmt.Sprintf("k%02d", from+i); size < 0 {
						tx.Delete(key)
						delete(next, key)
					} else {
						next[key] = strings.Repeat(string(rune('a'+step)), size)
						tx.PutBytes(key, []byte(next[key]))
					}
				}
				if fails {
					return errors.New("refused")
				}
				return nil
			})
			if !fails {
				want = must(next, err)
			}
			check(holds(db, want))
		}
		copied := killed(t, path, slices.Clone)
		check(db.Close())
		for _, path := range []string{path, copied} {
			again := must(store.Open(path, store.Options{}))
			check(holds(again, want))
			if left := must(os.ReadDir(filepath.Dir(path))); len(left) != 1 {
				r.Fatalf("%v are left", left)
			}
		}
	})
}

func TestAWriteThatWasCutShortIsLeftOutWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "engine.db")
	db := must(store.Open(path, store.Options{Exclusive: true}))
	defer db.Close()
	for _, value := range []string{"first", "second"} {
		check(db.Update(func(tx *store.Tx) error {
			tx.PutBytes("k1", []byte(value))
			tx.PutBytes("k2", []byte(value))
			return nil
		}))
	}
	for _, edit := range []func([]byte) []byte{
		func(data []byte) []byte { return data[:len(data)-10] },
		func(data []byte) []byte { return append(data[:len(data)-10], make([]byte, 100)...) },
	} {
		check(holds(must(store.Open(killed(t, path, edit), store.Options{})), map[string]string{"k1": "first", "k2": "first"}))
	}
}
