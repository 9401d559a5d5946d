package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// addressName is the file, beside a copy of shared state, that holds its URL.
const addressName = "address"

func (s *Store) noteAddress() error {
	note := filepath.Join(filepath.Dir(s.copyFile().path), addressName)
	if err := os.WriteFile(note, []byte(s.options.Remote.URL), 0o600); err != nil {
		return diskError("write", note, err)
	}
	return nil
}

// loadLocal refuses to begin afresh where the state has been shared. Such a run
// would go without the team's lock, and know neither its accounts nor its orphans.
func (s *Store) loadLocal() (image, error) {
	latest := s.latestFile()
	if latest == s.localFile() {
		return latest.loadOrEmpty()
	}
	address, _ := os.ReadFile(filepath.Join(filepath.Dir(latest.path), addressName)) // the advice holds without it
	return image{}, fmt.Errorf("the state of this config and workspace is shared, and this run does not say so; pass --state %s, or delete %s to begin a local one",
		cmp.Or(string(address), "URL"), latest.path)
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

// checkOwner refuses shared state that looks like another config's, whose stacks
// would pass for orphans. It is ours if it has one of the config's stacks or, as
// after a rename of them all, one that this folder already held.
func (s *Store) checkOwner(shared, mine image) error {
	if len(s.options.Stacks) == 0 {
		return nil
	}
	ours := make(map[Key]bool, len(s.options.Stacks))
	for _, key := range s.options.Stacks {
		ours[key] = true
	}
	var strangers []string
	for name, data := range shared.records {
		var record Record
		if json.Unmarshal([]byte(data), &record) != nil {
			return nil // decoding reports it
		}
		if key := record.Key; ours[key] || ours[Key{Region: key.Region, Name: key.Name}] || mine.records[name] != "" {
			return nil
		}
		if !record.Gone() {
			strangers = append(strangers, record.Key.String())
		}
	}
	if len(strangers) == 0 {
		return nil
	}
	return fmt.Errorf("%s looks like another config's state: it holds the stack %s and none of this config's; "+
		"give this config a prefix of its own; if that stack is its orphan, put it back in the config for one apply, or destroy it with --from-state and --state",
		s.options.Remote.address(s.objectName()), slices.Min(strangers))
}
