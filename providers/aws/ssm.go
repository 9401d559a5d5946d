package aws

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/kloi/kloi/providers"
)

// parametersPerCall is the most that GetParameters takes.
const parametersPerCall = 10

// parameterQuestions are the questions of a batch, by parameter name.
type parameterQuestions map[string][]*question[string, string]

func (p *provider) SSMValue(ctx context.Context, name string) (string, error) {
	return p.parameters.ask(ctx, name)
}

func (p *provider) gatherParameters() context.Context {
	_ = sleep(p.pool.ctx, p.pool.pace.linger) // the calls report a closed pool
	return p.pool.ctx
}

func (p *provider) serveParameters(ctx context.Context, batch []*question[string, string]) {
	questions := parameterQuestions{}
	for _, q := range batch {
		questions[q.asked] = append(questions[q.asked], q)
	}
	var calls sync.WaitGroup
	for names := range slices.Chunk(slices.Sorted(maps.Keys(questions)), parametersPerCall) {
		calls.Go(func() { p.answerParameters(ctx, names, questions) })
	}
	calls.Wait()
}

func (p *provider) answerParameters(ctx context.Context, names []string, questions parameterQuestions) {
	out, err := p.getParameters(ctx, names)
	if failure := details(err); len(names) > 1 && failure.code != "" && failure.retry == final {
		// One name that is forbidden or malformed fails the call for all.
		for _, name := range names {
			p.answerParameters(ctx, []string{name}, questions)
		}
		return
	}
	for _, name := range names {
		value, failure := "", err
		if err == nil {
			value, failure = parameterValue(out, name)
		}
		for _, q := range questions[name] {
			q.reply(value, failure)
		}
	}
}

func (p *provider) getParameters(ctx context.Context, names []string) (*ssm.GetParametersOutput, error) {
	client, err := clientOf(ctx, p, p.region, &p.ssm, ssm.NewFromConfig)
	if err != nil {
		return nil, err
	}
	c := p.read("GetParameters", "")
	if len(names) == 1 {
		c.subject = names[0]
	}
	return send(ctx, c, func(ctx context.Context) (*ssm.GetParametersOutput, error) {
		return client.GetParameters(ctx, &ssm.GetParametersInput{Names: names, WithDecryption: new(false)})
	})
}

func parameterValue(out *ssm.GetParametersOutput, name string) (string, error) {
	for _, parameter := range out.Parameters {
		selector := aws.ToString(parameter.Selector)
		if name == aws.ToString(parameter.Name)+selector || name == aws.ToString(parameter.ARN)+selector {
			return aws.ToString(parameter.Value), nil
		}
	}
	failure := &callError{call: "SSM parameter " + name, message: "the reply left it out"}
	if slices.Contains(out.InvalidParameters, name) {
		failure.kind, failure.message = providers.ErrNotFound, "does not exist"
	}
	return "", failure
}
