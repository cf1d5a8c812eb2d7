package powercenter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A library holds the objects of exports that are read together.
type library struct {
	folders []*folder
	// objects lists those of each key, in the order read.
	objects map[objectKey][]object
	// weight is that of the exports, and spent that of what has been read from them, each time that it was used.
	weight, spent int
}

// One object may be used many times, and use others many times. The work is held to a multiple of the exports' size.
const (
	maxExpansion  = 100
	freeExpansion = 32 << 20
)

var tooExpanded = fmt.Sprintf("the exports use their objects so often that they stand for more than %d times their size, "+
	"which is the limit; import them in parts", maxExpansion)

// affords counts the use of some elements, and reports whether the limit allows it.
func (l *library) affords(used ...*element) bool {
	for _, e := range used {
		if e != nil {
			l.spent += e.weight
		}
	}
	return l.spent <= freeExpansion+maxExpansion*l.weight
}

// A folder is one FOLDER element of one export.
type folder struct {
	*element
	repository string
	objects    map[objectKey][]object
}

// An object is an element that stands directly in a folder.
type object struct {
	*element
	folder *folder
}

// mostNamesakes is how many objects of one name in one folder are told apart.
const mostNamesakes = 1_000

// An objectKey identifies an object, by names in lower case.
type objectKey struct{ folder, tag, name string }

func keyOf(folder, tag, name string) objectKey {
	return objectKey{strings.ToLower(folder), tag, strings.ToLower(name)}
}

func (l *library) add(root *element) {
	if l.objects == nil {
		l.objects = map[objectKey][]object{}
	}
	l.weight += root.weight
	for _, repository := range root.all("REPOSITORY") {
		for _, e := range repository.all("FOLDER") {
			f := &folder{element: e, repository: repository.name(), objects: map[objectKey][]object{}}
			l.folders = append(l.folders, f)
			for _, child := range e.children {
				key := keyOf(e.name(), child.tag, child.name())
				for _, index := range []map[objectKey][]object{f.objects, l.objects} {
					if len(index[key]) < mostNamesakes {
						index[key] = append(index[key], object{child, f})
					}
				}
			}
		}
	}
}

// every lists the objects with a tag, in the order read.
func (l *library) every(tag string) (found []object) {
	for _, f := range l.folders {
		for _, e := range f.all(tag) {
			found = append(found, object{e, f})
		}
	}
	return found
}

// find returns the objects that a name in a folder may stand for: those of its own
// export, or else of the same folder in another, or else what a shortcut leads to.
func (l *library) find(in *folder, tag, name string) []object {
	named := func(tag string) []object {
		key := keyOf(in.name(), tag, name)
		if own := in.objects[key]; own != nil {
			return own
		}
		return l.objects[key]
	}
	if found := named(tag); found != nil {
		return found
	}
	for _, shortcut := range named("SHORTCUT") {
		found := l.objects[keyOf(shortcut.get("FOLDERNAME"), tag, shortcut.get("REFOBJECTNAME"))]
		if found != nil && shortcut.is("OBJECTTYPE", tag) {
			return []object{choose(found, shortcut.get("REFERENCEDDBD"))}
		}
	}
	return nil
}

// choose prefers the object of a database, since sources of two may share a name.
// It returns an object with no element if there is none.
func choose(found []object, database string) object {
	if len(found) == 0 {
		return object{}
	}
	return found[max(0, slices.IndexFunc(found, func(o object) bool { return o.is("DBDNAME", database) }))]
}

// byName indexes elements by their names, in lower case.
func byName(elements []*element) map[string]*element {
	index := map[string]*element{}
	for _, e := range elements {
		key := strings.ToLower(e.name())
		index[key] = cmp.Or(index[key], e)
	}
	return index
}

// isSame reports whether two elements hold the same, as one object exported twice does.
func isSame(a, b *element) bool {
	return a.tag == b.tag && slices.Equal(a.attributes, b.attributes) && slices.EqualFunc(a.children, b.children, isSame)
}
