package main

import (
	"context"
	"embed"
	"os/exec"
	"path/filepath"
	"slices"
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
	return tool{riffleName, version, program, riffleContenders}, nil
}

func riffleContenders(program string, w workload, space workspace) ([]contender, error) {
	var contenders []contender
	for _, cache := range []string{smallCache, "auto"} {
		if w.autoCacheOnly && cache != "auto" {
			continue
		}
		c, err := riffleContender([]string{program}, w, cache, space)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, c)
	}
	return contenders, nil
}

// riffleContender runs the workload's mapping. The command is Riffle's path,
// after any program that launches it.
func riffleContender(command []string, w workload, cache string, space workspace, flags ...string) (contender, error) {
	text, err := mappings.ReadFile("mappings/" + w.mapping())
	if err != nil {
		return contender{}, err
	}
	mapping, err := space.addFile(w.mapping(), text)
	args := slices.Concat(command[1:], []string{"run", mapping,
		"-p", "Data=" + space.data, "-p", "Out=" + space.output(), "-p", "Cache=" + cache, "--quiet"}, flags)
	return contender{tool: riffleName, variant: cache, run: func(ctx context.Context) (sample, error) {
		return measure(exec.CommandContext(ctx, command[0], args...), space, "RIFFLE_HOME="+filepath.Join(space.scratch, "home"))
	}}, err
}
