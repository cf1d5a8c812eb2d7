// Package server holds what the dialects of database servers share: their
// addresses, the checks that keep a column from changing a value, and how long
// they are waited for.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

// A URL is a connection, taken apart.
type URL struct {
	User, Password string
	// Rest is what follows the login: host, database and options, as written.
	Rest string
}

var option = regexp.MustCompile(`\?\w+=`)

// SplitURL takes all up to the last @ for the login, so that a password needs no
// escapes. Its errors show nothing of the text.
func SplitURL(text string) (URL, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	rest, isURL := strings.CutPrefix(rest, "//")
	if !isURL {
		return URL{}, fmt.Errorf(`the connection is not a URL; write it as in "%s://user:password@host/shop"`, scheme)
	}
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return URL{Rest: rest}, nil
	}
	if option.MatchString(rest[:at]) {
		return URL{}, errors.New("it is unclear where the connection's login ends; " +
			"write an @ in an option as %40, and a ? in a password as %3F")
	}
	user, password, _ := strings.Cut(rest[:at], ":")
	return URL{User: Unescape(user), Password: Unescape(password), Rest: rest[at+1:]}, nil
}

// Unescape leaves a text alone if it has a % that begins no escape.
func Unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// An Address is where a database is.
type Address struct{ Scheme, Host, Port, Database string }

// String returns how messages call the database. Its host may be a socket, with no port.
func (a Address) String() string {
	host := a.Host
	if a.Port != "" {
		host = net.JoinHostPort(host, a.Port)
	}
	return a.Scheme + "://" + host + "/" + a.Database
}

// Is reports whether other is a server's database at this address, however that was spelt.
func (a Address) Is(other dialect.Dialect) bool {
	o, isServer := other.(interface{ canonical() Address })
	return isServer && o.canonical() == a.canonical()
}

// canonical takes all the usual names of this machine for one.
func (a Address) canonical() Address {
	a.Host = strings.ToLower(a.Host)
	if a.Host == "127.0.0.1" || a.Host == "::1" {
		a.Host = "localhost"
	}
	return a
}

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

const (
	// ConnectWait is how long a server has to answer, unless the connection says otherwise.
	ConnectWait = 30 * time.Second
	// LockWait is how long a lock is waited for, unless the connection says otherwise.
	LockWait = 60 * time.Second
	// ClosingWait is how long a server is waited for once a run has stopped.
	ClosingWait = time.Second
)

// Commit runs a COMMIT, which an interrupt gives a little time to finish. An error
// that is not the server's answer leaves the outcome unknown, and says so.
func Commit(ctx context.Context, a Address, commit func(context.Context) (answered bool, err error)) error {
	if ctx.Err() != nil {
		return operator.ErrStopped
	}
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(ClosingWait/2, cancel) })()
	answered, err := commit(extended)
	if err != nil && !answered {
		return fmt.Errorf("%s gave no answer to COMMIT, so the rows may or may not be there; look before running again", a)
	}
	return err
}

// Cured is dialect.Cured for this database.
func (a Address) Cured(err error, cure string) error { return dialect.Cured(a, err, cure) }

// Cures for what can go wrong with any server.
const (
	CureUnreachable = "check the host and the port, and that the server is running"
	CureLogin       = "check the user and the password, and that the server lets that user in from this machine"
	CureNoDatabase  = "correct its name in the connection, or create it"
	CureNoSchema    = "create the schema, or put the table's name in double quotes if the dot is part of it"
	CureLost        = "the connection was lost, so see the server's log, and run again"
	CureLocked      = "another transaction holds a lock, so run again once it has ended, " +
		"or raise lock_timeout in the connection; " +
		"if it is this run's own, spell the database the same way in every connection"
	CureConflict   = "it collided with another transaction, so run again"
	CurePrivileges = "grant that to the user, or connect as another"
	CureFull       = "free some space on the server"
	CureReadOnly   = "a source's query cannot write, and a target needs a server that is not read-only"
)
