package server

import "net"

// IsLocal reports whether a connection stays on this machine, and so needs no TLS. It goes by
// the address that was reached, whatever name led there.
func IsLocal(conn net.Conn) bool {
	switch peer := conn.RemoteAddr().(type) {
	case *net.UnixAddr:
		return true
	case *net.TCPAddr:
		return peer.IP.IsLoopback()
	}
	return false
}
