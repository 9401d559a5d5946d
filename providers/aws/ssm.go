package aws

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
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
	return p.parameters.ask(ctx, strings.TrimSpace(name)) // SSM answers under the trimmed name
}

func (p *provider) gatherParameters() context.Context {
	_ = providers.Sleep(p.pool.ctx, p.pool.pace.linger) // the calls report a closed pool
	return p.pool.ctx
}

func (p *provider) serveParameters(ctx context.Context, batch []*question[string, string]) {
	questions := parameterQuestions{}
	for _, q := range batch {
		questions[q.asked] = append(questions[q.asked], q)
	}
	// Not every service says which version a value answers to, so names with a
	// version go apart from those without.
	var plain, pinned []string
	for _, name := range slices.Sorted(maps.Keys(questions)) {
		if strings.Contains(path.Base(name), ":") {
			pinned = append(pinned, name)
		} else {
			plain = append(plain, name)
		}
	}
	var calls sync.WaitGroup
	for _, group := range [][]string{plain, pinned} {
		for names := range slices.Chunk(group, parametersPerCall) {
			calls.Go(func() { p.answerParameters(ctx, names, questions) })
		}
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
		for _, base := range []string{aws.ToString(parameter.Name), aws.ToString(parameter.ARN)} {
			if name == base+aws.ToString(parameter.Selector) || name == fmt.Sprint(base, ":", parameter.Version) {
				return aws.ToString(parameter.Value), nil
			}
		}
	}
	failure := &callError{call: "SSM parameter " + name, message: "the reply left it out"}
	if slices.Contains(out.InvalidParameters, name) {
		failure.kind, failure.message = providers.ErrNotFound, "does not exist"
	}
	return "", failure
}
