package mysql

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// A pretence is a pipe that claims to lead to an address.
type pretence struct {
	net.Conn
	peer net.Addr
}

func (p pretence) RemoteAddr() net.Addr { return p.peer }

// greeting is that of a server which speaks protocol 4.1 and has no TLS.
const greeting = "\x0a8\x00" + "\x01\x00\x00\x00" + "12345678\x00" + "\x00\x82" + "\x21\x02\x00\x08\x00\x15" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + "123456789012\x00" + "mysql_native_password\x00"

func TestAnotherHostNeedsTLSUnlessTheUserSaysOtherwise(t *testing.T) {
	far, near := &net.TCPAddr{IP: net.ParseIP("192.0.2.1")}, &net.TCPAddr{IP: net.IPv6loopback}
	for _, c := range []struct {
		rest       string
		peer       net.Addr
		sendsLogin bool
	}{
		{"db/shop", far, false},
		{"localhost/shop", far, false},
		{"db/shop?tls=false", far, true},
		{"db/shop?tls=preferred", far, true},
		{"db/shop", near, true},
		{"db/shop?socket=mysql.sock", &net.UnixAddr{}, true},
	} {
		d, err := New("mysql://me:secret@" + c.rest)
		require.NoError(t, err)
		client, served := net.Pipe()
		d.(*mysql).dial = func(context.Context, string, string) (net.Conn, error) {
			return pretence{client, c.peer}, nil
		}
		received := make(chan int)
		go func() {
			_, _ = served.Write(append([]byte{byte(len(greeting)), 0, 0, 0}, greeting...))
			n, _ := io.ReadFull(served, make([]byte, 1))
			_ = served.Close()
			received <- n
		}()
		_, err = d.Open(t.Context(), dialect.ReadOnly)
		assert.Equal(t, c.sendsLogin, <-received > 0, c.rest)
		if !c.sendsLogin {
			assert.ErrorContains(t, err, "add tls=false to the connection")
		}
	}
}
