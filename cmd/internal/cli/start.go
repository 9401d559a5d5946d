package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kloi/kloi/runtime/project"
)

type initCommand struct {
	Dir string `arg:"" optional:"" help:"The folder to write in, if not this one. No file is overwritten."`
}

func (*initCommand) examples() []string { return []string{"kloi init", "kloi init infra"} }

func (c *initCommand) run(s *session) error {
	files, err := project.Init(cmp.Or(c.Dir, "."))
	if err != nil {
		return err
	}
	s.view.Done("Wrote "+strings.Join(files, ", ")+".", map[string]any{"files": files})
	s.suggestNext(c.Dir, "rehearse it, with no AWS account, by running `kloi apply --all --local`")
	return nil
}

type copyCommand struct {
	Names []string `arg:"" name:"name" help:"The name of a live stack, or a glob."`
	regionFlag
	Dir string `placeholder:"DIR" help:"Write here, not in this folder. No file is overwritten."`
}

func (*copyCommand) examples() []string {
	return []string{"kloi copy network app --region eu-west-1 --dir infra"}
}

func (c *copyCommand) run(s *session) error {
	p, err := s.open(0)
	if err != nil {
		return err
	}
	copied, err := p.Copy(s.ctx, project.CopyOptions{Names: c.Names, Region: c.Region, Dir: cmp.Or(c.Dir, ".")})
	if err != nil {
		return err
	}
	for _, warning := range copied.Warnings {
		s.view.Warn(warning)
	}
	s.view.Done("Wrote "+strings.Join(copied.Files, ", ")+".",
		map[string]any{"stacks": copied.Stacks, "files": copied.Files, "warnings": append([]string{}, copied.Warnings...)})
	step := "compare it with the live stacks by running `kloi plan`"
	if s.line.Local { // simulated stacks belong to one folder, so there may be nothing to compare with
		step = "rehearse it by running `kloi apply --all --local`"
	}
	s.suggestNext(c.Dir, step)
	return nil
}

func (s *session) suggestNext(dir, step string) {
	if dir != "" {
		step += " in " + dir
	}
	s.view.Notice(fmt.Sprintf("Next, %s.", step))
	if source := configVariable(s.getenv); source != "" {
		s.view.Warn(fmt.Sprintf("KLOI_CONFIG names %s; unset it to use the new config", withoutTokens(source)))
	}
}
