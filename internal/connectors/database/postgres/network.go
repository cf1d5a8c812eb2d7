package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/riffle/riffle/internal/connectors/database/server"
)

// A host is the driver's tries at one server: with TLS, without, or both.
type host []*pgconn.FallbackConfig

func hostsOf(config *pgconn.Config) []host {
	hosts := []host{{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}}
	for _, try := range config.Fallbacks {
		last := &hosts[len(hosts)-1]
		before := (*last)[0]
		isSameServer := try.Host == before.Host && try.Port == before.Port
		if len(*last) == 1 && isSameServer && (try.TLSConfig == nil) != (before.TLSConfig == nil) {
			*last = append(*last, try)
		} else {
			hosts = append(hosts, host{try})
		}
	}
	return hosts
}

func setHosts(config *pgconn.Config, hosts []host) {
	tries := slices.Concat(hosts...)
	config.Host, config.Port, config.TLSConfig = tries[0].Host, tries[0].Port, tries[0].TLSConfig
	config.Fallbacks = tries[1:]
}

func shuffleHosts(config *pgconn.Config) {
	hosts := hostsOf(config)
	rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	setHosts(config, hosts)
}

// hostsForAddresses returns a name for each hostaddr, by which its certificate and its password are found.
func (o options) hostsForAddresses() (string, error) {
	addresses, names := strings.Split(o["hostaddr"], ","), strings.Split(o["host"], ",")
	if o["host"] == "" {
		names = make([]string, len(addresses))
	}
	if len(names) != len(addresses) {
		return "", o.refuse("hostaddr", fmt.Sprintf("give one address for each of the %d host(s)", len(names)))
	}
	for i, address := range addresses {
		if address == "" {
			continue
		}
		if _, err := netip.ParseAddr(address); err != nil {
			return "", o.refuse("hostaddr", "give an address in numbers, and put a name in host")
		}
		if network, _ := pgconn.NetworkAddress(names[i], 0); names[i] == "" || network == "unix" {
			names[i] = address
		}
	}
	return strings.Join(names, ","), nil
}

// setNetwork honours the options that say how the server is reached.
func (o options) setNetwork(config *pgconn.Config) error {
	dialer, err := o.dialer()
	if err != nil {
		return err
	}
	config.DialFunc = dialer.DialContext
	oldest, err := o.tlsVersion("ssl_min_protocol_version")
	if err != nil {
		return err
	}
	newest, err := o.tlsVersion("ssl_max_protocol_version")
	if err != nil {
		return err
	}
	hosts, addresses := hostsOf(config), strings.Split(o["hostaddr"], ",")
	for i, tries := range hosts {
		for _, try := range tries {
			if i < len(addresses) && addresses[i] != "" {
				try.Host = addresses[i]
			}
			if try.TLSConfig != nil {
				try.TLSConfig.MinVersion, try.TLSConfig.MaxVersion = oldest, newest
			}
		}
	}
	setHosts(config, hosts)
	if o["sslmode"] == "" {
		config.AfterNetConnect = demandTLS
	}
	return nil
}

var errNoTLS = errors.New("the server is on another host, and gave no connection with TLS")

const cureNoTLS = "turn TLS on in the server or, to send the password and the rows unencrypted, " +
	"add sslmode=disable to the connection or set PGSSLMODE"

// demandTLS is called before anything of the login is sent.
func demandTLS(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
	if _, encrypted := conn.(*tls.Conn); encrypted || server.IsLocal(conn) {
		return conn, nil
	}
	return conn, errNoTLS
}

// tlsVersions has 0 for the default.
var tlsVersions = map[string]uint16{
	"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11,
	"tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func (o options) tlsVersion(name string) (uint16, error) {
	version, known := tlsVersions[strings.ToLower(o[name])]
	if !known {
		return 0, o.refuse(name, "write TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3")
	}
	return version, nil
}

func (o options) dialer() (*net.Dialer, error) {
	numbers := map[string]int{"keepalives": 1}
	for _, name := range []string{
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
	} {
		if o[name] == "" {
			continue
		}
		n, err := strconv.ParseInt(o[name], 10, 32)
		if err != nil {
			return nil, o.refuse(name, "give a whole number")
		}
		numbers[name] = max(int(n), 0)
	}
	dialer := &net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}
	if milliseconds := numbers["tcp_user_timeout"]; milliseconds > 0 {
		dialer.Control = func(network, _ string, socket syscall.RawConn) error {
			if network == "unix" {
				return nil
			}
			return setUserTimeout(socket, milliseconds)
		}
	}
	return dialer, nil
}

// pinTo has every try go to the server of conn, where a name or a list may lead to several.
func pinTo(config *pgconn.Config, conn net.Conn) {
	peer, dial := conn.RemoteAddr(), config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if network == peer.Network() && network != "unix" {
			address = peer.String()
		}
		return dial(ctx, network, address)
	}
}
