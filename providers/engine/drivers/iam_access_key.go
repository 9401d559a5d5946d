package drivers

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/kloi/kloi/providers/engine"
	"github.com/kloi/kloi/providers/template"
)

type accessKey struct {
	// Serial is there to be changed, which replaces the key.
	Serial   int64
	Status   types.StatusType
	UserName *string `cfn:"required"`
}

// keysNote lists the keys that the user had before this one.
const keysNote = "keys"

// create can neither name nor tag a key, and is told its secret only once. So it
// starts again after an interruption, and stops if it cannot tell whose a key is.
func (p accessKey) create(c *call) error {
	if err := unlessGone(p.delete(c)); err != nil {
		return err
	}
	defer c.lockName(*p.UserName)()
	listed, err := iamPages(c, iam.NewListAccessKeysPaginator(c.iam, &iam.ListAccessKeysInput{UserName: p.UserName}),
		func(page *iam.ListAccessKeysOutput) []types.AccessKeyMetadata { return page.AccessKeyMetadata })
	if err != nil {
		return err
	}
	keys := convert(listed, func(k types.AccessKeyMetadata) string { return orZero(k.AccessKeyId) })
	if c.Checkpoint[claimNote] != "" {
		if unknown := without(keys, strings.Fields(c.Checkpoint[keysNote])); len(unknown) > 0 {
			return fmt.Errorf("an attempt that was cut off may have made the access key %s of user %s; delete it if nobody uses it, then try again",
				strings.Join(unknown, " or "), *p.UserName)
		}
	}
	c.Checkpoint[keysNote] = strings.Join(keys, " ")
	return c.attempt(claimNote, func() error {
		out, err := c.iam.CreateAccessKey(c, &iam.CreateAccessKeyInput{UserName: p.UserName}, retryOnlyThrottling)
		if err != nil {
			return err
		}
		key := orZero(out.AccessKey)
		c.id, c.Result = key.AccessKeyId, result(key.AccessKeyId, attributes{"Id": key.AccessKeyId})
		c.Attributes["SecretAccessKey"] = template.String(orZero(key.SecretAccessKey)).AsSecret()
		delete(c.Checkpoint, claimNote)
		return c.note(idNote, *c.id)
	}, nil)
}

// retryOnlyThrottling keeps a lost reply from making a second key.
func retryOnlyThrottling(o *iam.Options) {
	o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = callAttempts
		o.Retryables = []retry.IsErrorRetryable{retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes}}
	})
}

func (p accessKey) configure(c *call, old accessKey) (engine.Result, error) {
	status := cmp.Or(p.Status, types.StatusTypeActive)
	if status == cmp.Or(old.Status, types.StatusTypeActive) {
		return c.Result, nil
	}
	return c.Result, errOf(c.iam.UpdateAccessKey(c, &iam.UpdateAccessKeyInput{UserName: p.UserName, AccessKeyId: c.id, Status: status}))
}

func (p accessKey) delete(c *call) error {
	id := c.Checkpoint[idNote]
	if id == "" {
		return nil
	}
	return errOf(c.iam.DeleteAccessKey(c, &iam.DeleteAccessKeyInput{UserName: p.UserName, AccessKeyId: &id}))
}
