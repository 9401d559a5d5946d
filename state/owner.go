package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// stored is a record as a file holds it.
type stored struct {
	Record
	// Folder is a hash of the folder that it was written from.
	Folder string `json:"folder,omitempty"`
}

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
	dir, remembered := os.DirFS(s.options.Dir), map[string]string{}
	local, _ := fs.Glob(dir, "*@*"+fileExtension) // the patterns are well formed
	copies, _ := fs.Glob(dir, copyDirPrefix+"*/*@*"+fileExtension)
	for _, name := range slices.Concat(local, copies) {
		if strings.HasPrefix(path.Base(name), configPrefix(s.options.Config)) {
			continue
		}
		other := fileAt(filepath.Join(s.options.Dir, name))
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
// would pass for orphans. It is ours if it has one of our stacks or, as after a
// rename of them all, if this folder wrote one of its records.
func (s *Store) checkOwner(shared image) error {
	if len(s.options.Stacks) == 0 {
		return nil
	}
	ours := make(map[Key]bool, len(s.options.Stacks))
	for _, key := range s.options.Stacks {
		ours[key] = true
	}
	var strangers []string
	for _, data := range shared.records {
		var record stored
		if json.Unmarshal([]byte(data), &record) != nil {
			return nil // decoding reports it
		}
		if key := record.Key; ours[key] || ours[Key{Region: key.Region, Name: key.Name}] || record.Folder == s.folder {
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
