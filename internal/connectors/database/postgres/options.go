package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jackc/pgservicefile"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/riffle/riffle/internal/connectors/database/server"
)

// options holds what a connection says outright, by libpq's names. The driver tells
// neither whether a value is only its default, nor of the options that it lacks.
type options map[string]string

// clientOptions lists the options of libpq that the driver would send to the server as settings.
var clientOptions = []string{
	"hostaddr", "load_balance_hosts", "fallback_application_name", "replication", "requirepeer",
	"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
	"gssencmode", "gsslib", "gssdelegation",
	"requiressl", "sslcompression", "sslcrl", "sslcrldir", "ssl_min_protocol_version", "ssl_max_protocol_version",
}

// variables gives the environment variable of each option that is looked at here, and has one.
var variables = map[string]string{
	"host": "PGHOST", "hostaddr": "PGHOSTADDR", "load_balance_hosts": "PGLOADBALANCEHOSTS",
	"service": "PGSERVICE", "servicefile": "PGSERVICEFILE", "gssencmode": "PGGSSENCMODE",
	"sslmode": "PGSSLMODE", "requiressl": "PGREQUIRESSL", "requirepeer": "PGREQUIREPEER",
	"sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR",
	"ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION", "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
}

// readOptions takes the URL over the service file, and that over the environment, as libpq does.
// What cannot be read is left for the driver to report.
func readOptions(rest string, getenv func(string) string) options {
	o := options{}
	location, query, _ := strings.Cut(rest, "?")
	authority, _, _ := strings.Cut(location, "/")
	var hosts []string
	for host := range strings.SplitSeq(authority, ",") {
		hosts = append(hosts, server.Unescape((&url.URL{Host: host}).Hostname()))
	}
	o["host"] = strings.Join(hosts, ",")
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		o[server.Unescape(name)] = server.Unescape(value)
	}
	service := cmp.Or(o["service"], getenv(variables["service"]))
	serviceFile := cmp.Or(o["servicefile"], getenv(variables["servicefile"]), defaultServiceFile(getenv))
	for name, value := range serviceSettings(serviceFile, service) {
		o[name] = cmp.Or(o[name], value)
	}
	for name, variable := range variables {
		o[name] = cmp.Or(o[name], getenv(variable))
	}
	return o
}

func defaultServiceFile(getenv func(string) string) string {
	home := "HOME"
	if runtime.GOOS == "windows" {
		home = "USERPROFILE"
	}
	return filepath.Join(getenv(home), ".pg_service.conf")
}

func serviceSettings(path, name string) map[string]string {
	if name == "" {
		return nil
	}
	file, err := pgservicefile.ReadServicefile(path)
	if err != nil {
		return nil
	}
	service, err := file.GetService(name)
	if err != nil {
		return nil
	}
	return service.Settings
}

// check refuses the values that cannot be honoured.
func (o options) check() error {
	const noGSS = "Riffle has no GSSAPI, so remove it, and encrypt with sslmode=require"
	const noRevocation = "Riffle reads no revocation list, so remove it, and limit what sslrootcert trusts"
	for _, limit := range []struct{ name, allowed, cure string }{
		{"gssencmode", "disable prefer", noGSS},
		{"gssdelegation", "0", noGSS},
		{"sslcrl", "", noRevocation},
		{"sslcrldir", "", noRevocation},
		{"requirepeer", "", "Riffle cannot tell who owns a socket, so remove it"},
		{"replication", "0 false off no", "Riffle needs an ordinary session, so remove it"},
		{"load_balance_hosts", "disable random", "write disable or random"},
		{"requiressl", "0 1", "write sslmode=require in its place"},
	} {
		value := o[limit.name]
		if value != "" && !strings.Contains(" "+limit.allowed+" ", " "+value+" ") {
			return o.refuse(limit.name, limit.cure)
		}
	}
	return nil
}

func (o options) refuse(name, cure string) error {
	where := name
	if variable := variables[name]; variable != "" {
		where += " (or " + variable + ")"
	}
	return fmt.Errorf("the connection's %s cannot be %q; %s", where, o[name], cure)
}

// parse has the driver read a URL. The password is kept from it, and so from its errors.
func (o options) parse(u server.URL) (*pgconn.Config, error) {
	text := "postgres://" + u.Rest
	if u.User != "" {
		text = "postgres://" + url.User(u.User).String() + "@" + u.Rest
	}
	if o["hostaddr"] != "" {
		hosts, err := o.hostsForAddresses()
		if err != nil {
			return nil, err
		}
		text = withOption(text, "host", hosts)
	}
	if o["requiressl"] == "1" && o["sslmode"] == "" {
		text = withOption(text, "sslmode", "require")
	}
	config, err := pgconn.ParseConfig(text)
	if faulty, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		faulty.ConnString = "postgres://…"
	}
	if err != nil {
		const example = "postgres://user:password@host:5432/shop?sslmode=require"
		return nil, fmt.Errorf("%w; write the connection as in %q", err, example)
	}
	for _, name := range clientOptions {
		delete(config.RuntimeParams, name)
	}
	return config, nil
}

func withOption(text, name, value string) string {
	separator := "?"
	if strings.Contains(text, "?") {
		separator = "&"
	}
	return strings.TrimRight(text, "&") + separator + name + "=" + url.PathEscape(value)
}
