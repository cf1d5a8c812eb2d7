package database

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Target declares the target that loads a table.
var Target = operator.Declaration{
	Role: operator.Target, Type: "database",
	Help:       "Inserts, updates and deletes the rows of a table, which it creates if it is missing.",
	LeastCache: operator.SmallestCache,
	New:        func() operator.Definition { return &targetDefinition{} },
}

const (
	modeUpsert     = "upsert"
	modeDataDriven = "dataDriven"
)

// flagProperties names, by DD_ constant, the property that says what is done with a row.
var flagProperties = [...]string{
	expression.DDInsert: "onInsert", expression.DDUpdate: "onUpdate", expression.DDDelete: "onDelete",
}

type targetDefinition struct {
	operator.OneInput
	Connection property.Text   `json:"connection,required" help:"The database, as in \"sqlite:shop.db\", \"postgres://user:password@host/shop\" or \"mysql://user:password@host/shop\"."`
	Table      property.Text   `json:"table,required" help:"The table to write, as in \"orders\" or \"sales.orders\". A missing one is created."`
	Fields     []bind.Field    `json:"fields" help:"The columns, matched to the input by name. Left out, they are the input's fields."`
	Mode       string          `json:"mode" enum:"insert,upsert,dataDriven" default:"insert" help:"insert adds every row. upsert updates the rows with its key, or else adds it. dataDriven does what the row's update flag says. It must be given if rows are flagged to be updated or deleted."`
	OnInsert   string          `json:"onInsert" enum:"insert,reject" default:"insert" help:"What dataDriven does with a row that is flagged to be inserted, or has no flag."`
	OnUpdate   string          `json:"onUpdate" enum:"update,insert,upsert,reject" default:"update" help:"What dataDriven does with a row that is flagged to be updated."`
	OnDelete   string          `json:"onDelete" enum:"delete,reject" default:"delete" help:"What dataDriven does with a row that is flagged to be deleted."`
	NoMatch    string          `json:"noMatch" enum:"error,drop" default:"error" help:"What dataDriven does with an update that matches no row: a row error, or a row that is filtered."`
	Key        []property.Text `json:"key" help:"The columns by which updates and deletes find their rows. In a new table they are the primary key."`
	Truncate   bool            `json:"truncate" help:"Deletes the table's rows first, in the same transaction."`
	PreSQL     []property.Code `json:"preSql" help:"SQL to run before the table is created, emptied or written, in the same transaction."`
	PostSQL    []property.Code `json:"postSql" help:"SQL to run after the last row, in the same transaction."`
}

// A target is a targetDefinition that is bound.
type target struct {
	*member
	mode            string
	truncate        bool
	preSQL, postSQL script
	input           column.Schema
	// fed lists the columns that something feeds, and key those among them that are the key.
	fed []operator.TargetColumn
	key []int
	// flag is the input's column of update flags, or -1 if all rows are alike.
	flag int
	// onFlag says, by its DD_ constant, what is done with a row.
	onFlag [3]string
	// dropsUnmatched is set if an update that matches no row is no error.
	dropsUnmatched bool

	// The rest belongs to whichever member has the turn. isEmptied is set once the table
	// is truncated, which may be before the target's turn.
	isEmptied, hasLoaded bool
}

func (d *targetDefinition) Bind(b *operator.Binder) operator.Binding {
	t := &target{mode: d.Mode, truncate: d.Truncate, input: b.Inputs[0].Schema}
	columns := bind.TargetColumns(b, d.Fields)
	t.fed = slices.DeleteFunc(slices.Clone(columns), func(c operator.TargetColumn) bool { return c.From < 0 })
	if len(t.fed) == 0 && !slices.ContainsFunc(d.Fields, func(f bind.Field) bool { return !f.Name.Known }) {
		b.Errorf(b.At("fields"), "nothing feeds any column of %s; name its fields after those of its input, which are %s",
			b.Name, suggest.List(t.input.Names()))
	}
	d.bindKey(b, t)
	d.bindFlags(b, t)
	binding := operator.Binding{Written: columns, Run: t.run, Interleaves: true, OnlyQueues: true}
	table, _ := bindTableName(b, d.Table)
	product := bindConnection(b, d.Connection)
	if product == nil {
		return binding
	}
	t.preSQL, t.postSQL = bindScript(b, product, "preSql", d.PreSQL), bindScript(b, product, "postSql", d.PostSQL)
	t.member = newMember(b, product, writing)
	t.asTarget, t.table = t, table
	binding.Link = func(r *operator.Resources) { t.join(b, r, true) }
	t.columns = product.Declare(columns, t.keyNames())
	return binding
}

