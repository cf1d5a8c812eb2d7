package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/host"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show the version, and how this binary was built", Example: "  riffle version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			cmd.Printf("riffle %s\nbuilt by %s for %s/%s\n", host.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			info, _ := debug.ReadBuildInfo()
			for _, s := range cmp.Or(info, &debug.BuildInfo{}).Settings {
				switch {
				case s.Key == "vcs.revision":
					cmd.Println("from commit", s.Value)
				case s.Key == "CGO_ENABLED" && s.Value == "0":
					cmd.Println("without cgo, and so without SQLite")
				}
			}
		},
	}
}
