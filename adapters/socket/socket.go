// Package socket makes TCP connections cheaper to use.
//
// Go's sockets never block, but it takes each read and write for a call that might. Each one after an
// idle moment wakes the runtime's monitor thread, which then polls every 20 µs for a millisecond. That
// is about a tenth of the CPU time of a process that keeps waiting for a broker.
package socket

import (
	"context"
	"net"
)

// Dial is [net.Dialer.DialContext].
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := new(net.Dialer).DialContext(ctx, network, address)
	if tcp, ok := c.(*net.TCPConn); ok {
		return quieten(tcp), nil
	}
	return c, err
}

// Listener accepts connections like those of [Dial].
type Listener struct{ *net.TCPListener }

// Accept implements [net.Listener].
func (l Listener) Accept() (net.Conn, error) {
	c, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return quieten(c), nil
}
