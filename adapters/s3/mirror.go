package s3

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Mirror keeps a copy of an object's latest version under dir, and returns the copy's path. It
// downloads only what is not there yet, so a call that ran out of time leaves less for the next.
// If there is no such object, the error is [ErrNoObject].
func (c *Client) Mirror(ctx context.Context, bucket, key, dir string) (string, error) {
	api, err := c.api()
	if err != nil {
		return "", err
	}
	head, err := api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if statusOf(err) == http.StatusNotFound {
		return "", ErrNoObject
	} else if err != nil {
		return "", err
	}
	ref := Ref{Bucket: bucket, Key: key, ETag: etagOf(head.ETag)}
	object := &Object{Ref: ref, Size: aws.ToInt64(head.ContentLength), ctx: ctx, api: api, pin: ref}
	defer object.Close()
	dir = filepath.Join(dir, digest(bucket+"/"+key))
	whole := filepath.Join(dir, digest(object.ETag))
	if exists(whole) {
		return whole, nil
	}
	part, err := openPart(whole + ".part")
	if err != nil {
		return "", err
	}
	if err := errors.Join(fill(part, object), part.Close()); err != nil {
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

// fill appends to part what it lacks of object.
func fill(part *os.File, object *Object) error {
	have, err := part.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = object.Seek(have, io.SeekStart)
	}
	if err == nil {
		_, err = io.Copy(part, object)
	}
	return err
}

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
