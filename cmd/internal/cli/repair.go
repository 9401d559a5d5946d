package cli

import (
	"fmt"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/runtime/executor"
	"github.com/kloi/kloi/runtime/project"
)

// rollbackFlags belong to the commands that start a rollback and wait for it.
type rollbackFlags struct {
	Stack string `arg:""`
	pollFlag
}

func (f rollbackFlags) follow(s *session, start func(*project.Project, func(executor.Event)) (providers.Status, error)) error {
	p, err := s.open(f.Poll)
	if err != nil {
		return err
	}
	progress := s.view.Progress()
	status, err := start(p, progress.Event)
	progress.Close()
	if err != nil {
		return err
	}
	s.view.Done(fmt.Sprintf("%s is now %s.", f.Stack, status), map[string]any{"stack": f.Stack, "status": status})
	if status.Failed() {
		return exitFailure
	}
	return nil
}

type cancelCommand struct{ rollbackFlags }

func (*cancelCommand) examples() []string { return []string{"kloi cancel app"} }

func (c *cancelCommand) run(s *session) error {
	return c.follow(s, func(p *project.Project, onEvent func(executor.Event)) (providers.Status, error) {
		return p.Cancel(s.ctx, c.Stack, onEvent)
	})
}

type recoverCommand struct {
	Skip []string `placeholder:"RESOURCE" help:"Leave a resource that cannot be rolled back as it is."`
	rollbackFlags
}

func (*recoverCommand) examples() []string {
	return []string{"kloi recover app", "kloi recover app --skip Database"}
}

func (c *recoverCommand) run(s *session) error {
	return c.follow(s, func(p *project.Project, onEvent func(executor.Event)) (providers.Status, error) {
		return p.Recover(s.ctx, c.Stack, c.Skip, onEvent)
	})
}

type forgetCommand struct {
	Stacks []string `arg:"" name:"stack"`
}

func (*forgetCommand) examples() []string { return []string{"kloi forget old-app"} }

func (c *forgetCommand) run(s *session) error {
	p, err := s.open(0)
	if err != nil {
		return err
	}
	ids, err := p.Forget(s.ctx, c.Stacks)
	if err == nil {
		s.view.Done(fmt.Sprintf("Forgot %s. Nothing was deleted.", strings.Join(ids, ", ")), map[string]any{"forgotten": ids})
	}
	return err
}

type unlockCommand struct{}

func (*unlockCommand) examples() []string { return []string{"kloi unlock --workspace prod"} }

func (*unlockCommand) run(s *session) error {
	p, err := s.open(0)
	if err != nil {
		return err
	}
	holder, err := p.Unlock(s.ctx)
	if err != nil {
		return err
	}
	text := "The state is not locked."
	if holder != nil {
		text = fmt.Sprintf("Freed the lock of %s.", holder)
	}
	s.view.Done(text, map[string]any{"unlocked": holder != nil, "holder": holder})
	return nil
}
