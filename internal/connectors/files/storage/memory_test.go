package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"testing/fstest"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/connectors/files/storage"
)

const scheme = "mem://"

var errInjected = errors.New("injected fault")

// memory is a Store with no folders, links or renames. Its operation number failAt fails.
type memory struct {
	mu                 sync.Mutex
	files              map[string]string
	operations, failAt int
}

// do counts an operation, and runs it under the lock unless it is to fail.
func (m *memory) do(operation func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.operations++
	if m.operations == m.failAt {
		return errInjected
	}
	operation()
	return nil
}

func (m *memory) Open(_ context.Context, name string) (storage.Reader, error) {
	folder := fstest.MapFS{}
	err := m.do(func() {
		if content, exists := m.files[name]; exists {
			folder["file"] = &fstest.MapFile{Data: []byte(content)}
		}
	})
	if err != nil {
		return nil, err
	}
	file, err := folder.Open("file")
	reader, _ := file.(storage.Reader)
	return reader, err
}

func (m *memory) Stat(name string) (fs.FileInfo, error) {
	file, err := m.Open(context.Background(), name)
	if err != nil {
		return nil, err
	}
	return file.Stat()
}

func (m *memory) Glob(pattern string, staged []string) (names []string, err error) {
	err = m.do(func() { names = append(slices.Sorted(maps.Keys(m.files)), staged...) })
	return slices.DeleteFunc(names, func(name string) bool { return !m.Matches(pattern, name) }), err
}

func (*memory) Matches(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name)
	return isMatch
}

func (*memory) Identity(name string) string { return name }

func (m *memory) NewStage(context.Context, wholefile.Hook) storage.Stage {
	return &memoryStage{memory: m}
}

type memoryStage struct {
	*memory
	temporaries []string
}

func (s *memoryStage) Create(name string, _ bool) (storage.Draft, error) {
	d := &memoryDraft{memory: s.memory, name: name, temporary: fmt.Sprintf("%s.drafts/%p/%d", scheme, s, len(s.temporaries))}
	s.temporaries = append(s.temporaries, d.temporary)
	return d, s.do(func() { s.files[d.temporary] = "" })
}

func (s *memoryStage) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.temporaries {
		delete(s.files, name)
	}
	return nil
}

type memoryDraft struct {
	*memory
	name, temporary string
}

func (d *memoryDraft) Write(p []byte) (int, error) {
	return len(p), d.do(func() { d.files[d.temporary] += string(p) })
}

func (d *memoryDraft) Truncate(size int64) error {
	return d.do(func() { d.files[d.temporary] = d.files[d.temporary][:size] })
}

func (d *memoryDraft) Temporary() string { return d.temporary }
func (*memoryDraft) IgnoresCase() bool   { return false }
func (d *memoryDraft) Reserve() error    { return d.do(func() {}) }
func (d *memoryDraft) Prepare() error    { return d.do(func() {}) }
func (d *memoryDraft) Commit() error     { return d.do(func() { d.files[d.name] = d.files[d.temporary] }) }
