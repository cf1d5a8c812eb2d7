package resolve

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/config/aptconfig"
	"github.com/riffle/riffle/mapping"
)

// Setting is a session setting that the environment decided.
type Setting struct {
	Name, Value, Origin string
}

func (s Setting) String() string { return fmt.Sprintf("%s is %s, from %s", s.Name, s.Value, s.Origin) }

// DataStagePrefix begins the names of the variables that change the settings' defaults.
const DataStagePrefix = "APT_"

const configVariable = "APT_CONFIG_FILE"

// applyDataStageDefaults fills the settings that the mapping leaves open from DataStage's variables.
func (r *resolver) applyDataStageDefaults() {
	for _, flag := range []struct {
		Setting
		setting *string
	}{
		{Setting{"sortInsertion", "off", "APT_NO_SORT_INSERTION"}, &r.Settings.SortInsertion},
		{Setting{"sortInsertion", "check", "APT_SORT_INSERTION_CHECK_ONLY"}, &r.Settings.SortInsertion},
		{Setting{"partitionInsertion", "off", "APT_NO_PART_INSERTION"}, &r.Settings.PartitionInsertion},
	} {
		value := strings.ToLower(strings.TrimSpace(r.Options.Host.Getenv(flag.Origin)))
		isSet := value != "" && value != "0" && value != "false"
		if isSet && *flag.setting == "" {
			*flag.setting = flag.Value
			r.FromEnvironment = append(r.FromEnvironment, flag.Setting)
		}
	}
	if path := r.Options.Host.Getenv(configVariable); path != "" {
		r.applyConfiguration(path)
	}
}

func (r *resolver) applyConfiguration(path string) {
	nodes, fault := aptconfig.Load(path)
	if fault != nil {
		r.Add(*fault)
		return
	}
	origin := configVariable + " " + path
	if r.Settings.Partitions == 0 {
		r.Settings.Partitions = len(nodes)
		r.FromEnvironment = append(r.FromEnvironment, Setting{"partitions", strconv.Itoa(len(nodes)), origin})
	}
	if hosts := aptconfig.OtherHosts(nodes); len(hosts) > 0 {
		r.Warnf(mapping.Position{File: path}, "the file names other hosts (%s), and all its nodes run on this machine",
			suggest.List(hosts))
	}
	if len(r.Settings.WorkDirectory) > 0 {
		return
	}
	use := func(folder string) bool {
		info, err := os.Stat(folder)
		exists := err == nil && info.IsDir()
		folder = filepath.Clean(folder)
		if exists && !slices.Contains(r.Settings.WorkDirectory, folder) {
			r.Settings.WorkDirectory = append(r.Settings.WorkDirectory, folder)
		}
		return exists
	}
	for _, disk := range aptconfig.SortDisks(nodes) {
		if !use(disk.Path) {
			r.Warnf(disk.At, "the scratch disk %s is not a folder on this machine, and is not used; "+
				"create it, or remove it here", disk.Path)
		}
	}
	use(r.Options.Host.TempDir)
	use("/tmp")
	r.FromEnvironment = append(r.FromEnvironment, Setting{"workDirectory", strings.Join(r.Settings.WorkDirectory, ", "), origin})
}
