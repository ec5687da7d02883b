//go:build unix

package socket_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/adapters/socket"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T) (client, server net.Conn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer listener.Close()
	client, err = socket.Dial(t.Context(), "tcp", listener.Addr().String())
	check(t, err)
	server, err = socket.Listener{TCPListener: listener}.Accept()
	check(t, err)
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return client, server
}

func TestMoreThanTheBuffersHoldArrivesWhole(t *testing.T) {
	client, server := connect(t)
	sent := make([]byte, 32<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	written := make(chan error, 1)
	go func() {
		_, err := client.Write(sent)
		written <- errors.Join(err, client.Close())
	}()
	got, err := io.ReadAll(server)
	if check(t, errors.Join(err, <-written)); !bytes.Equal(got, sent) {
		t.Errorf("got %d other bytes", len(got))
	}
}

func TestFailuresAreAPlainConnections(t *testing.T) {
	for want, cause := range map[error]func(client, server net.Conn) error{
		os.ErrDeadlineExceeded: func(client, _ net.Conn) error {
			return client.SetDeadline(time.Now().Add(time.Millisecond))
		},
		net.ErrClosed: func(client, _ net.Conn) error { return client.Close() },
		syscall.ECONNRESET: func(_, server net.Conn) error {
			return errors.Join(server.(interface{ SetLinger(int) error }).SetLinger(0), server.Close())
		},
	} {
		client, server := connect(t)
		check(t, cause(client, server))
		_, err := client.Read(make([]byte, 1))
		op, _ := errors.AsType[*net.OpError](err)
		if op == nil || op.Op != "read" || !errors.Is(err, want) || op.Timeout() != os.IsTimeout(want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if _, err := client.Write([]byte{1}); err == nil {
			t.Errorf("a write succeeds after %v", want)
		}
	}
}

func TestADeadlinePassesOnACoreThatStaysBusyAfterARead(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	client, server := connect(t)
	// A timer in this process would wake the monitor, and hide the fault.
	peer := exec.Command("sh", "-c", "sleep 0.3; printf x")
	file, err := server.(interface{ File() (*os.File, error) }).File()
	check(t, err)
	defer file.Close()
	peer.Stdout = file
	check(t, peer.Start())
	defer func() { check(t, peer.Wait()) }()
	_, err = client.Read(make([]byte, 1))
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for start := time.Now(); ctx.Err() == nil; {
		if time.Since(start) > 20*time.Second {
			t.Fatal("the deadline never passed")
		}
	}
}
