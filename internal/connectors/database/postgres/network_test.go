package postgres

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

func at(t *testing.T, rest string) *postgres {
	d, err := New("postgres://me:secret@"+rest, os.Getenv)
	require.NoError(t, err)
	return d.(*postgres)
}

func clearEnvironment(t *testing.T) {
	for _, variable := range variables {
		t.Setenv(variable, "")
	}
	t.Setenv("PGPORT", "")
}

// A pretence is a pipe that claims to lead to an address.
type pretence struct {
	net.Conn
	peer net.Addr
}

func (p pretence) RemoteAddr() net.Addr { return p.peer }

const gotLogin = "the login came unencrypted"

// servePlainly has no TLS, and turns every login away.
func servePlainly(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	backend := pgproto3.NewBackend(conn, conn)
	switch message, _ := backend.ReceiveStartupMessage(); message.(type) {
	case *pgproto3.SSLRequest:
		_, _ = io.WriteString(conn, "N")
	case *pgproto3.StartupMessage:
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28P01", Message: gotLogin})
		_ = backend.Flush()
	}
}

// sendsLogin opens no socket, and looks up no name.
func sendsLogin(t *testing.T, rest string) bool {
	p := at(t, rest)
	p.config.LookupFunc = func(_ context.Context, name string) ([]string, error) {
		if net.ParseIP(name) != nil {
			return []string{name}, nil
		}
		if name == "localhost" || name == "here" {
			return []string{"127.0.1.1"}, nil
		}
		return []string{"192.0.2.1"}, nil
	}
	p.config.DialFunc = func(_ context.Context, network, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address)
		if port == "1" {
			return nil, io.ErrClosedPipe
		}
		client, served := net.Pipe()
		go servePlainly(served)
		if network == "unix" {
			return pretence{client, &net.UnixAddr{Name: address}}, nil
		}
		return pretence{client, &net.TCPAddr{IP: net.ParseIP(host)}}, nil
	}
	_, err := p.Open(t.Context(), dialect.ReadOnly)
	require.Error(t, err)
	require.Regexp(t, gotLogin+"|add sslmode=disable", err.Error(), rest)
	return strings.Contains(err.Error(), gotLogin)
}

func TestAnotherHostNeedsTLSUnlessTheUserSaysOtherwise(t *testing.T) {
	clearEnvironment(t)
	services := filepath.Join(t.TempDir(), "services")
	require.NoError(t, os.WriteFile(services, []byte("[lax]\nhost=db\nsslmode=prefer\n[plain]\nhost=db\n"), 0o600))
	t.Setenv("PGSERVICEFILE", services)
	for rest, sent := range map[string]bool{
		"db/shop": false, "192.0.2.1/shop": false, "localhost.example/shop": false, "/shop?host=db": false,
		"localhost:1,db/shop": false, "db,localhost:1/shop": false, "localhost/shop?hostaddr=192.0.2.1": false,
		"/shop?hostaddr=192.0.2.1": false, "/shop?service=plain": false, "db/shop?sslmode=": false,

		"localhost/shop": true, "here/shop": true, "[::1]/shop": true, "/shop?host=/sockets": true,
		"db/shop?hostaddr=127.0.0.1": true, "db:1,localhost/shop": true, "/shop?service=lax": true,
		"db/shop?sslmode=disable": true, "db/shop?sslmode=allow": true, "db/shop?sslmode=prefer": true,
	} {
		assert.Equal(t, sent, sendsLogin(t, rest), rest)
	}
	t.Setenv("PGSSLMODE", "prefer")
	assert.True(t, sendsLogin(t, "db/shop"))
}

func TestHostaddrLeavesTheNamesForTheCertificates(t *testing.T) {
	clearEnvironment(t)
	var tries []string
	p := at(t, "a,a,b/shop?hostaddr=192.0.2.1,192.0.2.2,&ssl_min_protocol_version=TLSv1.3")
	for _, h := range hostsOf(p.config) {
		tries = append(tries, h[0].TLSConfig.ServerName+" "+h[0].Host+" "+h[1].Host)
		assert.Equal(t, tlsVersions["tlsv1.3"], h[0].TLSConfig.MinVersion)
	}
	assert.Equal(t, []string{"a 192.0.2.1 192.0.2.1", "a 192.0.2.2 192.0.2.2", "b b b"}, tries)
}

func TestKeepalivesReachTheDialer(t *testing.T) {
	dialer, err := options{"keepalives_idle": "30", "keepalives_interval": "5", "keepalives_count": "3"}.dialer()
	require.NoError(t, err)
	want := net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 5 * time.Second, Count: 3}
	assert.Equal(t, want, dialer.KeepAliveConfig)

	dialer, err = options{"keepalives": "0"}.dialer()
	require.NoError(t, err)
	assert.False(t, dialer.KeepAliveConfig.Enable)
	assert.Negative(t, dialer.KeepAlive)
}

func TestValuesThatCannotBeHonouredAreRefused(t *testing.T) {
	clearEnvironment(t)
	for option, cure := range map[string]string{
		"gssencmode=require": "no GSSAPI", "sslcrl=revoked.pem": "no revocation list",
		"keepalives=yes": "a whole number",
		"hostaddr=db":    "in numbers", "hostaddr=192.0.2.1,192.0.2.2": "one address for each",
		"ssl_max_protocol_version=SSLv3": "TLSv1.3", "replication=database": "an ordinary session",
	} {
		_, err := New("postgres://me@db/shop?"+option, os.Getenv)
		assert.ErrorContains(t, err, cure, option)
	}
}
