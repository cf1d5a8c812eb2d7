package plan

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

const configVariable = "APT_CONFIG_FILE"

// applyDataStageDefaults fills the settings that the mapping leaves open from DataStage's variables.
func (b *builder) applyDataStageDefaults() {
	for _, flag := range []struct {
		Setting
		setting *string
	}{
		{Setting{"sortInsertion", "off", "APT_NO_SORT_INSERTION"}, &b.settings.SortInsertion},
		{Setting{"sortInsertion", "check", "APT_SORT_INSERTION_CHECK_ONLY"}, &b.settings.SortInsertion},
		{Setting{"partitionInsertion", "off", "APT_NO_PART_INSERTION"}, &b.settings.PartitionInsertion},
	} {
		isSet := !slices.Contains([]string{"", "0", "false"}, strings.ToLower(strings.TrimSpace(os.Getenv(flag.Origin))))
		if isSet && *flag.setting == "" {
			*flag.setting, b.Settings = flag.Value, append(b.Settings, flag.Setting)
		}
	}
	if path := os.Getenv(configVariable); path != "" {
		b.applyConfiguration(path)
	}
}

func (b *builder) applyConfiguration(path string) {
	nodes, fault := aptconfig.Load(path)
	if fault != nil {
		b.Add(*fault)
		return
	}
	origin := configVariable + " " + path
	if b.settings.Partitions == 0 {
		b.settings.Partitions = len(nodes)
		b.Settings = append(b.Settings, Setting{"partitions", strconv.Itoa(len(nodes)), origin})
	}
	if hosts := aptconfig.OtherHosts(nodes); len(hosts) > 0 {
		b.Warnf(mapping.Position{File: path}, "the file names other hosts (%s), and all its nodes run on this machine", suggest.List(hosts))
	}
	if len(b.settings.WorkDirectory) > 0 {
		return
	}
	use := func(folder string) bool {
		info, err := os.Stat(folder)
		exists := err == nil && info.IsDir()
		if folder = filepath.Clean(folder); exists && !slices.Contains(b.settings.WorkDirectory, folder) {
			b.settings.WorkDirectory = append(b.settings.WorkDirectory, folder)
		}
		return exists
	}
	for _, disk := range aptconfig.SortDisks(nodes) {
		if !use(disk.Path) {
			b.Warnf(disk.At, "the scratch disk %s is not a folder on this machine, and is not used; create it, or remove it here", disk.Path)
		}
	}
	use(os.TempDir())
	use("/tmp")
	b.Settings = append(b.Settings, Setting{"workDirectory", strings.Join(b.settings.WorkDirectory, ", "), origin})
}
