package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/kloi/kloi/providers/template"
)

func (p *provider) s3In(ctx context.Context, region string) (*s3.Client, error) {
	return clientOf(ctx, p, region, p.s3ByRegion.of(region), s3.NewFromConfig, func(o *s3.Options) {
		if o.BaseEndpoint != nil { // a stand-in for S3 has no host for each bucket, and may lack the newer checksums
			o.UsePathStyle = true
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
	})
}

// bucketRegion returns the provider's own region if S3 will not tell, as for a
// bucket that has yet to be made.
func (p *provider) bucketRegion(ctx context.Context, bucket string) (string, error) {
	client, err := p.s3In(ctx, p.region)
	if err != nil || client.Options().BaseEndpoint != nil {
		return p.region, err
	}
	region, err := p.session.bucketRegions.of(bucket).get(ctx, func() (string, error) {
		return send(p.pool.ctx, p.read("HeadBucket", bucket), func(ctx context.Context) (string, error) {
			out, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket})
			if err == nil {
				return aws.ToString(out.BucketRegion), nil
			}
			// A redirect and a denial name the region too.
			if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response.Response != nil {
				if region := reply.Response.Header.Get("X-Amz-Bucket-Region"); region != "" {
					return region, nil
				}
			}
			return "", err
		})
	})
	if err != nil && (details(err).status == 0 || isTransient(err)) {
		return "", err
	}
	return cmp.Or(region, p.region), nil
}

func (p *provider) s3For(ctx context.Context, bucket string) (*s3.Client, error) {
	region, err := p.bucketRegion(ctx, bucket)
	if err != nil {
		return nil, err
	}
	return p.s3In(ctx, region)
}

// ObjectURL gives a path-style address, which also suits a bucket with dots in
// its name. Stand-ins for AWS expect the same form, whatever their own address.
func (p *provider) ObjectURL(ctx context.Context, bucket, key string) (string, error) {
	region, err := p.bucketRegion(ctx, bucket)
	if err != nil {
		return "", err
	}
	address := url.URL{Scheme: "https", Host: "s3." + region + "." + template.URLSuffix(region), Path: "/" + bucket + "/" + key}
	return strings.ReplaceAll(address.String(), "+", "%2B"), nil // S3 reads a plus as a space
}

func (p *provider) RemoteTemplate(ctx context.Context, address string) ([]byte, error) {
	in, err := parseObjectURL(address)
	if err != nil {
		return nil, err
	}
	client, err := p.s3For(ctx, *in.Bucket)
	if err != nil {
		return nil, err
	}
	found, err := p.getObject(ctx, client, in, template.MaxBytes)
	return found.data, err
}

// parseObjectURL reads s3://bucket/key and S3's two styles of https address.
func parseObjectURL(address string) (*s3.GetObjectInput, error) {
	var bucket, key, version string
	if rest, ok := strings.CutPrefix(address, "s3://"); ok {
		rest, version, _ = strings.Cut(rest, "?versionId=")
		bucket, key, _ = strings.Cut(rest, "/")
	} else if u, err := url.Parse(strings.ReplaceAll(address, "+", "%20")); err == nil {
		host, path := "."+u.Hostname(), strings.TrimPrefix(u.Path, "/")
		version = u.Query().Get("versionId")
		if at := max(strings.LastIndex(host, ".s3."), strings.LastIndex(host, ".s3-")); at > 0 {
			bucket, key = host[1:at], path
		} else if at == 0 || !strings.Contains(u.Hostname(), ".") || u.Port() != "" {
			bucket, key, _ = strings.Cut(path, "/")
		}
	}
	if bucket == "" || key == "" {
		shown, _, _ := strings.Cut(address, "?") // a query can hold a signature
		return nil, fmt.Errorf("%s is not the address of an object in S3; write it as s3://bucket/key", shown)
	}
	return &s3.GetObjectInput{Bucket: &bucket, Key: &key, VersionId: optional(version)}, nil
}

// object is the content of an object in S3.
type object struct {
	data     []byte
	etag     string
	metadata map[string]string
}

func (p *provider) getObject(ctx context.Context, client *s3.Client, in *s3.GetObjectInput, limit int64) (object, error) {
	return send(ctx, p.read("GetObject", objectName(*in.Bucket, *in.Key)), func(ctx context.Context) (object, error) {
		out, err := client.GetObject(ctx, in)
		if err != nil {
			return object{}, err
		}
		defer out.Body.Close()
		data, err := io.ReadAll(io.LimitReader(lively(ctx, out.Body), limit+1))
		if err != nil {
			return object{}, &callError{message: err.Error(), retry: lost}
		}
		if int64(len(data)) > limit {
			return object{}, fmt.Errorf("it is larger than the limit of %d bytes", limit)
		}
		return object{data, aws.ToString(out.ETag), out.Metadata}, nil
	})
}

func objectName(bucket, key string) string { return "s3://" + bucket + "/" + key }
