package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
)

// A scalingCase measures Riffle against itself: one workload in the small
// cache, in settings that differ by size, by cores or by tracing level.
type scalingCase struct {
	name     string
	title    string
	workload workload
	settings func(scale int) []setting
	// verify checks an output against its input. Without it the outputs must agree.
	verify     comparison
	runsFactor int // multiplies -runs, if not zero
}

// A setting is how one run is made.
type setting struct {
	rows    int
	cores   int    // all for zero
	tracing string // the mapping's own if empty
}

func (s setting) String() string {
	switch {
	case s.tracing != "":
		return s.tracing
	case s.cores == 0:
		return fmt.Sprintf("%d rows", s.rows)
	case s.cores == 1:
		return "1 core"
	}
	return fmt.Sprintf("%d cores", s.cores)
}

var scalingCases = []scalingCase{
	{
		name: "S1", title: "W2 in 16MB, ten times the rows", workload: plainWorkloads[1], verify: sortedByFourKeys,
		settings: func(scale int) []setting { return []setting{{rows: scale}, {rows: 10 * scale}} },
	},
	{name: "S2", title: "W1 in 16MB, by cores", workload: plainWorkloads[0], settings: oneAndTwoCores},
	{name: "S3", title: "W2 in 16MB, by cores", workload: plainWorkloads[1], settings: oneAndTwoCores},
	{name: "S4", title: "W3 in 16MB, by cores", workload: plainWorkloads[2], settings: oneAndTwoCores},
	{
		name: "S5", title: "W2 on ten rows, start to finish", workload: plainWorkloads[1], verify: sortedByFourKeys,
		settings:   func(int) []setting { return []setting{{rows: 10}} },
		runsFactor: 20,
	},
	{
		name: "S6", title: "W2 in 16MB, by tracing level", workload: plainWorkloads[1],
		settings: func(scale int) []setting {
			return []setting{{rows: scale, tracing: "terse"}, {rows: scale, tracing: "normal"}}
		},
		runsFactor: 3,
	},
}

func oneAndTwoCores(scale int) []setting {
	return []setting{{rows: scale, cores: 1}, {rows: scale, cores: 2}}
}

// A scalingResult is the samples of one setting.
type scalingResult struct {
	result
	rows int
}

func (r scalingResult) secondsPerRow() float64 { return r.median().Seconds() / float64(r.rows) }

// runScalingCase returns no results for a case that cannot run here.
func runScalingCase(ctx context.Context, c scalingCase, tools []tool, runs int, space workspace) ([]scalingResult, error) {
	riffle := slices.IndexFunc(tools, func(t tool) bool { return t.name == riffleName })
	if riffle < 0 {
		log.Printf("%s is left out: it measures only Riffle, so give -riffle", c.name)
		return nil, nil
	}
	settings := c.settings(space.scale)
	var contenders []contender
	for _, s := range settings {
		next, err := c.contender(tools[riffle].program, s, space.atScale(s.rows))
		if errors.Is(err, errNoPinning) {
			log.Printf("%s is left out: %v", c.name, err)
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, next)
	}
	for _, s := range settings {
		if err := prepareInputs(ctx, c.workload.inputs, space.atScale(s.rows)); err != nil {
			return nil, err
		}
	}
	w := c.workload
	w.name = c.name
	results, err := race(ctx, w, contenders, runs*max(c.runsFactor, 1), space)
	scaled := make([]scalingResult, len(results))
	for i, r := range results {
		scaled[i] = scalingResult{r, settings[i].rows}
	}
	return scaled, err
}

func (c scalingCase) contender(program string, s setting, space workspace) (contender, error) {
	command := []string{program}
	if s.cores > 0 {
		launcher, err := pinnedTo(s.cores)
		if err != nil {
			return contender{}, err
		}
		command = append(launcher, program)
	}
	var flags []string
	if s.tracing != "" {
		flags = []string{"--tracing", s.tracing}
	}
	riffle, err := riffleContender(command, c.workload, smallCache, space, flags...)
	riffle.variant = s.String()
	if c.verify != nil {
		riffle.verify = func(output string) error { return c.verify(c.workload.inputs[0].path(space.data), output) }
	}
	return riffle, err
}
