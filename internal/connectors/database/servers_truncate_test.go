//go:build slow && cgo && unix

package database_test

import "testing"

func TestSlowTruncationFollowsForeignKeys(t *testing.T) {
	for name, test := range truncations {
		t.Run(name, func(t *testing.T) {
			onServers(t, everyServer, func(t *testing.T, d db) {
				test(t, site{connection: d.URL, run: func(sql string) { d.Ask(sql) }, ask: d.Ask})
			})
		})
	}
}
