package testenv

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/localrun/embedded"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs cmd to its end, with [Env] unless it has an environment.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if cmd.Env == nil {
		cmd.Env = Env()
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Sluice runs the built command.
func Sluice(t testing.TB, stdin string, args ...string) Result {
	t.Helper()
	cmd := exec.Command(Binary(t, "sluice"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	return Run(t, cmd)
}

// Log collects a running process's output.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Function starts the built function called name, with env added to [Env], for
// the length of the test. Its log is whole once it is stopped.
func Function(t testing.TB, name string, env ...string) (*embedded.Function, *Log) {
	t.Helper()
	cmd, log := exec.Command(Binary(t, name)), new(Log)
	cmd.Env, cmd.Stdout, cmd.Stderr = Env(env...), log, log
	f, err := embedded.StartFunction(cmd)
	check(t, err)
	t.Cleanup(func() { f.Stop() })
	return f, log
}

// FreeAddress returns a loopback HOST:PORT that nothing listens on. The port is below those that
// the system hands out, so no client's socket takes it while its server is starting or dead.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 10_000+(os.Getpid()*50+int(portsTried.Add(1)))%20_000)
		if listener, err := net.Listen("tcp", address); err == nil {
			check(t, listener.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

var portsTried atomic.Int32
