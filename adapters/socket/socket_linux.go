package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// keepMonitorAwake bounds the monitor's sleep. It is what preempts a goroutine, so
// without it no deadline would pass on a core that stays busy after a quiet read.
var keepMonitorAwake = sync.OnceFunc(func() {
	go func() {
		for {
			time.Sleep(100 * time.Millisecond)
		}
	}()
})

// quiet is a connection whose reads and writes the scheduler is not told of.
type quiet struct {
	*net.TCPConn
	raw syscall.RawConn
}

func quieten(c *net.TCPConn) net.Conn {
	keepMonitorAwake()
	raw, _ := c.SyscallConn() // it fails only for the zero TCPConn
	return &quiet{c, raw}
}

func (q *quiet) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := q.transfer("read", q.raw.Read, syscall.SYS_READ, p)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (q *quiet) Write(p []byte) (written int, _ error) {
	for written < len(p) {
		n, err := q.transfer("write", q.raw.Write, syscall.SYS_WRITE, p[written:])
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

// transfer makes one call that moves some of p. await repeats it whenever the socket may be ready.
func (q *quiet) transfer(name string, await func(func(uintptr) bool) error, call uintptr, p []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := await(func(fd uintptr) bool {
		for errno = syscall.EINTR; errno == syscall.EINTR; {
			n, _, errno = syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		}
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		err = errors.Unwrap(err)
	case errno != 0:
		err = os.NewSyscallError(name, errno)
	default:
		return int(n), nil
	}
	// Callers tell failures apart by their form, so it is that of a plain connection's.
	return 0, &net.OpError{Op: name, Net: "tcp", Source: q.LocalAddr(), Addr: q.RemoteAddr(), Err: err}
}
