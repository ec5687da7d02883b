package s3

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

const (
	// A mirror gives up on a connection that takes longer than mirrorStall over a mirrorStep.
	mirrorStep  = 1 << 20
	mirrorStall = 30 * time.Second
)

// ErrNoObject says that a bucket or a key does not exist.
var ErrNoObject = errors.New("there is no such object")

// Mirror keeps a copy of an object's latest version under dir, and returns the copy's path. It
// downloads only what is not there yet, so a call that ran out of time leaves less for the next.
// If there is no such object, the error is [ErrNoObject].
func (c *Client) Mirror(ctx context.Context, bucket, key, dir string) (string, error) {
	api, err := c.api()
	if err != nil {
		return "", err
	}
	head, err := api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if errors.As(err, new(*types.NotFound)) {
		return "", ErrNoObject
	} else if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, digest(bucket+"/"+key))
	whole := filepath.Join(dir, digest(aws.ToString(head.ETag)))
	if exists(whole) {
		return whole, nil
	}
	part, err := openPart(whole + ".part")
	if err != nil {
		return "", err
	}
	request := s3.GetObjectInput{Bucket: &bucket, Key: &key, IfMatch: head.ETag}
	if err := errors.Join(fill(ctx, api, request, part, aws.ToInt64(head.ContentLength)), part.Close()); err != nil {
		return "", err
	}
	// Another process may have finished the same part first: both wrote the same bytes to it.
	if err := os.Rename(part.Name(), whole); err != nil && !exists(whole) {
		return "", err
	}
	return whole, nil
}

// openPart opens an unfinished copy, and makes room by removing the other versions beside it.
func openPart(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	others, _ := os.ReadDir(dir)
	for _, other := range others {
		if !strings.HasPrefix(filepath.Base(path), other.Name()) {
			_ = os.Remove(filepath.Join(dir, other.Name())) // It only takes up room if it stays.
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}

// fill extends part to size. It asks again for as long as each attempt gets further.
func fill(ctx context.Context, api *s3.Client, request s3.GetObjectInput, part *os.File, size int64) error {
	have, err := part.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	for have < size {
		if have > 0 {
			request.Range = new(fmt.Sprintf("bytes=%d-", have))
		}
		got, err := appendObject(ctx, api, &request, part, size-have)
		if have += got; got == 0 {
			return fmt.Errorf("after %d of %d bytes: %w", have, size, err)
		}
	}
	return nil
}

// appendObject copies the rest of an object, which is size bytes, and returns how much it got.
func appendObject(ctx context.Context, api *s3.Client, request *s3.GetObjectInput, to io.Writer, size int64) (got int64, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(mirrorStall, func() { cancel(errors.New("the download stalled")) })
	defer stalled.Stop()
	object, err := api.GetObject(ctx, request)
	if err != nil {
		return 0, err
	}
	defer object.Body.Close()
	// Not every server that speaks S3 honours If-Match and Range.
	if aws.ToString(object.ETag) != aws.ToString(request.IfMatch) || aws.ToInt64(object.ContentLength) != size {
		return 0, errors.New("the object changed meanwhile")
	}
	for got < size && err == nil {
		var n int64
		n, err = io.CopyN(to, object.Body, min(mirrorStep, size-got))
		got += n
		stalled.Reset(mirrorStall)
	}
	return got, err
}

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