// isGiven reports whether a property is written, and not left to its default.
func isGiven(b *operator.Binder, name string) bool {
	v := b.Node.Get(name)
	return v != nil && v.Kind != mapping.Null
}

// bindFlags decides what is done with the rows' update flags.
func (d *targetDefinition) bindFlags(b *operator.Binder, t *target) {
	t.onFlag = [...]string{
		expression.DDInsert: d.OnInsert, expression.DDUpdate: d.OnUpdate, expression.DDDelete: d.OnDelete,
	}
	t.dropsUnmatched = d.NoMatch == "drop"
	t.flag = slices.Index(t.input, expression.UpdateFlag)
	if d.Mode == modeDataDriven {
		if isGiven(b, "noMatch") && d.OnUpdate != "update" && !b.HasFaults {
			b.Errorf(b.At("noMatch"), `noMatch is for updates, and "onUpdate": %q makes none; remove one`, d.OnUpdate)
		}
		return
	}
	for _, name := range append(flagProperties[:], "noMatch") {
		if isGiven(b, name) && !b.HasFaults {
			b.Errorf(b.At(name), `%s is for "mode": "dataDriven"; set that, or remove this`, name)
		}
	}
	if t.flag < 0 {
		return
	}
	t.flag = -1
	flags := b.ArrivingFlags
	switch {
	case b.HasFaults:
	case !isGiven(b, "mode") && (flags.Update || flags.Delete):
		b.Errorf(b.Node.Position, `the rows that reach %s may be flagged DD_UPDATE or DD_DELETE, and it has no "mode"; `+
			`set "mode": "dataDriven" to follow the flags, or "insert" or "upsert" to write every row`, b.Name)
	case d.Mode == modeUpsert && flags.Delete:
		b.Warnf(b.At("mode"), `the rows that reach %s may be flagged DD_DELETE, which mode upsert ignores; `+
			`to delete those and upsert the rest, set "mode": "dataDriven" and "onUpdate": "upsert"`, b.Name)
	}
}

func (d *targetDefinition) bindKey(b *operator.Binder, t *target) {
	if t.mode == modeUpsert && len(d.Key) == 0 && !b.HasFaults {
		b.Errorf(b.At("mode"), `upsert needs "key": the columns by which a row is found`)
	}
	var fed column.Schema
	for _, c := range t.fed {
		fed = append(fed, c.Field)
	}
	for _, item := range d.Key {
		for _, name := range bind.SplitNames(fed, item) {
			switch i := fed.Index(name.Value); {
			case !name.Known:
			case i < 0:
				b.Errorf(name.At, "the key %q is not a column that %s writes; %s",
					name.Value, b.Name, suggest.Advice(name.Value, fed.Names(), "columns"))
			case slices.Contains(t.key, i):
				b.Errorf(name.At, "%q is in the key twice; remove one", name.Value)
			default:
				t.key = append(t.key, i)
			}
		}
	}
}

func (t *target) run(env operator.Env) error {
	sound, team := false, t.team()
	defer func() { t.leave(sound) }()
	if err := t.start(env, team); err != nil {
		return err
	}
	l, err := t.setUp(team)
	if err != nil {
		return err
	}
	if err := env.Input(0).Drain(l.newStep); err != nil {
		return err
	}
	if err := t.conclude(l); err != nil {
		return err
	}
	err = t.passTurn(team, true)
	sound = err == nil
	return err
}

func (t *target) conclude(l *loader) error {
	if l.missedDeletes > 0 {
		t.env.Log().Warn(sessionlog.Fields{"count": l.missedDeletes},
			"%d of the rows to be deleted matched no row of %s by %s, and changed nothing",
			l.missedDeletes, t.table, strings.Join(t.keyNames(), ", "))
	}
	if err := l.writer.Finish(t.env.Context()); err != nil || t.postSQL.isEmpty() {
		return err
	}
	conn, err := t.begin()
	if err != nil {
		return err
	}
	return t.postSQL.run(t.env.Context(), conn)
}
