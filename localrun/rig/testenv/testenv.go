// Package testenv gives tests what lies outside their package: the built
// binaries, outside programs, others' files, and a broker to talk to.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Root returns the path of the repository, which the process must have started in.
func Root() string { return root }

// root is found at the start, since tests change their working directory.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Missing skips the test for want of something, or fails it in CI, which provides everything.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Slow leaves a test out of go test -short: one that waits for timers, or runs an outside program.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Shared returns the path of name in ../shared, which holds files that belong to others.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs ../shared/"+name+", which is not ours to include")
	}
	return path
}

// Program returns the path of an outside program, from .tools/bin or the PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	if name != "go" && name != "git" {
		Slow(t)
	}
	path, err := exec.LookPath(filepath.Join(Root(), ".tools", "bin", name))
	if err != nil {
		path, err = exec.LookPath(name)
	}
	if err != nil {
		Missing(t, "needs "+name+", which .ci/install provides")
	}
	return path
}

var builds sync.Map

// Binary brings "sluice", or the function "kafka", "s3" or "http", up to date, and returns its path.
func Binary(t testing.TB, name string) string {
	t.Helper()
	path, source := filepath.Join(Root(), "bin", "test", name, "bootstrap"), "./functions/"+name
	if name == "sluice" {
		path, source = filepath.Join(Root(), "bin", "test", name), "./localrun/sluice"
	}
	goCommand := Program(t, "go")
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return build(goCommand, source, path) }))
	check(t, once.(func() error)())
	return path
}

// build takes a lock, since the tests of several packages run at once.
func build(goCommand, source, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()
	cmd := exec.Command(goCommand, "build", "-ldflags=-s -w", "-tags=lambda.norpc", "-o", path, source)
	cmd.Dir, cmd.Env = Root(), buildEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", source, err, out)
	}
	return nil
}

// buildEnv is taken at the start, since tests change their home folder.
var buildEnv = append(os.Environ(), "CGO_ENABLED=0")

// File writes content to a file called name in a new temporary folder, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Env returns an environment that leads the AWS SDK nowhere but where extra points it.
func Env(extra ...string) []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing", "AWS_ENDPOINT_URL=http://127.0.0.1:1",
	}, extra...)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
