package aws

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/kloi/kloi/providers"
)

const (
	// refusalLasts is how long a failure to get keys answers for later calls, each
	// of which could otherwise take seconds to fail in the same way.
	refusalLasts = 10 * time.Second
	// lentKeysLast is the least life of keys that are handed to another program.
	lentKeysLast = 15 * time.Minute
)

// session is one set of credentials, shared by all regions of a partition.
type session struct {
	pool   *Pool
	key    sessionKey
	region string
	// source holds the keys with which a role is assumed.
	source *session

	loaded   memo[aws.Config]
	identity memo[string]

	mu        sync.Mutex
	refusal   error
	refusedAt time.Time
	// bucketRegions holds a *memo[string] for each bucket name.
	bucketRegions sync.Map
}

func newSession(pool *Pool, key sessionKey, region string, source *session) *session {
	return &session{pool: pool, key: key, region: region, source: source}
}

// config returns the SDK's configuration, with its own retries off.
func (s *session) config(ctx context.Context) (aws.Config, error) {
	return s.loaded.get(ctx, func() (aws.Config, error) {
		cfg, err := s.load(s.pool.ctx)
		cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
		cfg.RetryMaxAttempts = 0
		return cfg, err
	})
}

func (s *session) load(ctx context.Context) (aws.Config, error) {
	if s.key.simulated != "" {
		return aws.Config{
			Region:       s.region,
			Credentials:  credentials.NewStaticCredentialsProvider(s.key.simulated, "simulated", ""),
			BaseEndpoint: aws.String(simulatedEndpoint),
			HTTPClient:   s.pool.options.Simulated,
			Logger:       logging.Nop{},
		}, nil
	}
	if s.source == nil {
		return s.pool.loadProfile(ctx, s.key.credentials.Profile, s.region)
	}
	cfg, err := s.source.config(ctx)
	if err != nil {
		return cfg, err
	}
	wanted := s.key.credentials
	role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), wanted.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.ExternalID = optional(wanted.ExternalID)
		o.SerialNumber = optional(wanted.MFASerial)
		s.pool.adaptRole(o)
	})
	cfg.Credentials = aws.NewCredentialsCache(role, refreshEarly)
	return cfg, nil
}

func refreshEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute }

// loadProfile reads the environment and the shared files. Given a profile, the
// SDK leaves keys in the environment aside.
func (p *Pool) loadProfile(ctx context.Context, profile, region string) (aws.Config, error) {
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = t.MaxIdleConns
	})
	load := func(endpoint *string) (aws.Config, error) {
		return config.LoadDefaultConfig(ctx, append(p.signInOptions(endpoint),
			config.WithSharedConfigProfile(profile),
			config.WithRegion(region),
			config.WithHTTPClient(transport),
			config.WithLogger(logging.Nop{}),
			config.WithCredentialsCacheOptions(refreshEarly),
		)...)
	}
	cfg, err := load(nil)
	if err == nil && cfg.BaseEndpoint != nil {
		cfg, err = load(cfg.BaseEndpoint)
	}
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return cfg, fmt.Errorf("%w: there is no profile %q; `aws configure list-profiles` shows those there are",
			providers.ErrCredentials, missing.Profile)
	}
	if err != nil {
		return cfg, fmt.Errorf("%w: reading the AWS configuration: %w", providers.ErrCredentials, err)
	}
	if p.options.HTTPClient != nil {
		cfg.HTTPClient = p.options.HTTPClient
	} else if buildable, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		// Otherwise each SDK client would copy it, and keep connections of its own.
		cfg.HTTPClient = buildable.Freeze()
	}
	return cfg, nil
}

// keys returns the current keys, refreshed if need be.
func (s *session) keys(ctx context.Context) (aws.Credentials, error) {
	cfg, err := s.config(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	s.mu.Lock()
	refusal, at := s.refusal, s.refusedAt
	s.mu.Unlock()
	if refusal != nil && time.Since(at) < refusalLasts {
		return aws.Credentials{}, refusal
	}
	keys, err := cfg.Credentials.Retrieve(ctx)
	if err == nil || ctx.Err() != nil {
		return keys, ctx.Err()
	}
	refusal = s.explain(err)
	if !isTransient(refusal) {
		s.mu.Lock()
		s.refusal, s.refusedAt = refusal, time.Now()
		s.mu.Unlock()
	}
	return keys, refusal
}

// lastingKeys returns keys for a program that cannot renew them. If no newer
// ones can be had, those that are still valid are better than none.
func (s *session) lastingKeys(ctx context.Context) (aws.Credentials, error) {
	keys, err := s.keys(ctx)
	if err != nil || !keys.CanExpire || time.Until(keys.Expires) >= lentKeysLast {
		return keys, err
	}
	s.renew()
	if renewed, err := s.keys(ctx); err == nil {
		return renewed, nil
	}
	return keys, ctx.Err()
}

// explain turns a failure to get keys into advice.
func (s *session) explain(err error) error {
	profile := s.key.credentials.Profile
	failure := &callError{kind: providers.ErrCredentials, call: providers.ErrCredentials.Error()}
	if profile != "" {
		failure.call += fmt.Sprintf(" for profile %q", profile)
	}
	own, isOwn := errors.AsType[*callError](err)
	text := err.Error()
	switch {
	case isOwn:
		failure.message, failure.retry = own.Error(), own.retry
	case strings.Contains(text, "EC2 IMDS"): // the last link of the chain
		failure.message = "none were found. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or try kloi without an account by adding --local"
		if profile != "" {
			failure.message = "it has no keys, role or SSO session. Set it up with `aws configure`, or rehearse with --local"
		}
	case strings.Contains(text, "SSO"):
		failure.message = classify(err).message + "; sign in with `aws sso login`"
	case strings.Contains(text, "process provider"): // its text can quote the keys that the process printed
		failure.message = "credential_process failed or printed no valid keys; run it by hand to see why"
	default:
		cause := classify(err)
		failure.message, failure.retry = cause.message, cause.retry
	}
	return failure
}

// renew drops cached keys that the service has called expired.
func (s *session) renew() {
	if cfg, ok := s.loaded.peek(); ok {
		if cache, ok := cfg.Credentials.(*aws.CredentialsCache); ok {
			cache.Invalidate()
		}
	}
}

func (s *session) account(ctx context.Context) (string, error) {
	return s.identity.get(ctx, s.identify)
}

func (s *session) identify() (string, error) {
	if s.key.simulated != "" {
		return s.key.simulated, nil
	}
	cfg, err := s.config(s.pool.ctx)
	if err != nil {
		return "", err
	}
	client := sts.NewFromConfig(cfg)
	return send(s.pool.ctx, s.call("GetCallerIdentity", ""), func(ctx context.Context) (string, error) {
		out, err := client.GetCallerIdentity(ctx, nil)
		if err != nil {
			return "", err
		}
		if aws.ToString(out.Account) == "" {
			return "", errEmptyReply
		}
		return *out.Account, nil
	})
}

func (s *session) call(name, subject string) call {
	return call{name: name, subject: subject, pace: s.pool.pace, session: s}
}

// optional returns nil for an empty text, which the SDK then does not send.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
