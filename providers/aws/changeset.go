package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// cleanupGrace is how long an interrupted preview goes on in order to clean up.
const cleanupGrace = 10 * time.Second

func (p *provider) Preview(ctx context.Context, before *providers.Stack, request providers.Request) (providers.ChangeSet, error) {
	// An interruption stops a call that is still queued, but not one that has
	// left: its reply says what there is to clean up.
	granted, err := p.lane().limiter.acquire(ctx, forWrite, false)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return providers.ChangeSet{}, err
	}
	lasting, cancel := outlive(ctx)
	defer cancel()
	set, err := p.createChangeSet(prepaid(lasting, granted), before, request)
	if err == nil {
		set.Changes, err = p.changesOf(ctx, set.ID, "", secretsOf(request), 0)
	}
	if err == nil {
		return set, nil
	}
	if set.ID != "" {
		if left := p.discard(lasting, set); left != nil {
			err = fmt.Errorf("%w; its change set was left behind: %s", err, left.Error())
		}
	}
	return providers.ChangeSet{}, err
}

// outlive returns a context that ends cleanupGrace after ctx.
func outlive(ctx context.Context) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = providers.Sleep(lasting, cleanupGrace)
		cancel()
	})
	return lasting, func() {
		stop()
		cancel()
	}
}

func (p *provider) createChangeSet(ctx context.Context, before *providers.Stack, request providers.Request) (providers.ChangeSet, error) {
	name := request.Token
	if name == "" || name[0] <= '9' { // a name must start with a letter; a token need not
		name = "kloi-" + name
	}
	in := &cloudformation.CreateChangeSetInput{
		StackName:           &request.Name,
		ChangeSetName:       &name,
		ChangeSetType:       types.ChangeSetTypeCreate,
		ClientToken:         optional(request.Token),
		IncludeNestedStacks: new(true),
		Parameters:          parametersOf(request),
		Capabilities:        capabilitiesOf(request),
		Tags:                tagsOf(request),
		NotificationARNs:    request.Notifications,
		RoleARN:             optional(request.ServiceRole),
	}
	in.TemplateBody, in.TemplateURL = sourceOf(request.Template)
	if before != nil && before.Status != providers.ReviewInProgress {
		in.StackName, in.ChangeSetType = new(cmp.Or(before.ID, request.Name)), types.ChangeSetTypeUpdate
	}
	set := providers.ChangeSet{MadeStack: before == nil}
	out, err := invoke(ctx, p, p.submit("CreateChangeSet", request), (*api).CreateChangeSet, in)
	if err == nil {
		set.ID, set.StackID = *out.Id, aws.ToString(out.StackId)
		return set, nil
	}
	if !details(err).doubtful {
		return set, err
	}
	// The name is ours alone, so a change set that has it came from the lost attempt.
	made, lookErr := invoke(ctx, p, p.read("DescribeChangeSet", name), (*api).DescribeChangeSet,
		&cloudformation.DescribeChangeSetInput{StackName: in.StackName, ChangeSetName: &name})
	if errors.Is(lookErr, providers.ErrNotFound) {
		return set, err
	}
	if lookErr != nil {
		return set, unknownOutcome(err)
	}
	set.ID, set.StackID = aws.ToString(made.ChangeSetId), aws.ToString(made.StackId)
	return set, nil
}

// changesOf waits for a change set and returns its changes, with those of the
// change sets nested in it.
func (p *provider) changesOf(ctx context.Context, id, prefix string, secrets []string, depth int) ([]providers.Change, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("%s: stacks are nested more than %d deep", prefix, maxNesting)
	}
	first, err := p.awaitChangeSet(ctx, id)
	if err != nil {
		return nil, err
	}
	if first.Status != types.ChangeSetStatusCreateComplete {
		return nil, p.changeSetFailure(ctx, p.firstToFail(ctx, first), secrets)
	}
	listed, err := allPages(ctx, func(ctx context.Context, token *string) ([]types.Change, *string, error) {
		if token == nil {
			return first.Changes, first.NextToken, nil
		}
		page, err := p.describeChangeSet(ctx, id, token)
		if err != nil {
			return nil, nil, err
		}
		return page.Changes, page.NextToken, nil
	})
	if err != nil {
		return nil, err
	}
	var changes []providers.Change
	for _, entry := range listed {
		if entry.ResourceChange == nil {
			continue
		}
		change := readChange(prefix, entry.ResourceChange)
		changes = append(changes, change)
		if child := aws.ToString(entry.ResourceChange.ChangeSetId); child != "" {
			nested, err := p.changesOf(ctx, child, change.Resource+".", secrets, depth+1)
			if err != nil && !errors.Is(err, providers.ErrNoChanges) {
				return nil, err
			}
			changes = append(changes, nested...)
		}
	}
	return changes, nil
}

