// Package s3 reads objects from Amazon S3, or from anything that speaks its protocol.
package s3

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sluice/sluice/adapters/awsconfig"
)

// Client reads from S3. It is safe for concurrent use.
type Client struct {
	api func() (*s3.Client, error)
}

// New returns a client that is set up on first use. A custom endpoint is addressed path-style.
func New(load awsconfig.Loader) *Client {
	return &Client{sync.OnceValues(func() (*s3.Client, error) {
		cfg, err := load()
		return s3.NewFromConfig(cfg, func(o *s3.Options) {
			o.UsePathStyle = o.BaseEndpoint != nil
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}), err
	})}
}

// ParseAddress splits s3://BUCKET/KEY, and reports whether address has that form.
func ParseAddress(address string) (bucket, key string, ok bool) {
	rest, ok := strings.CutPrefix(address, "s3://")
	bucket, key, _ = strings.Cut(rest, "/")
	return bucket, key, ok && bucket != ""
}

// Get opens the latest version of an object.
func (c *Client) Get(ctx context.Context, bucket, key string) (io.ReadCloser, error) {
	api, err := c.api()
	if err != nil {
		return nil, err
	}
	out, err := api.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return nil, fmt.Errorf("reading s3://%s/%s: %w", bucket, key, err)
	}
	return out.Body, nil
}
