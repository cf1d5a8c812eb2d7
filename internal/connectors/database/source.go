package database

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/mapping"
)

// Source declares the source that reads a table or a query.
var Source = operator.Declaration{
	Role: operator.Source, Type: "database", Help: "Reads a table or the result of a query.",
	Extensions: []string{".db", ".sqlite", ".sqlite3"},
	New:        func() operator.Definition { return &sourceDefinition{} },
}

type sourceDefinition struct {
	operator.NoInput
	Connection  property.Text   `json:"connection,required" help:"The database, as in \"sqlite:shop.db\", \"postgres://user:password@host/shop\" or \"mysql://user:password@host/shop\"."`
	Table       property.Text   `json:"table" help:"The table or view to read, as in \"orders\" or \"sales.orders\"."`
	Query       property.Code   `json:"query" help:"One SELECT, in place of a table. Parameters in it are bound as values."`
	Fields      []bind.Field    `json:"fields" help:"The columns to read, found by name. Left out, they are all columns, with the database's types."`
	ByPosition  bool            `json:"byPosition" default:"false" help:"The fields take the query's columns in order, whatever their names."`
	NullValues  []string        `json:"nullValues" help:"Stored values that mean NULL, such as \"0000-00-00\"."`
	KeepPadding bool            `json:"keepPadding" default:"false" help:"Keep the blanks with which PostgreSQL fills a char(n)."`
	PreSQL      []property.Code `json:"preSql" help:"SQL to run before reading, in the transaction of the database's targets."`
	PostSQL     []property.Code `json:"postSql" help:"SQL to run once all targets are written, in the transaction of the database's targets."`
}

// A source is a sourceDefinition that is bound.
type source struct {
	*member
	table dialect.TableName
	// query has no SQL when a table is read.
	query       dialect.Statement
	preSQL      script
	byPosition  bool
	nullValues  []string
	keepPadding bool
	schema      column.Schema
	rules       []column.Rules
	// unenforced lists the decimals whose scale is the database's, which does not hold its values to it.
	unenforced []int
	// snapshot is that of a plain source, and hasRead is closed when it has done with it.
	snapshot *snapshot
	hasRead  chan struct{}
}

func (d *sourceDefinition) Bind(b *operator.Binder) operator.Binding {
	s := &source{byPosition: d.ByPosition, nullValues: d.NullValues, keepPadding: d.KeepPadding}
	if d.ByPosition && (d.Table.Given || len(d.Fields) == 0) && !b.HasFaults {
		b.Errorf(b.At("byPosition"), `byPosition needs a "query", and the "fields" that its columns fill; `+
			`give both, or remove this`)
	}
	var binding operator.Binding
	isLocated := d.locate(b, s)
	if bind.AreTyped(d.Fields) {
		s.schema, s.rules = bind.SourceFields(b, d.Fields)
		binding.Outputs = []operator.Stream{{Schema: s.schema}}
	}
	if !isLocated {
		return binding
	}
	hasSQL := !s.preSQL.isEmpty() || !s.postSQL.isEmpty()
	if hasSQL {
		binding.Division.LocalOnly = []operator.Obstacle{{
			At: b.Node.Position, Cause: "a task that is tried again would repeat its preSql and postSql",
			Cure: "move them to a target",
		}}
	}
	binding.Link = func(r *operator.Resources) {
		s.join(b, r, hasSQL)
		if s.stage == apart {
			s.snapshot, s.hasRead = operator.Shared[registry](r).joinSnapshot(s), make(chan struct{})
		}
	}
	if binding.Outputs == nil {
		at := d.Query.At
		if d.Table.Given {
			at = d.Table.At
		}
		binding.Inspect = &operator.Inspection{At: at, Complete: func(ctx context.Context, binding *operator.Binding) error {
			columns, err := s.learnColumns(ctx)
			if err == nil && s.learnFields(b, d.Fields, columns, at) {
				binding.Outputs = []operator.Stream{{Schema: s.schema}}
			}
			return err
		}}
	}
	binding.Run, binding.Interleaves = s.run, true
	binding.Awaited = func() bool { return s.isAwaited() || s.snapshot.takesTurns() }
	binding.Skipped = func() { s.leave(true) }
	return binding
}

