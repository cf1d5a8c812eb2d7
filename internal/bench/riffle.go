package main

import (
	"context"
	"embed"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed mappings/*.json
var mappings embed.FS

func findRiffle(ctx context.Context, opts options) (tool, error) {
	program, banner, err := probe(ctx, opts.riffle, "--version")
	if program == "" {
		return tool{}, err
	}
	// A build that cannot name its version can still be measured.
	version := "(unknown version)"
	if err == nil {
		version = strings.TrimPrefix(strings.TrimPrefix(banner, "riffle "), "version ")
	}
	return tool{riffleName, version, func(w workload, space workspace) ([]contender, error) {
		return riffleContenders(program, w, space)
	}}, nil
}

func riffleContenders(program string, w workload, space workspace) ([]contender, error) {
	text, err := mappings.ReadFile("mappings/" + w.mapping)
	if err != nil {
		return nil, err
	}
	mapping, err := space.addFile(w.mapping, text)
	if err != nil {
		return nil, err
	}
	var contenders []contender
	for _, cache := range w.caches {
		contenders = append(contenders, contender{riffleName, cache, func(ctx context.Context) (sample, error) {
			cmd := exec.CommandContext(ctx, program, "run", mapping,
				"-p", "Data="+space.data, "-p", "Out="+space.output(), "-p", "Cache="+cache, "--quiet")
			return measure(cmd, space, "RIFFLE_HOME="+filepath.Join(space.scratch, "home"))
		}})
	}
	return contenders, nil
}
