package files

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// mostListed is the most files that a source's lists may name.
const mostListed = 100_000

// listed returns the files that the source's paths list. A list that is not in the
// folder that replaces its own is looked for where it is named.
func (in *Inputs) listed() (paths []string, err error) {
	for _, path := range in.source.Path {
		folder, name := splitFolder(in.folder, path.Value)
		list := folder + name
		if _, missing := os.Stat(in.pending.current(list, in.after)); missing != nil && isFile(path.Value) {
			list = path.Value
		}
		if paths, err = in.readList(paths, list); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readList appends the files of one list. A name is no glob, and is relative to the list's folder.
func (in *Inputs) readList(paths []string, list string) ([]string, error) {
	current := in.pending.current(list, in.after)
	if isStream(current) {
		return nil, fmt.Errorf("the list %s is not a plain file; save it, and name that file", list)
	}
	file, err := os.Open(current)
	if err != nil {
		return nil, cannotRead(list, err)
	}
	defer func() { _ = file.Close() }()
	text, _ := Encoding{}.Decode(file)
	lines := bufio.NewScanner(text)
	for line := 1; lines.Scan(); line++ {
		written := strings.TrimSpace(lines.Text())
		folder, name := splitFolder(in.folder, written)
		path := folder + name
		if name == "" {
			continue
		} else if folder == "" && !filepath.IsAbs(name) {
			path = filepath.Dir(list) + string(filepath.Separator) + name
		}
		if _, err := os.Stat(in.pending.current(path, in.after)); err != nil {
			return nil, fmt.Errorf("line %d of the list %s: %w", line, list, cannotRead(path, err))
		}
		if folder == "" {
			written = path
		}
		if err := in.record(path, written, ""); err != nil {
			return nil, fmt.Errorf("line %d of the list %s: %w", line, list, err)
		}
		paths = append(paths, path)
		if len(paths) > mostListed {
			return nil, fmt.Errorf("%s lists more than %d files, which is the limit; split it over several runs", list, mostListed)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("cannot read the list %s: %w; it must have one path on each line", list, err)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("the list %s names no file; give it one path on each line", list)
	}
	return paths, nil
}
