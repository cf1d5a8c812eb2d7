package secret

import (
	"regexp"
	"sync"
)

const (
	// loginAtHost matches user/password@ and user:password@, and captures what is on each side of the password.
	loginAtHost = `(\b\w+[/:])[^\s/@]+(@)`
	// beforePassword matches the settings and options that a password follows.
	beforePassword = `(?:passw(?:or)?d|pwd|secret|token)\w*[= ]\s*` +
		`|\b(?:sqlplus|sqlldr)\s+(?:-\w+\s+)*(?:userid=)?\w+/` +
		`|\b(?:pmcmd|mysql|sqlcmd|isql|bcp|sshpass)\b[^;|&]*?\s-p\s*` +
		`|\s(?:-u|--user)\s+[^\s:]+:`
	shellWord = `(?:"[^"]*"|'[^']*'|\S+)`
)

// passwordInCommand is compiled on first use, since most runs show no command.
var passwordInCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + loginAtHost + `|(` + beforePassword + `)` + shellWord)
})

// MaskCommand hides the passwords in a shell command, where they are given in one of the usual ways.
func MaskCommand(command string) string {
	return passwordInCommand().ReplaceAllString(command, "${1}${3}"+Mask+"${2}")
}
