package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const maxClockSkew = 15 * time.Minute

// Keys maps access key ids to secret keys.
type Keys map[string]string

type signature struct {
	keyID, region, service string
	headers                []string
	value                  string
}

func parseSignature(authorization string) (signature, error) {
	list, signed := strings.CutPrefix(authorization, "AWS4-HMAC-SHA256 ")
	if !signed {
		return signature{}, Errorf(http.StatusForbidden, "MissingAuthenticationToken", "Request is missing Authentication Token")
	}
	fields := map[string]string{}
	for field := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[name] = value
	}
	scope := strings.Split(fields["Credential"], "/")
	if len(scope) != 5 || !IsName(scope[2]) || !IsName(scope[3]) {
		return signature{}, Errorf(http.StatusBadRequest, "IncompleteSignature", "Credential must have exactly 5 slash-delimited elements, e.g. keyid/date/region/service/term.")
	}
	return signature{scope[0], scope[2], scope[3], strings.Split(fields["SignedHeaders"], ";"), fields["Signature"]}, nil
}

// IsName reports whether text is 1 to 128 letters, digits and hyphens, and does not start with a hyphen.
func IsName(text string) bool {
	return text != "" && len(text) <= 128 && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
}

// Session returns temporary keys that lead to an account. They follow from the
// caller's own, so nothing is stored.
func (k Keys) Session(c *Call, account string, expires time.Time) aws.Credentials {
	issuer := c.signature.keyID
	if _, from, temporary := strings.Cut(c.Request.Header.Get("X-Amz-Security-Token"), ":"); temporary {
		issuer = from
	}
	token := strconv.FormatInt(expires.Unix(), 10) + ":" + issuer
	return aws.Credentials{AccessKeyID: account, SecretAccessKey: sessionSecret(k[issuer], account, token), SessionToken: token}
}

func sessionSecret(issuerSecret, account, token string) string {
	mac := hmac.New(sha256.New, []byte(issuerSecret))
	mac.Write([]byte(account + ":" + token))
	return hex.EncodeToString(mac.Sum(nil))
}

// secret finds the key that the call must be signed with.
func (k Keys) secret(c *Call) (string, error) {
	if len(k) == 0 {
		return "", nil
	}
	token := c.Request.Header.Get("X-Amz-Security-Token")
	expiry, issuer, temporary := strings.Cut(token, ":")
	if !temporary {
		issuer = c.signature.keyID
	}
	secret, known := k[issuer]
	// The issuer can work out temporary keys for any account, so they count only in its own.
	if !known || accountOf(issuer) != c.Account {
		return "", Errorf(http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid.")
	}
	if !temporary {
		return secret, nil
	}
	if seconds, _ := strconv.ParseInt(expiry, 10, 64); seconds < time.Now().Unix() {
		return "", Errorf(http.StatusForbidden, "ExpiredToken", "The security token included in the request is expired")
	}
	return sessionSecret(secret, c.signature.keyID, token), nil
}

// verify signs the request again and compares.
func (c *Call) verify(secret string) error {
	r := c.Request
	mismatch := func(why string) error { return Errorf(http.StatusForbidden, "SignatureDoesNotMatch", "%s", why) }
	signedAt, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if err != nil || time.Since(signedAt).Abs() > maxClockSkew {
		return mismatch("Signature expired: X-Amz-Date is not within 15 minutes of the server's clock.")
	}
	address := *r.URL
	twin := &http.Request{Method: r.Method, URL: &address, Host: r.Host, Header: http.Header{}}
	for _, name := range c.signature.headers {
		if name == "content-length" {
			twin.ContentLength = r.ContentLength
		} else if name != "host" {
			twin.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	sum := sha256.Sum256(c.Body)
	payload := hex.EncodeToString(sum[:])
	if claimed := r.Header.Get("X-Amz-Content-Sha256"); c.Service == S3 && strings.Contains(claimed, "UNSIGNED-PAYLOAD") {
		payload = claimed
	}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = c.Service == S3 })
	credentials := aws.Credentials{AccessKeyID: c.signature.keyID, SecretAccessKey: secret}
	if err := signer.SignHTTP(r.Context(), credentials, twin, payload, c.Service, c.Region, signedAt); err != nil {
		return err
	}
	expected, err := parseSignature(twin.Header.Get("Authorization"))
	if err != nil || !hmac.Equal([]byte(expected.value), []byte(c.signature.value)) {
		return mismatch("The request signature we calculated does not match the signature you provided. Check your AWS Secret Access Key and signing method.")
	}
	return nil
}
