package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// Consent is what the user allows, beyond having approved a plan.
type Consent struct {
	// DataLoss holds the STACK.Resource addresses whose data may go.
	DataLoss []string
	// OnlyAdditions refuses to remove or replace anything, whenever that comes to
	// light. It is for a run that nobody approved.
	OnlyAdditions bool
}

// Unconsented returns the plan's losses that are not among the addresses.
func (p *Plan) Unconsented(addresses []string) []Loss {
	return filter(p.Losses(), func(loss Loss) bool { return !slices.Contains(addresses, loss.Address) })
}

// Permit refuses a plan that certainly goes beyond the consent. A loss that is
// only possible is settled later, before its own stack is touched.
func (p *Plan) Permit(consent Consent) error {
	certain := filter(p.Unconsented(consent.DataLoss), func(loss Loss) bool { return loss.Certain })
	if err := lossError(certain); err != nil || !consent.OnlyAdditions {
		return err
	}
	var going []string
	for _, s := range p.Stacks {
		if s.Action == Delete {
			going = append(going, "the stack "+s.ID)
			continue
		}
		going = append(going, addressesOf(s.ID, filter(s.Resources, Resource.Destructive))...)
	}
	return unapprovedError(going)
}

// PermitChangeSet passes AWS's verdict on a stack through the guard. now is the
// plan from Again that it was asked about. A loss that is still possible counts.
func (s *Stack) PermitChangeSet(now *Stack, set providers.ChangeSet, consent Consent) error {
	d := now.Work.draft
	verdict := d.reconcile(ResourcesOf(set))
	if set.Unjudged == "" {
		return s.permit(verdict, consent, true)
	}
	// Only the plan knows what leaves a nested stack, and whether a policy keeps it.
	for _, ours := range now.Resources {
		at := slices.IndexFunc(verdict, func(r Resource) bool { return r.ID == ours.ID && r.Action == template.MayReplace })
		if at >= 0 && ours.Action == template.Remove && !d.unread {
			verdict[at] = ours
		}
	}
	if err := s.permit(verdict, consent, true); err != nil {
		return fmt.Errorf("%w\nAWS could not look inside the nested stacks, so what kloi cannot rule out there counts: %s", err, set.Unjudged)
	}
	return nil
}

// permit tests what has come to light about a stack since its plan was shown.
func (s *Stack) permit(resources []Resource, consent Consent, final bool) error {
	shown := map[string]template.Action{}
	for _, r := range filter(s.Resources, Resource.Destructive) {
		shown[r.ID] = r.Action
	}
	going := filter(resources, Resource.Destructive)
	losses := filter(lossesOf(s.ID, going), func(loss Loss) bool {
		return (loss.Certain || final) && !slices.Contains(consent.DataLoss, loss.Address)
	})
	if err := lossError(losses); err != nil {
		return err
	}
	if consent.OnlyAdditions {
		return unapprovedError(addressesOf(s.ID, going))
	}
	if len(s.Reasons) > 0 {
		return nil // the plan said that it could not show everything
	}
	unshown := filter(going, func(r Resource) bool {
		return shown[r.ID] == "" || r.Action == template.Remove && shown[r.ID] != template.Remove
	})
	if len(unshown) > 0 {
		return fmt.Errorf("it would now remove or replace %s, which the plan did not show; plan again to see why", brief(addressesOf(s.ID, unshown)))
	}
	return nil
}

func lossError(losses []Loss) error {
	var errs []error
	for _, loss := range losses {
		fate := map[template.Action]string{
			template.Remove: "would be removed", template.Replace: "would be replaced", template.MayReplace: "may be replaced",
		}[loss.Resource.Action]
		errs = append(errs, fmt.Errorf("%s (%s) holds data and %s; --yes is no consent to that: pass --allow-data-loss %s",
			loss.Address, loss.Resource.Type, fate, loss.Address))
	}
	return errors.Join(errs...)
}

func unapprovedError(going []string) error {
	if len(going) == 0 {
		return nil
	}
	return fmt.Errorf("this removes or replaces %s, and there is no terminal to ask at; pass --yes to approve it", brief(going))
}

func addressesOf(id string, resources []Resource) []string {
	addresses := make([]string, len(resources))
	for i, r := range resources {
		addresses[i] = id + "." + r.ID
	}
	return addresses
}

func brief(names []string) string {
	const most = 5
	if len(names) > most+1 {
		names = append(slices.Clone(names[:most]), fmt.Sprintf("%d more", len(names)-most))
	}
	return list(names)
}
