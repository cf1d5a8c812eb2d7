//go:build unix

package servertest

import (
	"errors"
	"fmt"
	"os"

	"github.com/stretchr/testify/require"
)

// Pooled returns a PostgreSQL database as PgBouncer serves it in transaction mode, with so many sessions.
func (d *Database) Pooled(sessions int) *Database {
	d.t.Helper()
	program, err := find("pgbouncer")
	if errors.Is(err, errMissing) {
		Missing(d.t, "pgbouncer")
	}
	require.NoError(d.t, err)
	p, err := newProcess()
	require.NoError(d.t, err)
	d.t.Cleanup(p.stop)
	settings := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = %d
ignore_startup_parameters = extra_float_digits
`, d.process.port, p.port, sessions)
	require.NoError(d.t, os.WriteFile(p.path("pool.ini"), []byte(settings), 0o644))
	require.NoError(d.t, os.WriteFile(p.path("users"), []byte(`"riffle" "`+Password+"\"\n"), 0o644))
	pool := &Server{Name: "pgbouncer", Scheme: d.Scheme, connect: d.connect, process: p}
	require.NoError(d.t, p.serve("KILL", pool.ready, program, "pool.ini"))
	return pool.open(d.t, d.name)
}