// locate binds where the rows come from, and reports whether that is known and sound.
func (d *sourceDefinition) locate(b *operator.Binder, s *source) (located bool) {
	product := bindConnection(b, d.Connection)
	switch {
	case d.Table.Given && d.Query.Given:
		b.Errorf(d.Query.At, `%s has both "table" and "query"; keep one`, b.Name)
	case d.Table.Given:
		s.table, located = bindTableName(b, d.Table)
	case !d.Query.Given && b.HasFaults:
	case !d.Query.Given:
		b.Errorf(b.Node.Position, `%s needs "table" or "query": what to read`, b.Name)
	case product != nil:
		s.query, located = bindQuery(b, product, d.Query)
	}
	if product == nil {
		return false
	}
	s.preSQL = bindScript(b, product, "preSql", d.PreSQL)
	postSQL := bindScript(b, product, "postSql", d.PostSQL)
	stage := apart
	if len(b.After) > 0 {
		stage = following
	} else if !s.preSQL.isEmpty() || !postSQL.isEmpty() {
		stage = scripted
	}
	s.member = newMember(b, product, stage)
	s.asSource, s.postSQL = s, postSQL
	return located
}

func bindQuery(b *operator.Binder, s dialect.Syntax, code property.Code) (dialect.Statement, bool) {
	statements, known := bindSQL(b, s, "query", code)
	switch {
	case !known:
	case len(statements) != 1:
		b.Errorf(code.At, "query holds %d statements, and must be one SELECT; other SQL belongs in preSql or postSql",
			len(statements))
	case !s.Code(statements[0].SQL).Skip("(").Begins("select", "with", "values"):
		b.Errorf(code.At, "query must begin with SELECT, WITH or VALUES; other SQL belongs in preSql or postSql")
	default:
		return statements[0], true
	}
	return dialect.Statement{}, false
}

// learnFields takes from the database the types, or the whole fields, that are not declared.
// It reports whether all are found.
func (s *source) learnFields(b *operator.Binder, fields []bind.Field, columns []dialect.Column, at mapping.Position) bool {
	if len(fields) == 0 {
		for _, c := range columns {
			fields = append(fields, bind.Field{Name: bind.Named(c.Name, at)})
		}
	}
	for place, f := range fields {
		t, isStated := bind.Type(b, f.Type), true
		if !f.Type.Given && f.Name.Known {
			i, err := s.columnOf(columns, place, f.Name.Value)
			if err != nil {
				b.Errorf(f.Name.At, "%v", err)
				return false
			}
			t, isStated = s.dialect.FieldType(columns[i].Declared)
			t = bind.InPrecision(b, t)
			if isSQLite(s.dialect) && t.Kind == column.Decimal {
				s.unenforced = append(s.unenforced, place)
			}
		}
		s.schema = bind.AddField(b, s.schema, f.Name, t)
		s.rules = append(s.rules, bind.FieldRules(b, f, t))
		if !isStated {
			s.markUnknown(&s.schema[len(s.schema)-1])
		}
	}
	return true
}

// learnColumns falls back on the table that a target which the source follows will create.
func (s *source) learnColumns(ctx context.Context) ([]dialect.Column, error) {
	var columns []dialect.Column
	conn, err := s.dialect.Open(ctx, dialect.Inspect)
	if err == nil {
		columns, err = s.describe(ctx, conn)
		err = errors.Join(err, conn.Close())
	}
	if err == nil {
		return columns, nil
	}
	if creator := s.creator(); creator != nil {
		return creator.columns, nil
	}
	if s.stage == following || !s.preSQL.isEmpty() {
		const advice = `what the run itself creates is not there yet, so to read that, declare "fields" with their types`
		err = fmt.Errorf("%w (%s)", err, advice)
	}
	return nil, err
}

// creator returns the first target that writes the source's table before that is read, or nil.
func (s *source) creator() (first *member) {
	for _, m := range s.db.members {
		writesIt := m.stage == writing && s.query.SQL == "" && strings.EqualFold(m.table.Table, s.table.Table)
		if writesIt && m.precedes(s.member) && (first == nil || m.precedes(first)) {
			first = m
		}
	}
	return first
}

func (s *source) describe(ctx context.Context, conn dialect.Connection) ([]dialect.Column, error) {
	if s.query.SQL != "" {
		return conn.Describe(ctx, s.query)
	}
	table, err := s.findTable(ctx, conn)
	return table.Columns, err
}

