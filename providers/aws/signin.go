package aws

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// signInOptions point the clients that get a profile its keys at the endpoint.
// The SDK makes them before it has read AWS_ENDPOINT_URL or endpoint_url, so
// they would otherwise call the real AWS. An endpoint for one service still wins.
func (p *Pool) signInOptions(endpoint *string) []func(*config.LoadOptions) error {
	transport := func(own aws.HTTPClient) aws.HTTPClient {
		if p.options.HTTPClient != nil {
			return p.options.HTTPClient
		}
		return own
	}
	redirectSTS := func(client *sts.Client) *sts.Client {
		return sts.New(client.Options(), func(o *sts.Options) {
			o.BaseEndpoint, o.HTTPClient = cmp.Or(o.BaseEndpoint, endpoint), transport(o.HTTPClient)
		})
	}
	return []func(*config.LoadOptions) error{
		config.WithAssumeRoleCredentialOptions(func(role *stscreds.AssumeRoleOptions) {
			if client, ok := role.Client.(*sts.Client); ok {
				role.Client = redirectSTS(client)
			}
			p.adaptRole(role)
		}),
		config.WithWebIdentityRoleCredentialOptions(func(role *stscreds.WebIdentityRoleOptions) {
			if client, ok := role.Client.(*sts.Client); ok {
				role.Client = redirectSTS(client)
			}
		}),
		config.WithSSOProviderOptions(func(portal *ssocreds.Options) {
			if client, ok := portal.Client.(*sso.Client); ok {
				portal.Client = sso.New(client.Options(), func(o *sso.Options) {
					o.BaseEndpoint, o.HTTPClient = cmp.Or(o.BaseEndpoint, endpoint), transport(o.HTTPClient)
				})
			}
		}),
		config.WithSSOTokenProviderOptions(func(tokens *ssocreds.SSOTokenProviderOptions) {
			if client, ok := tokens.Client.(*ssooidc.Client); ok {
				tokens.Client = ssooidc.New(client.Options(), func(o *ssooidc.Options) {
					o.BaseEndpoint, o.HTTPClient = cmp.Or(o.BaseEndpoint, endpoint), transport(o.HTTPClient)
				})
			}
		}),
	}
}
