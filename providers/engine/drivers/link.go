package drivers

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const linkNote = "link "

// onlyLinks is embedded in a resource that is nothing but changes to others.
type onlyLinks struct{}

func (onlyLinks) create(*call) error { return nil }

// links are parts that a resource adds to others, which the stack may not own:
// a rule in a group, a policy on a user. The checkpoint lists those that it
// added, as JSON, and no other is ever changed or removed.
type links[L comparable] struct {
	exists func(L) (bool, error)
	// put adds a link, or brings it up to date.
	put    func(L) error
	remove func(L) error
	// shareable says that a link which is there already will do as it is.
	shareable bool
}

// set puts the wanted links, then removes the others that it once added.
func (l links[L]) set(c *call, wanted ...L) error {
	if err := each(wanted, func(link L) error { return l.hold(c, link) }); err != nil {
		return err
	}
	return each(slices.Sorted(maps.Keys(c.Checkpoint)), func(note string) error {
		encoded, isLink := strings.CutPrefix(note, linkNote)
		if !isLink {
			return nil
		}
		var link L
		if err := json.Unmarshal([]byte(encoded), &link); err != nil || slices.Contains(wanted, link) {
			return err
		}
		if err := unlessGone(l.remove(link)); err != nil {
			return err
		}
		return c.note(note, "")
	})
}

func (l links[L]) hold(c *call, link L) error {
	encoded, err := json.Marshal(link)
	if err != nil {
		return err
	}
	note := linkNote + string(encoded)
	if c.Checkpoint[note] != "" {
		return l.put(link)
	}
	defer c.lockName(note)()
	exists, err := l.exists(link)
	switch {
	case err != nil || exists && l.shareable:
		return err
	case exists:
		return fmt.Errorf("%v already exists, and this resource did not create it; remove one of the two", link)
	}
	return c.attempt(note, func() error { return l.put(link) }, nil)
}
