package files

import (
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// SafeName escapes every %, so no value can be taken for these two.
const (
	nullName  = "%NULL"
	emptyName = "%EMPTY"
)

// endOfPath sets off the values that follow a path with several fields. They tell
// a_b and c from a and b_c, which must not share a file.
const endOfPath = "\x00"

// A pathTemplate is a path with fields in it. It has one more text than columns.
type pathTemplate struct {
	texts   []string
	columns []int
}

var placeholder = regexp.MustCompile(`\{([^{}/\\]+)\}`)

// bindTemplate returns nil for a path with no {field}. folder goes before it as it is.
func bindTemplate(b *operator.Binder, folder string, path property.Text) *pathTemplate {
	matches := placeholder.FindAllStringSubmatch(path.Value, -1)
	if matches == nil {
		return nil
	}
	t := &pathTemplate{texts: placeholder.Split(path.Value, -1)}
	t.texts[0] = folder + t.texts[0]
	for _, match := range matches {
		in := b.Inputs[0]
		if in.Schema.Index(match[1]) < 0 && (b.Node.Get("select") != nil || b.Node.Get("drop") != nil) {
			b.Errorf(path.At, `%s is not among the fields that %s selects; `+
				`to name the files by a field that they do not hold, keep it, and list the columns in "fields"`,
				match[0], b.Name)
			continue
		}
		t.columns = append(t.columns, bind.Column(b, in, bind.Named(match[1], path.At)))
	}
	return t
}

func (t *pathTemplate) stretches(dst []Stretch, b *column.Batch, start, end int) []Stretch {
	for row := start; row < end; row++ {
		if row > start && t.isSamePath(b, row-1, row) {
			dst[len(dst)-1].End++
		} else {
			dst = append(dst, Stretch{Path: t.path(b, row), Start: row, End: row + 1})
		}
	}
	return dst
}

func (t *pathTemplate) isSamePath(b *column.Batch, i, j int) bool {
	for _, c := range t.columns {
		if v := b.Columns[c]; v.Nulls[i] != v.Nulls[j] || !v.Nulls[i] && v.Compare(i, v, j) != 0 {
			return false
		}
	}
	return true
}

func (t *pathTemplate) path(b *column.Batch, row int) string {
	var path, values strings.Builder
	for i, c := range t.columns {
		name := nullName
		if v := b.Columns[c]; !v.Nulls[row] {
			name = wholefile.SafeName(v.Text(row))
			if name == "" {
				name = emptyName
			}
		}
		path.WriteString(t.texts[i] + name)
		if i > 0 {
			values.WriteString(endOfPath + name)
		}
	}
	return path.String() + t.texts[len(t.columns)] + values.String()
}
