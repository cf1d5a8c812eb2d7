package run

import (
	"errors"
	"fmt"

	"github.com/riffle/riffle/internal/jobfile"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

// CheckAll returns all that would keep some job from starting, so far as that is known before the first has run.
func CheckAll(jobs []jobfile.Job, options Options) error {
	var all mapping.Findings
	for i, j := range jobs {
		if j.Err == nil && (i > 0 || len(jobs) > 1 && j.IsExport) {
			options.Parameters = j.Parameters
			j.Err = resolve.CheckGiven(j.Mapping, resolve.Options{Given: options.Given, Host: options.Host})
		}
		findings, _ := errors.AsType[mapping.Findings](j.Err)
		all = append(all, findings...)
	}
	if all == nil {
		return nil
	}
	return all
}

// InTurn gives each job to runOne, until one does not finish, and returns how they have ended together.
// Its error is only for a job that proves invalid after others have run.
func InTurn(jobs []jobfile.Job, options Options, runOne func(*mapping.Mapping, Options) Status) (Status, error) {
	outcome := Succeeded
	for i, j := range jobs {
		options.Parameters = j.Parameters
		switch status := runOne(j.Mapping, options); {
		case status == Succeeded:
		case status == Rejected:
			outcome = Rejected
		case status == Invalid && i > 0:
			return Failed, fmt.Errorf("%s is invalid, and the %d job(s) before it have run", j.Label, i)
		default:
			return status, nil
		}
	}
	return outcome, nil
}
