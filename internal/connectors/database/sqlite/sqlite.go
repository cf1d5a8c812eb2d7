// Package sqlite is the dialect of SQLite.
package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/sql"
)

// sqlite is the dialect of one SQLite file.
type sqlite struct {
	syntax
	// name is the file as the mapping spells it. path is absolute, and free of links.
	name, path string
}

// New returns the database in the file of that name.
func New(name string) (dialect.Dialect, error) {
	if name == "" || strings.ContainsRune(name, 0) {
		return nil, errors.New(`the connection names no file; write it as in "sqlite:shop.db"`)
	}
	if strings.HasPrefix(name, "//") {
		return nil, errors.New(`all that follows "sqlite:" is a file's path, so leave out the //, ` +
			`as in "sqlite:shop.db" or "sqlite:/data/shop.db"`)
	}
	path := name
	// filepath.Abs would take "link/.." away before the link is followed.
	if folder, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = folder + string(filepath.Separator) + path
	}
	if resolved, err := wholefile.Resolve(path); err == nil {
		path = resolved
	}
	return &sqlite{syntax: syntax{sql.SQLite}, name: name, path: path}, nil
}

func (s *sqlite) String() string { return s.name }

func (*sqlite) Login() string { return "" }

func (s *sqlite) Is(other dialect.Dialect) bool {
	o, isSQLite := other.(*sqlite)
	if !isSQLite || s.path == o.path {
		return isSQLite
	}
	mine, err := os.Stat(s.path)
	theirs, otherErr := os.Stat(o.path)
	return err == nil && otherErr == nil && os.SameFile(mine, theirs)
}

func (s *sqlite) Open(ctx context.Context, mode dialect.Access) (dialect.Connection, error) {
	info, err := os.Stat(s.path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && mode != dialect.CreateIfMissing:
		return nil, fmt.Errorf("there is no database file %s; "+
			"check the connection, whose path is relative to the current directory", s)
	case missing:
		if _, err := os.Stat(filepath.Dir(s.path)); err != nil {
			return nil, fmt.Errorf("cannot create %s, because its folder does not exist; "+
				"make the folder, or correct the connection", s)
		}
	case err != nil:
		return nil, fmt.Errorf("cannot open %s: %w; "+
			"check the connection, and the permissions of its folders", s, wholefile.Cause(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file; name the database's file in the connection", s)
	}
	c := &connection{sqlite: s, mode: mode, created: missing}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *connection) connect(ctx context.Context) error {
	opener := sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		return errors.Join(
			conn.RegisterCollation(numberCollation, dialect.CompareNumbers),
			conn.RegisterCollation(timeCollation, c.collateTimes),
			conn.RegisterFunc(spellingFunction, spellingBound, true),
		)
	}}
	return c.retryIfLocked(ctx, func() error {
		c.file, _ = os.Stat(c.path) // There may be none yet.
		conn, err := opener.Open(c.address(c.mode))
		if err == nil {
			c.conn, c.prepared = conn.(driverConnection), map[string]driver.Stmt{}
		}
		return err
	})
}

// address escapes the path, so that no character of it is taken for an option.
//
// A reader asks for write access too, and gets it where the file allows: only so
// can it recover what a killed writer left. SQLite's own wait for a lock is off,
// because nothing can interrupt it.
func (s *sqlite) address(mode dialect.Access) string {
	options := "_busy_timeout=0&_foreign_keys=1&_sync=FULL&mode="
	switch mode {
	case dialect.Inspect, dialect.ReadOnly:
		options += "rw&_query_only=1"
	case dialect.ReadWrite:
		options += "rw"
	case dialect.CreateIfMissing:
		options += "rwc"
	}
	path := "/" + strings.TrimLeft(filepath.ToSlash(s.path), "/")
	if volume := filepath.VolumeName(s.path); len(volume) > len("C:") {
		path = "/" + path
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()
}

func (*sqlite) Sharing() dialect.Sharing { return dialect.ByInterleaving }