func (s *source) findTable(ctx context.Context, conn dialect.Connection) (dialect.Table, error) {
	table, err := conn.Table(ctx, s.table)
	if err != nil || table.Columns != nil {
		return table, err
	}
	names, err := conn.TableNames(ctx, s.table.Schema)
	if err != nil {
		return table, err
	}
	return table, fmt.Errorf("%s has no table %q; %s", s.dialect, s.table, suggest.Advice(s.table.Table, names, "tables"))
}

// columnOf finds the one column that fills the field at a place.
func (s *source) columnOf(columns []dialect.Column, place int, name string) (int, error) {
	if s.byPosition && place >= len(columns) {
		return -1, fmt.Errorf("the query has %d column(s), so none for field %d, %s; select one for each field",
			len(columns), place+1, name)
	} else if s.byPosition {
		return place, nil
	}
	what := "the query"
	if s.query.SQL == "" {
		what = "table " + s.table.String()
	}
	i := dialect.FindColumn(columns, name)
	if i < 0 {
		return i, fmt.Errorf("%s has no column %q; %s", what, name, suggest.Advice(name, dialect.ColumnNames(columns), "columns"))
	}
	if s.query.SQL != "" && dialect.FindColumn(columns[i+1:], name) >= 0 {
		return i, fmt.Errorf("%s has two columns named %q; rename one with AS", what, name)
	}
	return i, nil
}

func (s *source) run(env operator.Env) (err error) {
	// A source that fails has changed nothing, unless in its preSql. So targets that
	// commit at boundaries may go on to the last that it passed.
	prepared, read := s.preSQL.isEmpty(), false
	defer func() { s.leave(read || prepared && s.db.commitsTransactions) }()
	if s.snapshot.isShared() {
		err = s.snapshot.read(env, s)
		read = err == nil
		return err
	}
	var conn dialect.Connection
	if s.stage == apart || !s.db.isWritten {
		if conn, err = s.dialect.Open(env.Context(), dialect.ReadOnly); err != nil {
			return err
		}
		defer func() { _ = conn.Close() }() // It has nothing to lose.
	} else if conn, err = s.enter(env); err != nil {
		return err
	}
	prepared = true
	err = s.read(env, conn, new(sync.Mutex))
	read = err == nil
	return err
}

// enter waits for the shared transaction, and runs preSql in it.
func (s *source) enter(env operator.Env) (dialect.Connection, error) {
	if err := s.start(env, nil); err != nil {
		return nil, err
	}
	conn, err := s.begin()
	if err != nil {
		return nil, err
	}
	return conn, s.preSQL.run(env.Context(), conn)
}

// read holds inUse whenever it uses the connection.
func (s *source) read(env operator.Env, conn dialect.Connection, inUse *sync.Mutex) error {
	inUse.Lock()
	found, err := s.startQuery(env.Context(), conn)
	inUse.Unlock()
	if err != nil {
		return err
	}
	defer func() {
		inUse.Lock()
		defer inUse.Unlock()
		found.Close()
	}()
	places := column.Range(len(s.schema))
	if s.query.SQL != "" {
		var columns []dialect.Column
		for _, name := range found.Columns() {
			columns = append(columns, dialect.Column{Name: name})
		}
		if places, err = s.placesIn(columns); err != nil {
			return err
		}
	}
	return env.Produce(newReader(s, found, inUse, places, env.LongestRow()).producer)
}

func (s *source) startQuery(ctx context.Context, conn dialect.Connection) (dialect.Rows, error) {
	query := s.query
	if query.SQL == "" {
		table, err := s.findTable(ctx, conn)
		if err != nil {
			return nil, err
		}
		places, err := s.placesIn(table.Columns)
		if err != nil {
			return nil, err
		}
		query = conn.SelectFrom(table.Name, dialect.ColumnNames(column.Pick(table.Columns, places)))
	}
	query.KeepsPadding = s.keepPadding
	return conn.Query(ctx, query)
}

// placesIn returns the column of each field.
func (s *source) placesIn(columns []dialect.Column) (places []int, err error) {
	places = make([]int, len(s.schema))
	for i := 0; err == nil && i < len(places); i++ {
		places[i], err = s.columnOf(columns, i, s.schema[i].Name)
	}
	return places, err
}
