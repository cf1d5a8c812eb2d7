package powercenter

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

// A weaver makes a random mapping over one row, and works out port by port what it must write.
// Ports share a few names and differ in width, so fields must often be renamed, replaced and cut.
type weaver struct {
	*rand.Rand
	definitions, mapping strings.Builder
	count                int
	// regions lists, for each active instance, the ports that carry its rows.
	regions [][]woven
	want    texts
}

type woven struct{ instance, name, value string }

// A weave is one instance in the making.
type weave struct {
	*weaver
	name  string
	free  []int
	ports strings.Builder
}

func (w *weaver) begin() *weave {
	w.count++
	return &weave{weaver: w, name: fmt.Sprint("i", w.count), free: w.Perm(9)}
}

func (w *weave) port(tag, role, more string, width int, value string) woven {
	name := string(rune('a' + w.free[0]))
	w.free = w.free[1:]
	fmt.Fprintf(&w.ports, `<%s NAME=%q DATATYPE="string" PRECISION="%d" PORTTYPE=%q %s/>`, tag, name, width, role, more)
	return woven{w.name, name, column.Truncate(value, width)}
}

func (w *weave) width() int { return []int{3, 6, 20, 20}[w.IntN(4)] }

// input links a port to any of a region's. Every value begins with x, so ports of width 1 are equal.
func (w *weave) input(region int, tag, role, more string, width int) woven {
	from := w.regions[region][w.IntN(len(w.regions[region]))]
	p := w.port(tag, role, more, width, from.value)
	fmt.Fprintf(&w.mapping, `<CONNECTOR FROMINSTANCE=%q FROMFIELD=%q TOINSTANCE=%q TOFIELD=%q TOINSTANCETYPE=%q/>`,
		from.instance, from.name, w.name, p.name, map[string]string{"TARGETFIELD": "Target Definition"}[tag])
	return p
}

func (w *weave) passing(region int, role string) (ports []woven) {
	for range 1 + w.IntN(3) {
		ports = append(ports, w.input(region, "TRANSFORMFIELD", role, "", w.width()))
	}
	return ports
}

func (w *weave) computed(role, form string, from []woven) woven {
	a, b := from[w.IntN(len(from))], from[w.IntN(len(from))]
	text := fmt.Sprintf("'x%d' || "+form+" || "+form, w.count, a.name, b.name)
	return w.port("TRANSFORMFIELD", role, fmt.Sprintf("EXPRESSION=%q", text), w.width(),
		fmt.Sprint("x", w.count, a.value, b.value))
}

func (w *weave) end(kind, more string) {
	fmt.Fprintf(&w.mapping, `<TRANSFORMATION NAME=%q TYPE=%q>%s%s</TRANSFORMATION><INSTANCE NAME=%[1]q TYPE="TRANSFORMATION"/>`,
		w.name, kind, &w.ports, more)
}

func (w *weaver) transformation() {
	t, region := w.begin(), w.IntN(len(w.regions))
	out := t.passing(region, "INPUT/OUTPUT")
	switch kind := w.IntN(10); kind {
	case 0:
		t.end("Filter", "")
	case 1:
		out = append(out, t.input(region, "TRANSFORMFIELD", "INPUT/OUTPUT", `ISSORTKEY="YES"`, t.width()))
		t.end("Sorter", "")
	case 2:
		other := w.IntN(len(w.regions))
		master := t.input(other, "TRANSFORMFIELD", "INPUT/MASTER", "", 1)
		detail := t.input(region, "TRANSFORMFIELD", "INPUT", "", 1)
		out = append(out, t.passing(other, "INPUT/OUTPUT/MASTER")...)
		t.end("Joiner", fmt.Sprintf(`<TABLEATTRIBUTE NAME="Join Condition" VALUE="%s = %s"/>`, master.name, detail.name))
	case 3, 4:
		form, name, key := "MAX(%s)", "Aggregator", "GROUPBY"
		if kind == 4 {
			form, name, key = "%s", "Rank", "RANKPORT"
		}
		out = append(out, t.input(region, "TRANSFORMFIELD", "INPUT/OUTPUT", fmt.Sprintf("EXPRESSIONTYPE=%q", key), t.width()))
		known := append(t.passing(region, "INPUT")[:1], out...)
		known = append(known, t.computed("LOCAL VARIABLE", "%s", known))
		out = append(out, t.computed("OUTPUT", form, known))
		t.end(name, "")
	default:
		known := append(t.passing(region, "INPUT"), out...)
		if kind == 5 {
			known = append(known, t.computed("LOCAL VARIABLE", "%s", known))
		}
		w.regions[region] = append(w.regions[region], out...)
		w.regions[region] = append(w.regions[region], t.computed("OUTPUT", "%s", known), t.computed("OUTPUT", "%s", known))
		t.end("Expression", "")
		return
	}
	w.regions = append(w.regions, out)
}

func (w *weaver) export() string {
	sq := w.begin()
	row := []woven{
		sq.port("TRANSFORMFIELD", "INPUT/OUTPUT", "", 6, "xfirst"),
		sq.port("TRANSFORMFIELD", "INPUT/OUTPUT", "", 4, "xsecond"),
	}
	sq.end("Source Qualifier", "")
	w.regions = [][]woven{row}
	w.definitions.WriteString(`<SOURCE NAME="in" DATABASETYPE="Flat File">` +
		`<SOURCEFIELD NAME="a" DATATYPE="string"/><SOURCEFIELD NAME="b" DATATYPE="string"/></SOURCE>`)
	for k, p := range row {
		fmt.Fprintf(&w.mapping, `<CONNECTOR FROMINSTANCE="in" FROMINSTANCETYPE="Source Definition" FROMFIELD="%c" `+
			`TOINSTANCE=%q TOFIELD=%q/>`, 'a'+k, p.instance, p.name)
	}
	for range 14 {
		w.transformation()
	}
	for range 4 {
		target, region := w.begin(), w.IntN(len(w.regions))
		var values []string
		for range 4 {
			values = append(values, target.input(region, "TARGETFIELD", "", "", target.width()).value)
		}
		w.want[target.name+".out"] = strings.Join(values, ",") + "\n"
		fmt.Fprintf(&w.definitions, `<TARGET NAME=%q DATABASETYPE="Flat File">%s</TARGET>`, target.name, &target.ports)
		fmt.Fprintf(&w.mapping, `<INSTANCE NAME=%q TYPE="TARGET"/>`, target.name)
	}
	return fmt.Sprintf(`<POWERMART><REPOSITORY><FOLDER>%s<MAPPING NAME="m">`+
		`<INSTANCE NAME="in" TYPE="SOURCE"/>%s</MAPPING></FOLDER></REPOSITORY></POWERMART>`, &w.definitions, &w.mapping)
}

func TestRandomMappingsGiveWhatTheirPortsSay(t *testing.T) {
	for seed := range uint64(100) {
		w := &weaver{Rand: rand.New(rand.NewPCG(seed, 0)), want: texts{}} //nolint:gosec // The cases must repeat.
		x := try(t, w.export(), texts{"in.csv": "xfirst,xsecond\n"})
		x.Memory = 1 << 30
		_, err := x.attempt()
		require.NoError(t, err, "seed %d", seed)
		for name, want := range w.want {
			require.Equal(t, want, x.read(name), "seed %d, %s", seed, name)
		}
	}
}
