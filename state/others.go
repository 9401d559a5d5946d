package state

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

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

// Neighbours returns, by stack id, the state files of the folder's other configs
// that remember a stack.
func (s *Store) Neighbours() (map[string]string, error) {
	remembered := map[string]string{}
	for _, other := range s.filesOf("*@*") {
		if strings.HasPrefix(filepath.Base(other.path), configPrefix(s.options.Config)) {
			continue
		}
		records, err := other.records()
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			remembered[record.Stack.ID] = other.path
		}
	}
	return remembered, nil
}
