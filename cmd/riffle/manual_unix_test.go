//go:build unix

package main

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// In a page of the manual, a block after <!-- file: NAME --> is saved under that name. In a
// console block, each line after "$ " is run, and must print the lines below it, in which
// "…" stands for anything. Its exit code must be 0, unless a comment "# exits N" follows it.
var (
	manualBlock = regexp.MustCompile("(?s)<!-- file: (\\S+) -->\n```\\w*\n(.*?)```|```console\n(.*?)```")
	statedExit  = regexp.MustCompile(`# exits (\d+)`)
)

func TestTheManualsCommandsPrintWhatItShows(t *testing.T) {
	for _, page := range []string{"README.md", "docs/tutorial.md"} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile("../../" + page)
			require.NoError(t, err)
			s, commands := newSite(t), 0
			require.NoError(t, os.CopyFS(s.path("mappings"), os.DirFS("../../mappings")))
			for _, block := range manualBlock.FindAllStringSubmatch(string(text), -1) {
				if block[1] != "" {
					s.write(block[1], block[2])
				}
				for _, example := range strings.Split("\n"+block[3], "\n$ ")[1:] {
					line, shown, _ := strings.Cut(example, "\n")
					s.requirePrinted(line, shown)
					commands++
				}
			}
			require.Positive(t, commands)
		})
	}
}

func (s site) requirePrinted(line, shown string) {
	p, code := s.command("exec 2>&1; "+line), 0
	p.cmd.Stdout = &p.stderr
	if stated := statedExit.FindStringSubmatch(line); stated != nil {
		code, _ = strconv.Atoi(stated[1])
	}
	p.start().finish(code)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), "…", "(?s:.*)")
	require.Regexp(s, `\A`+pattern+`\z`, strings.TrimSpace(p.stderr.String()), line)
}
