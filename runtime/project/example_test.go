package project_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/kloi/kloi/runtime/config"
	"github.com/kloi/kloi/runtime/executor"
	"github.com/kloi/kloi/runtime/project"
)

// The resource of "flaky" is told to fail, which only the built-in engine heeds.
const exampleConfig = `
stacks.defaults(region = "eu-west-1")

def topic(**attributes):
    return {"Resources": {"Topic": dict(Type = "AWS::SNS::Topic", **attributes)}}

stacks.add(stacks.new(name = "alerts", template = topic()))
stacks.add(stacks.new(name = "flaky", template = topic(Metadata = {"kloi": {"Fails": "create"}})))
`

func Example() {
	dir, err := os.MkdirTemp("", "kloi")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	source := filepath.Join(dir, "config.star")
	if err := os.WriteFile(source, []byte(exampleConfig), 0o600); err != nil {
		log.Panic(err)
	}

	ctx := context.Background()
	p, err := project.Open(project.Options{Config: config.Options{Source: source}, Local: true})
	if err != nil {
		log.Panic(err)
	}
	defer p.Close()

	plan, err := p.Plan(ctx, project.PlanOptions{})
	if err != nil {
		log.Panic(err)
	}
	for _, stack := range plan.Stacks {
		fmt.Println("plan:", stack.ID, stack.Action)
	}

	for range 2 {
		report, err := p.Apply(ctx, project.ApplyOptions{})
		if err != nil && !errors.Is(err, project.ErrIncomplete) {
			log.Panic(err) // nothing was changed
		}
		for _, stack := range report.Stacks {
			if stack.Result == executor.Failed {
				fmt.Println("apply:", stack.ID, "failed at", stack.Failure.Resource)
			} else {
				fmt.Println("apply:", stack.ID, stack.Result)
			}
		}
	}
	// Output:
	// plan: alerts create
	// plan: flaky create
	// apply: alerts created
	// apply: flaky failed at Topic
	// apply: alerts unchanged
	// apply: flaky failed at Topic
}
