// Package aws is the provider that talks to CloudFormation: calls, paging,
// pacing, polling and the sorting of errors into the kinds that package
// providers names.
//
// Every call passes through one retry loop (retry.go), and every CloudFormation
// call through the limiter of its account and region (limiter.go). Reads of
// stacks share listings (finder.go), and the waits of an account and region
// share one clock (poller.go), so that their reads fall together.
package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

const (
	// fallbackRegion serves where any region will do.
	fallbackRegion    = "us-east-1"
	simulatedAccount  = "123456789012"
	simulatedEndpoint = "http://simulated.invalid"
)

// Options configure a Pool. The zero value reaches the real AWS.
type Options struct {
	// Simulated, if set, carries every call in process: no environment, config
	// file, credentials or socket is touched, there is no rate limit, and polling
	// starts at about a millisecond. The access key id is the account that the
	// engine should take: Target.Account, else the role ARN's, else one derived
	// from the profile's name, else 123456789012.
	Simulated *http.Client
	// HTTPClient replaces only the transport of an otherwise real provider.
	HTTPClient *http.Client
	// Poll is a fixed interval between polls. Zero adapts.
	Poll time.Duration
	// MFA returns the current code of a device. It is never called concurrently,
	// and once for each device unless the keys it goes with are temporary.
	MFA func(serial string) (string, error)
}

// Pool hands out providers that share credentials, connections and rate limits.
type Pool struct {
	options Options
	pace    pace
	// ctx carries the work that several callers share. Close ends it.
	ctx     context.Context
	stop    context.CancelFunc
	devices *devices

	mu        sync.Mutex
	sessions  map[sessionKey]*session
	providers map[providerKey]*provider
	lanes     map[laneKey]*lane
}

type sessionKey struct {
	credentials stack.Credentials
	partition   string
	// simulated is the account, under Options.Simulated.
	simulated string
}

type providerKey struct {
	session *session
	region  string
}

type laneKey struct{ account, region string }

// lane is what all who call one account and region share.
type lane struct {
	limiter *limiter
	poller  *poller
}

// New returns a pool. It does no I/O.
func New(options Options) *Pool {
	ctx, stop := context.WithCancel(context.Background())
	return &Pool{
		options:   options,
		pace:      newPace(options),
		ctx:       ctx,
		stop:      stop,
		devices:   newDevices(options.MFA),
		sessions:  map[sessionKey]*session{},
		providers: map[providerKey]*provider{},
		lanes:     map[laneKey]*lane{},
	}
}

// Provider returns the provider of a target, the same one each time. It does no
// I/O.
func (p *Pool) Provider(target providers.Target) providers.Provider {
	return p.provider(target)
}

func (p *Pool) provider(target providers.Target) *provider {
	key := sessionKey{credentials: target.Credentials, partition: template.Partition(target.Region)}
	if p.options.Simulated != nil {
		key = sessionKey{partition: key.partition, simulated: accountToSimulate(target)}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at := providerKey{p.session(key, target.Region), target.Region}
	if p.providers[at] == nil {
		p.providers[at] = newProvider(p, at.session, at.region)
	}
	return p.providers[at]
}

// session needs p.mu. The region is where a new session finds STS.
func (p *Pool) session(key sessionKey, region string) *session {
	if p.sessions[key] == nil {
		var source *session
		if key.credentials.RoleARN != "" {
			profile := stack.Credentials{Profile: key.credentials.Profile}
			source = p.session(sessionKey{credentials: profile, partition: key.partition}, region)
		}
		p.sessions[key] = &session{pool: p, key: key, region: region, source: source}
	}
	return p.sessions[key]
}

// join returns the lane of an account and region. The first to come brings it.
func (p *Pool) join(key laneKey, own *lane) *lane {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lanes[key] == nil {
		p.lanes[key] = own
	}
	return p.lanes[key]
}

// hasNeighbour reports whether other credentials are in use in the same region.
func (p *Pool) hasNeighbour(of *provider) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range p.providers {
		if key.region == of.region && key.session != of.session {
			return true
		}
	}
	return false
}

// DefaultRegion returns the region that the environment or the profile names.
// A simulated pool reads neither, and says us-east-1.
func (p *Pool) DefaultRegion(ctx context.Context, credentials stack.Credentials) (string, error) {
	if p.options.Simulated != nil {
		return fallbackRegion, nil
	}
	config, err := p.loadProfile(ctx, credentials.Profile, "")
	if err != nil {
		return "", err
	}
	if config.Region == "" {
		return "", errors.New("no region is set; pass --region, or set AWS_REGION")
	}
	return config.Region, nil
}

// Bucket returns a bucket to keep state in. With no region in the target, the
// bucket's own is looked up. It does no I/O.
func (p *Pool) Bucket(target providers.Target, bucket string) providers.ObjectStore {
	return &objectStore{pool: p, target: target, name: bucket}
}

// Close ends the work that calls left in the background. The pool cannot be
// used afterwards.
func (p *Pool) Close() { p.stop() }

func accountToSimulate(target providers.Target) string {
	role, _ := arn.Parse(target.Credentials.RoleARN) // anything else names no account
	if account := cmp.Or(target.Account, role.AccountID); account != "" {
		return account
	}
	if target.Credentials.Profile == "" {
		return simulatedAccount
	}
	hash := fnv.New64a()
	hash.Write([]byte(target.Credentials.Profile))
	return fmt.Sprint(100_000_000_000 + hash.Sum64()%900_000_000_000)
}
