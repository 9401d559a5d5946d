// Package state remembers what was deployed, and holds the lock that lets one
// run change it at a time.
//
// Each config and workspace has one bbolt file. Shared state keeps that file in
// an object store, and a copy beside the config, to which a run commits first.
// A file that cannot be trusted is reported and left as it is.
package state

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kloi/kloi/providers"
)

// Options says where state is kept.
type Options struct {
	// Dir is made on the first write, and ignored by git.
	Dir string
	// Config and Workspace name the file. With shared state, Config must be the
	// same on every machine. An empty Workspace is "default".
	Config, Workspace string
	// Remote is nil for local state.
	Remote *Remote
	// Stacks, if given, are the config's, with no account where it names none.
	// Shared state that has nothing to do with them is refused.
	Stacks []Key
}

// Remote is the place of shared state.
type Remote struct {
	Store  providers.ObjectStore
	Prefix string
	// URL is the address of Prefix. It appears in messages, and tells this
	// machine's copies of different shared states apart.
	URL string
}

// Store is the state of one config and workspace.
type Store struct {
	options Options
	// name is the name of its files and objects, less the extension.
	name string
}

// New checks the options. It reads and writes nothing.
func New(options Options) (*Store, error) {
	if options.Workspace == "" {
		options.Workspace = "default"
	}
	if !validWorkspace(options.Workspace) {
		return nil, fmt.Errorf("%q cannot name a workspace: use up to %d letters, digits, dots, hyphens and underscores, starting with a letter or digit",
			options.Workspace, maxName)
	}
	return &Store{options: options, name: configPrefix(options.Config) + escapeCase(options.Workspace)}, nil
}

// Read returns every record. It takes no lock and leaves nothing behind. Shared
// state is fetched, and records that this machine never uploaded are laid over it.
func (s *Store) Read(ctx context.Context) (map[Key]Record, error) {
	if s.options.Remote == nil {
		contents, err := s.loadLocal()
		if err != nil {
			return nil, err
		}
		return contents.decode()
	}
	// This order misses no record that another run uploads in between.
	mine, err := s.unshared()
	if err != nil {
		return nil, err
	}
	shared, _, err := s.download(ctx)
	if err = cmp.Or(err, s.checkOwner(shared, mine)); err != nil {
		return nil, err
	}
	shared.overlay(mine, newest)
	return shared.decode()
}

// ReadCached returns the records as this machine last held them, without the
// network. A caller that has not run the config cannot know that the state is
// shared, so with no Remote and no local file it reads the latest copy.
func (s *Store) ReadCached() (map[Key]Record, error) {
	if s.options.Remote == nil {
		return s.latestFile().records()
	}
	if !s.copyFile().exists() && !s.localFile().exists() {
		return nil, fmt.Errorf("this machine has no copy of the state in %s, which an apply leaves; run the command without --no-refresh", s.options.Remote.URL)
	}
	mine, err := s.unshared()
	if err != nil {
		return nil, err
	}
	return mine.decode()
}

// Holding is another workspace's record of a stack.
type Holding struct {
	Workspace, StackID string
	Claim              int
}

// Holders returns the stacks that the config's other workspaces have a record of.
func (s *Store) Holders(ctx context.Context) (map[Key][]Holding, error) {
	workspaces, err := s.otherWorkspaces(ctx)
	if err != nil {
		return nil, err
	}
	held := make([]map[Key]Record, len(workspaces))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, workspace := range workspaces {
		group.Go(func() error {
			options := s.options
			options.Workspace, options.Stacks = workspace, nil
			other, err := New(options)
			if err != nil {
				return err
			}
			var records map[Key]Record
			if options.Remote != nil {
				records, err = other.Read(ctx)
			} else { // it may share its state although this one does not
				records, err = other.ReadCached()
			}
			if err != nil {
				return fmt.Errorf("workspace %s: %w", workspace, err)
			}
			held[i] = records
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	holders := map[Key][]Holding{}
	for i, records := range held {
		for key, record := range records {
			holders[key] = append(holders[key], Holding{workspaces[i], record.Stack.ID, record.Claim})
		}
	}
	return holders, nil
}

func (s *Store) otherWorkspaces(ctx context.Context) ([]string, error) {
	prefix := configPrefix(s.options.Config)
	var names []string
	for _, held := range s.filesOf(prefix + "*") {
		names = append(names, filepath.Base(held.path))
	}
	if remote := s.options.Remote; remote != nil {
		keys, err := remote.Store.List(ctx, remote.key(prefix))
		if err != nil {
			return nil, fmt.Errorf("cannot list the workspaces in %s: %w", remote.URL, err)
		}
		for _, key := range keys {
			names = append(names, strings.TrimSuffix(path.Base(key), packedExtension))
		}
	}
	var workspaces []string
	for _, name := range names {
		if workspace, ok := workspaceOf(name, prefix); ok && workspace != s.options.Workspace {
			workspaces = append(workspaces, workspace)
		}
	}
	slices.Sort(workspaces)
	return slices.Compact(workspaces), nil
}

func (s *Store) localFile() file { return s.fileIn("") }

// copyFile is this machine's copy of the shared state.
func (s *Store) copyFile() file {
	return s.fileIn(copyDirPrefix + shortHash(strings.TrimRight(s.options.Remote.URL, "/")))
}

func (s *Store) fileIn(dir string) file {
	return fileAt(filepath.Join(s.options.Dir, dir, s.name+fileExtension))
}

// filesOf returns the folder's local files and copies whose names fit a glob. A
// folder that cannot be listed has none; reading the local file reports why.
func (s *Store) filesOf(name string) []file {
	var files []file
	for _, dir := range []string{"", copyDirPrefix + "*/"} {
		found, _ := fs.Glob(os.DirFS(s.options.Dir), dir+name+fileExtension)
		for _, path := range found {
			files = append(files, fileAt(filepath.Join(s.options.Dir, path)))
		}
	}
	return files
}

// latestFile returns the local file, unless there is none but there are copies of
// shared state; then it is the one that was written last.
func (s *Store) latestFile() file {
	latest, at := s.localFile(), time.Time{}
	if latest.exists() {
		return latest
	}
	for _, candidate := range s.filesOf(s.name) {
		if info, err := os.Stat(candidate.path); err == nil && info.ModTime().After(at) {
			latest, at = candidate, info.ModTime()
		}
	}
	return latest
}
