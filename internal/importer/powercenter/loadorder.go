package powercenter

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// orderLoads has the sources of each load order group wait for what earlier groups write, where they might read it.
func (t *translation) orderLoads() {
	var targets []*emit.Node
	first := map[*emit.Node]int{} // the earliest turn that each node serves
	var serve func(n *emit.Node, order int)
	serve = func(n *emit.Node, order int) {
		if _, isServing := first[n]; !isServing {
			first[n] = order
			for _, before := range n.Reads {
				serve(before, order)
			}
		}
	}
	for _, n := range t.graph.Nodes {
		if n.Role == operator.Target {
			serve(n, n.Order)
			targets = append(targets, n)
		}
	}
	for _, n := range t.graph.Nodes {
		if n.Role != operator.Source {
			continue
		}
		var awaited []string
		places := map[string]bool{}
		for _, target := range slices.Backward(targets) {
			mayBeRead := n.IsDatabase || strings.EqualFold(path.Base(target.Place), path.Base(n.Place)) ||
				strings.Contains(path.Base(target.Place)+path.Base(n.Place), "$$") || n.Get("fileList") != nil
			// The targets of a database are applied in order, so its last stands for all.
			if target.Order < first[n] && target.IsDatabase == n.IsDatabase && mayBeRead && !places[target.Place] {
				awaited = append(awaited, target.Name)
				places[target.Place] = true
			}
		}
		slices.Reverse(awaited)
		if awaited != nil {
			n.Set("after", compose.Texts(awaited...))
		}
	}
	groups := map[loadGroup][]*emit.Node{}
	for _, n := range t.graph.Nodes {
		if n.IsDatabase {
			groups[loadGroup{first[n], n.Place}] = append(groups[loadGroup{first[n], n.Place}], n)
		}
	}
	for _, n := range t.graph.Nodes {
		if group := groups[loadGroup{first[n], n.Place}]; n.IsDatabase && group[0] == n {
			t.warnOfEarlyReads(group)
			prepareTogether(slices.DeleteFunc(slices.Clone(group), func(n *emit.Node) bool { return n.Role != operator.Target }))
		}
	}
}

// A loadGroup stands for the nodes of one turn and one connection.
type loadGroup struct {
	order int
	place string
}

// prepareTogether has all the pre SQL and truncation of some targets come before their rows, and
// all their post SQL after. Riffle applies each target whole, so one might else erase another's rows.
func prepareTogether(targets []*emit.Node) {
	if len(targets) < 2 {
		return
	}
	gather := func(property string, keeper *emit.Node) {
		if staysApart(targets, property) {
			return
		}
		scripts := compose.List()
		for _, n := range targets {
			if script := takeProperty(n, property); script != nil {
				scripts.Items = append(scripts.Items, script)
			}
		}
		if len(scripts.Items) == 1 {
			setAfterTable(keeper, property, scripts.Items[0])
		} else if scripts.Items != nil {
			setAfterTable(keeper, property, scripts)
		}
	}
	gather("postSql", targets[len(targets)-1])
	gather("preSql", targets[0])
	firstOf := map[string]*emit.Node{}
	for _, n := range targets {
		table := strings.ToLower(n.Get("table").Text)
		firstOf[table] = cmp.Or(firstOf[table], n)
		if truncate := takeProperty(n, "truncate"); truncate != nil && firstOf[table].Get("truncate") == nil {
			setAfterTable(firstOf[table], "truncate", truncate)
		}
	}
}

// staysApart reports whether each target's script names its own table, and that of no other.
func staysApart(targets []*emit.Node, property string) bool {
	writers := map[string]int{}
	for _, n := range targets {
		writers[bareName(n.Get("table").Text)]++
	}
	return !slices.ContainsFunc(targets, func(n *emit.Node) bool {
		script, own := n.Get(property), bareName(n.Get("table").Text)
		if script == nil {
			return false
		}
		words := sqlWord().FindAllString(strings.ToLower(script.Text), -1)
		namesAnother := slices.ContainsFunc(words, func(word string) bool { return word != own && writers[word] > 0 })
		return writers[own] > 1 || !slices.Contains(words, own) || namesAnother
	})
}

// bareName returns a table's name in lower case, without its owner and quotes.
func bareName(table string) string {
	return strings.ToLower(strings.Trim(table[strings.LastIndexByte(table, '.')+1:], `"[]`))
}

var changedTable = pattern(`(?i)\b(?:DELETE(?:\s+FROM)?|TRUNCATE(?:\s+TABLE)?|INTO|UPDATE)\s+(\S+?)(?:[\s;(]|$)`)

// warnOfEarlyReads finds the sources that read a table before it is prepared, where PowerCenter may read it after.
func (t *translation) warnOfEarlyReads(group []*emit.Node) {
	changers := map[string]*emit.Node{}
	for _, n := range group {
		var tables []string
		if n.Get("truncate") != nil {
			tables = append(tables, n.Get("table").Text)
		}
		if script := n.Get("preSql"); script != nil {
			for _, match := range changedTable().FindAllStringSubmatch(script.Text, -1) {
				tables = append(tables, match[1])
			}
		}
		for _, table := range tables {
			changers[bareName(table)] = n
		}
	}
	for _, n := range group {
		if n.Role != operator.Source {
			continue
		}
		for _, word := range sqlWord().FindAllString(cmp.Or(n.Get("query"), n.Get("table")).Text, -1) {
			if changer := changers[strings.ToLower(word)]; changer != nil && changer != n {
				t.warn("%s reads %s as it was before the truncation or pre SQL of %s, and PowerCenter may read it after; "+
					"if that matters, prepare the table before the run", n.Name, word, changer.Name)
			}
		}
	}
}

// fedTargets lists the targets that anything feeds, in their load order.
func (t *translation) fedTargets() (targets []*instance) {
	for _, e := range t.mapping.all("TARGETLOADORDER") {
		t.loadOrder[strings.ToLower(e.get("TARGETINSTANCE"))] = e.number("ORDER")
	}
	for _, i := range t.instances {
		if i.kind != kindTarget {
			continue
		}
		key := strings.ToLower(i.path)
		if slices.ContainsFunc(i.ports, func(p *port) bool { return p.from != nil }) {
			targets = append(targets, i)
			t.loadOrder[key] = cmp.Or(t.loadOrder[key], 1)
		} else {
			t.warn("nothing feeds the target %s, so it is left out", i.path)
		}
	}
	slices.SortStableFunc(targets, func(a, b *instance) int {
		return t.loadOrder[strings.ToLower(a.path)] - t.loadOrder[strings.ToLower(b.path)]
	})
	return targets
}

// takeProperty removes a property, and returns its value or nil.
func takeProperty(n *emit.Node, property string) *mapping.Value {
	value := n.Get(property)
	n.Members = slices.DeleteFunc(n.Members, func(m mapping.Member) bool { return m.Name == property })
	return value
}

func setAfterTable(n *emit.Node, property string, value *mapping.Value) {
	at := slices.IndexFunc(n.Members, func(m mapping.Member) bool { return m.Name == "table" }) + 1
	n.Members = slices.Insert(n.Members, at, mapping.Member{Name: property, Value: value})
}
