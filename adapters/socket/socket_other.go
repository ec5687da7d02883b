//go:build !linux

package socket

import "net"

// quieten does nothing, since only Linux lets a program make its system calls directly.
func quieten(c *net.TCPConn) net.Conn { return c }
