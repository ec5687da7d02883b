package testenv

import (
	"testing"

	"github.com/sluice/sluice/localrun/embedded"
)

// S3 starts an embedded S3 for the length of the test. Add its Env to that of a process.
func S3(t testing.TB) *embedded.S3 {
	t.Helper()
	s, err := embedded.StartS3(embedded.S3Options{})
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// Upload stores an object in s.
func Upload(t testing.TB, s *embedded.S3, bucket, key, content string) embedded.Upload {
	t.Helper()
	upload, err := s.Put(bucket, key, []byte(content))
	check(t, err)
	return upload
}