func (p *provider) describeChangeSet(ctx context.Context, id string, token *string) (*cloudformation.DescribeChangeSetOutput, error) {
	return invoke(ctx, p, p.read("DescribeChangeSet", id), (*api).DescribeChangeSet,
		&cloudformation.DescribeChangeSetInput{ChangeSetName: &id, NextToken: token})
}

func (p *provider) awaitChangeSet(ctx context.Context, id string) (out *cloudformation.DescribeChangeSetOutput, err error) {
	err = p.until(ctx, func(age time.Duration) (bool, error) {
		out, err = p.describeChangeSet(ctx, id, nil)
		if errors.Is(err, providers.ErrNotFound) && age < p.pool.pace.lag {
			return false, nil // a new one may take a moment to show
		}
		return err == nil && out.Status != types.ChangeSetStatusCreatePending && out.Status != types.ChangeSetStatusCreateInProgress, err
	})
	return out, err
}

// until polls something other than a stack, which no listing can speed up.
func (p *provider) until(ctx context.Context, done func(age time.Duration) (bool, error)) error {
	for began := time.Now(); ; {
		if finished, err := done(time.Since(began)); finished || err != nil {
			return err
		}
		// Such things take seconds, not minutes, so they age faster than a stack.
		if err := providers.Sleep(ctx, p.pool.pace.interval(4*time.Since(began))); err != nil {
			return err
		}
	}
}

// firstToFail follows a failure down to the nested change set that has its cause.
// A parent's reason only names the child.
func (p *provider) firstToFail(ctx context.Context, set *cloudformation.DescribeChangeSetOutput) *cloudformation.DescribeChangeSetOutput {
	for range maxNesting {
		rest, nested := strings.CutPrefix(aws.ToString(set.StatusReason), "Nested change set ")
		id, _, _ := strings.Cut(rest, " ")
		if !nested || !isID(id) {
			break
		}
		child, err := p.describeChangeSet(ctx, id, nil)
		// That a child has no changes does not mean that its parent has none.
		if err != nil || child.StatusReason == nil || saysNoChanges(*child.StatusReason) {
			break
		}
		set = child
	}
	return set
}

func (p *provider) changeSetFailure(ctx context.Context, set *cloudformation.DescribeChangeSetOutput, secrets []string) error {
	failure := &callError{
		call:    "change set for " + aws.ToString(set.StackName),
		message: cmp.Or(aws.ToString(set.StatusReason), "it is "+string(set.Status)),
	}
	if saysNoChanges(failure.message) {
		failure.kind = providers.ErrNoChanges
	} else if mentionsValidation(failure.message) {
		in := cloudformation.DescribeEventsInput{StackName: set.StackId, ChangeSetName: set.ChangeSetId}
		if cause := p.validationFailure(ctx, in); cause != nil {
			failure.message = cause.Error()
		}
	}
	failure.message = scrub(failure.message, secrets)
	return failure
}

func readChange(prefix string, c *types.ResourceChange) providers.Change {
	change := providers.Change{Resource: prefix + aws.ToString(c.LogicalResourceId), Type: aws.ToString(c.ResourceType)}
	switch {
	case c.Action == types.ChangeActionAdd, c.Action == types.ChangeActionImport:
		change.Action = template.Add
	case c.Action == types.ChangeActionRemove:
		change.Action = template.Remove
	case c.Replacement == types.ReplacementTrue:
		change.Action = template.Replace
	case c.Replacement == types.ReplacementConditional, c.Action == types.ChangeActionDynamic:
		change.Action = template.MayReplace
	default:
		change.Action = template.Modify
	}
	change.Kept = slices.Contains([]types.PolicyAction{
		types.PolicyActionRetain, types.PolicyActionSnapshot, types.PolicyActionReplaceAndRetain, types.PolicyActionReplaceAndSnapshot,
	}, c.PolicyAction)
	for _, detail := range c.Details {
		if t := detail.Target; t != nil && t.Name != nil && t.RequiresRecreation != "" && t.RequiresRecreation != types.RequiresRecreationNever {
			change.Forcing = append(change.Forcing, *t.Name)
		}
	}
	slices.Sort(change.Forcing)
	change.Forcing = slices.Compact(change.Forcing)
	return change
}

// Execute sends none of the settings that go with a create only: a change set
// cannot carry them.
func (p *provider) Execute(ctx context.Context, before providers.Stack, set providers.ChangeSet, request providers.Request) (providers.Operation, error) {
	operation := providers.Operation{Kind: providers.Update, StackID: cmp.Or(set.StackID, before.ID), Token: request.Token, Before: before}
	if set.MadeStack || before.Status == providers.ReviewInProgress {
		operation.Kind, operation.Before = providers.Create, providers.Stack{}
	}
	_, err := invoke(ctx, p, p.submit("ExecuteChangeSet", request), (*api).ExecuteChangeSet, &cloudformation.ExecuteChangeSetInput{
		ChangeSetName: &set.ID, ClientRequestToken: optional(request.Token), DisableRollback: &request.DisableRollback,
	})
	return p.settle(ctx, operation, request.Name, err)
}
