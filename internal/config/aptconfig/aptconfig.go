// Package aptconfig reads the configuration file of DataStage's parallel engine:
//
//	{ node "n1" { fastname "host"  pools ""  resource scratchdisk "/fast" {pools "sort"} } }
package aptconfig

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/mapping"
)

// Node is one processing node.
type Node struct {
	Host    string
	Scratch []Disk
}

// Disk is a scratch disk. The pool "" is the default one.
type Disk struct {
	Path  string
	Pools []string
	At    mapping.Position
}

// maxFileSize is far above that of a file with a thousand nodes.
const maxFileSize = 1 << 20

// Load returns a file's nodes, of which there is at least one, or its first fault.
func Load(path string) ([]Node, *mapping.Finding) {
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
		err = errors.Join(err, file.Close())
	}
	whole := mapping.Position{File: path}
	switch {
	case err != nil:
		return nil, faultAt(whole, "cannot read the file that APT_CONFIG_FILE names: %v; correct the variable, or unset it",
			wholefile.Cause(err))
	case len(text) > maxFileSize:
		return nil, faultAt(whole,
			"the file is larger than 1 MB, which is the limit; check that APT_CONFIG_FILE names a configuration file")
	}
	return parse(path, string(text))
}

// SortDisks lists the scratch disks of the sort pool, then those of the default pool.
func SortDisks(nodes []Node) (disks []Disk) {
	for _, pool := range []string{"sort", ""} {
		for _, n := range nodes {
			for _, disk := range n.Scratch {
				if slices.Contains(disk.Pools, pool) {
					disks = append(disks, disk)
				}
			}
		}
	}
	return disks
}

// OtherHosts lists the hosts that are not this machine.
func OtherHosts(nodes []Node) (hosts []string) {
	own, _ := os.Hostname() // Without a name, every host counts as another.
	short := func(host string) string {
		name, _, _ := strings.Cut(strings.ToLower(host), ".")
		return name
	}
	for _, n := range nodes {
		name := short(n.Host)
		isLocal := n.Host == "" || name == short(own) || name == "localhost" || net.ParseIP(n.Host).IsLoopback()
		if !isLocal && !slices.Contains(hosts, n.Host) {
			hosts = append(hosts, n.Host)
		}
	}
	return hosts
}
