package files

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/connectors/files/storage"
)

// mostListed is the most files that a source's lists may name.
const mostListed = 100_000

// listed returns the files that the source's lists name.
func (in *Inputs) listed() (paths []string, err error) {
	for _, path := range in.source.Path {
		if paths, err = in.readList(paths, in.findList(path.Value)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// findList looks for a list in the folder that replaces its own, and then where it is named.
func (in *Inputs) findList(written string) string {
	folder, name := splitFolder(in.folder, written)
	if in.checkExists(folder+name) != nil && isFile(written) {
		return written
	}
	return folder + name
}

// readList appends the files of one list. A name is no glob, and is relative to the list's folder.
func (in *Inputs) readList(paths []string, list string) ([]string, error) {
	current := in.current(list)
	if storage.IsStream(current) {
		return nil, fmt.Errorf("the list %s is not a plain file; save it, and name that file", list)
	}
	file, err := storage.For(current).Open(context.Background(), current)
	if err != nil {
		return nil, cannotRead(list, err)
	}
	defer func() { _ = file.Close() }()
	text, _ := Encoding{}.Decode(file)
	lines := bufio.NewScanner(text)
	for line := 1; lines.Scan(); line++ {
		written := strings.TrimSpace(lines.Text())
		folder, name := splitFolder(in.folder, written)
		if name == "" {
			continue
		}
		path := folder + name
		if folder == "" {
			path = storage.Beside(list, name)
			written = path
		}
		err := in.checkExists(path)
		if err == nil {
			err = in.record(path, written, "")
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the list %s: %w", line, list, err)
		}
		paths = append(paths, path)
		if len(paths) > mostListed {
			return nil, fmt.Errorf("%s lists more than %d files, which is the limit; split it over several runs",
				list, mostListed)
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
