package main

import (
	"bytes"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		var help bytes.Buffer
		cmd.SetOut(&help)
		require.NoError(t, cmd.Help())
		assert.Regexp(t, `(?s)\nExamples:\n.*`+cmd.CommandPath()+`.*\nFlags:`, help.String()+"\nFlags:")
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newRoot())
}
