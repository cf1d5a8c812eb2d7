// Package resolve is the first stage of planning. It makes one Job of a mapping, its task, the
// parameter files, the saved values and what the caller gives. It knows nothing of fields or rows.
package resolve

import (
	"errors"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Given is what a user gives a job from outside its files. What is set wins over the job's own settings.
type Given struct {
	// Parameters gives values by name, written as in a mapping.
	Parameters map[string]string
	// ParameterFiles are read in place of a task's own. A later one wins over an earlier.
	ParameterFiles []string
	// SkipCommands lets a task run without the shell commands that it requires.
	SkipCommands    bool
	Tracing         string
	Memory          int64
	Partitions      int
	WorkDirectories []string
	// SourceDirectory and TargetDirectory replace the folder of every file that is read or written.
	SourceDirectory, TargetDirectory string
}

// Options are all that resolving needs beside the mapping.
type Options struct {
	Given
	Declarations []operator.Declaration
	Host         host.Environment
	// Home holds the saved values. Without it there are none, and unless SavesState is set they are only read.
	Home       string
	SavesState bool
	// Validating is set when nothing will be run, so that what only a run needs is a warning.
	Validating bool
}

// Job is a mapping with all its values settled. It is ready to be bound if it has no errors.
type Job struct {
	*property.Report
	Options Options
	// Name is the task's, or else the mapping's.
	Name        string
	Parameters  *property.Parameters
	Expressions *expression.Environment
	Settings    Settings
	Tracing     sessionlog.Tracing
	// FromEnvironment lists the settings that DataStage's variables have decided.
	FromEnvironment []Setting
	// Nodes are the sources, then the transformations, then the targets, each as listed.
	Nodes     []Node
	Resources operator.Resources
	// Secrets lists texts, beside the values of secret parameters, that must be shown nowhere.
	Secrets []string
	// Failure is the first reason, outside the mapping, why it cannot run.
	Failure error

	mapping *mapping.Mapping
}

// Node is one as the task has it.
type Node struct {
	Role    operator.Role
	Written *mapping.Value
	// Declaration is nil if the type is missing, or is none of this role's.
	Declaration *operator.Declaration
}

// A resolver holds what is needed only while a Job is made.
type resolver struct {
	*Job
	decoder  *property.Decoder
	document document
	task     task
}

func newResolver(m *mapping.Mapping, options Options) *resolver {
	job := &Job{Report: &property.Report{}, Options: options, Parameters: &property.Parameters{}, mapping: m}
	return &resolver{Job: job, decoder: &property.Decoder{Report: job.Report}}
}

// Resolve returns a Job with every finding in its Report. It has no Expressions if its files are
// of a newer format. Close it after use.
func Resolve(m *mapping.Mapping, options Options) *Job {
	r := newResolver(m, options)
	if !r.readDocuments(m) {
		return r.Job
	}
	r.openState(m)
	r.checkRequirements()
	r.resolveParameters()
	r.decoder.Parameters = r.Parameters
	r.readSettings()
	r.Expressions = r.environment()
	r.readNodes()
	return r.Job
}

// Close gives up the locks of the saved values.
func (j *Job) Close() error {
	var errs []error
	for _, store := range []*state.Store{j.Resources.State, j.Resources.MappingState} {
		if store != nil {
			errs = append(errs, store.Close())
		}
	}
	return errors.Join(errs...)
}

func (r *resolver) environment() *expression.Environment {
	started := r.Options.Host.Now()
	layout, err := column.CompileLayout(r.Settings.DateFormat.Value, started.Year())
	if err != nil {
		r.Errorf(r.Settings.DateFormat.At, "%v", err)
		layout = &column.Layout{}
	}
	env := &expression.Environment{
		LowPrecision:    !r.Settings.HighPrecision,
		RoundToDouble:   r.Settings.RoundToDouble,
		TruncateStrings: r.Settings.TruncateStrings,
		DateFormat:      layout,
		Started:         started,
		Now:             r.Options.Host.Now,
		BuiltIns: map[string]string{
			"$PMMappingName": r.document.Name, "$PMSessionName": r.Name, "$PMWorkflowName": r.workflowName(),
		},
	}
	for _, p := range r.Parameters.List {
		value := p.Value
		if env.LowPrecision && value.Type.Kind == column.Decimal {
			value = column.NewVector(value.Type.LowPrecision(), 1)
			value.Floats[0] = p.Value.Float(0)
		}
		e := expression.Parameter{
			Name: p.Name, Value: value, Known: p.Known, IsCode: p.Use == property.AsExpression, IsSecret: p.Secret,
		}
		if p.Variable != "" {
			e.Variable = &expression.Variable{Aggregation: p.Variable, Start: value}
		}
		env.Parameters = append(env.Parameters, e)
	}
	return env
}

// Settled returns what resolves to this same job on another machine, which has none of its
// files, saved values or environment. Only the work directories are left to that machine.
func (j *Job) Settled() (*mapping.Mapping, Given) {
	m, given := *j.mapping, j.Options.Given
	given.Parameters, given.ParameterFiles, given.Partitions = map[string]string{}, nil, j.Settings.Partitions
	for _, p := range j.Parameters.List {
		given.Parameters[p.Name] = p.Text()
	}
	if m.Task != nil {
		m.Task = without(m.Task, "parameters", "parameterFile", "requires")
	}
	return &m, given
}
