package match

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// AddCondition binds a comparison of two fields, and returns their columns, or
// reports it and returns false.
func (s *Spec) AddCondition(
	b *operator.Binder, built, probing property.Text, comparison Comparison, foldCase bool,
) (builtColumn, probingColumn int, ok bool) {
	i, j := bind.Column(b, s.Build.Stream, built), bind.Column(b, s.Probe.Stream, probing)
	if i < 0 || j < 0 {
		return i, j, false
	}
	x, y := s.Build.Schema[i], s.Probe.Schema[j]
	// Each type counts twice, since the values of one side are also compared with each other.
	common, ok := column.Compared(!b.Expressions.KeepsDigits(), x.Type, x.Type, y.Type, y.Type)
	if !ok {
		b.Errorf(probing.At, "%s of %s is %s, and %s of %s is %s, which cannot be compared; "+
			"declare both with one type, or convert one in an expression first",
			x.Name, s.Build.Name, x.Type, y.Name, s.Probe.Name, y.Type)
		return i, j, false
	}
	bind.CheckCompared(b, built.At, x)
	bind.CheckCompared(b, probing.At, y)
	builtKey := column.Key{Column: i, As: common, FoldCase: foldCase && common.Kind == column.String}
	probingKey := builtKey
	probingKey.Column = j
	if comparison == Equal {
		s.Build.Keys, s.Probe.Keys = append(s.Build.Keys, builtKey), append(s.Probe.Keys, probingKey)
	} else {
		s.Build.Operands, s.Probe.Operands = append(s.Build.Operands, builtKey), append(s.Probe.Operands, probingKey)
		s.Comparisons = append(s.Comparisons, comparison)
	}
	return i, j, true
}

// CheckRanked calls bind.CheckCompared for the wanted Columns, if the Policy orders matches by them.
func (s *Spec) CheckRanked(b *operator.Binder) {
	for _, c := range s.Columns {
		if c >= 0 && (s.Policy == First || s.Policy == Last) {
			bind.CheckCompared(b, b.At("multipleMatch"), s.Build.Schema[c])
		}
	}
}

// Presort puts the keys in the order that a promise gives both sides, and reports
// sides whose orders differ. Keys that it states are named as on the probing side.
func (s *Spec) Presort(b *operator.Binder, promise bind.Promise) {
	probing, built := s.arranged(b, promise, s.Probe)
	if promise.Keys == nil {
		otherProbing, otherBuilt := s.arranged(b, promise, s.Build)
		if !slices.Equal(probing, otherProbing) {
			b.Errorf(promise.At, "sortedInput needs both inputs in one order, and %s comes by %s while %s comes by %s; "+
				"sort them alike, or state the order in sortedInput",
				s.Probe.Name, column.DescribeKeys(s.Probe.Schema, probing),
				s.Build.Name, column.DescribeKeys(s.Build.Schema, otherBuilt))
		}
	}
	s.Sorted = true
	s.Probe.Keys, s.Build.Keys = probing, built
	s.Probe.OrderProof, s.Build.OrderProof = operator.ToCheck, operator.ToCheck
}

// NeedOrder has both sides come in ascending order of their keys.
//
// Where the whole built side serves each of the other's transactions, the order
// starts again in each, which no merge can follow. The sorted sides are then hashed.
func (s *Spec) NeedOrder(b *operator.Binder, perTransaction bool) []operator.Order {
	restarts := s.KeepCommits && s.Probe.HasCommits
	built := operator.Order{Input: s.Build.Input, Keys: s.Build.Keys, PerTransaction: perTransaction}
	probing := operator.Order{Input: s.Probe.Input, Keys: s.Probe.Keys, PerTransaction: perTransaction || restarts}
	s.Build.OrderProof, s.Probe.OrderProof = b.Proof(built), b.Proof(probing)
	s.Sorted = !restarts
	return []operator.Order{built, probing}
}

// arranged returns both sides' keys in the sequence and directions of one side's
// promised order. Letter case stays as the conditions have it.
func (s *Spec) arranged(b *operator.Binder, promise bind.Promise, side Side) (probing, built []column.Key) {
	var columns []int
	for _, key := range side.Keys {
		columns = append(columns, key.Column)
	}
	placed := make([]bool, len(side.Keys))
	for _, wanted := range promise.Order(b, side.Stream, columns, bind.KeyRules{}) {
		for i, key := range side.Keys {
			if key.Column != wanted.Column || placed[i] {
				continue
			}
			placed[i] = true
			probing = append(probing, directed(s.Probe.Keys[i], wanted))
			built = append(built, directed(s.Build.Keys[i], wanted))
		}
	}
	return probing, built
}

func directed(key, like column.Key) column.Key {
	key.Descending, key.NullsFirst, key.Collation = like.Descending, like.NullsFirst, like.Collation
	return key
}

// SameNames returns the conditions that a text stands for: each field that it
// lists, on both sides. It reports a comparison written as text.
func SameNames(b *operator.Binder, probing column.Schema, text property.Text, form string) (pairs [][2]property.Text) {
	if text.Known && probing.Index(text.Value) < 0 && strings.ContainsAny(text.Value, "=<>") {
		b.Errorf(text.At, "a text in \"on\" names a field that both sides have; write a comparison as %s", form)
		text.Known = false
	}
	for _, name := range bind.SplitNames(probing, text) {
		pairs = append(pairs, [2]property.Text{name, name})
	}
	return pairs
}

// Keys returns the keys of each input.
func (s *Spec) Keys() map[int][]column.Key {
	return map[int][]column.Key{s.Build.Input: s.Build.Keys, s.Probe.Input: s.Probe.Keys}
}

// Division returns how the work of the match divides among tasks.
func (s *Spec) Division() operator.Division {
	division := operator.Division{
		Way: operator.ByMatch, Probe: s.Probe.Input, Keys: s.Keys(),
		KeepsUnmatched: map[int]bool{s.Build.Input: s.KeepBuilt, s.Probe.Input: s.KeepProbed},
	}
	switch {
	case s.Sorted:
		division.Way = min(s.Build.inRanges(), s.Probe.inRanges())
	case len(s.Probe.Keys) == 0:
		division.Way = operator.RowByRow
	}
	return division
}

func (s Side) inRanges() operator.Way { return bind.InRanges(s.Stream, s.Keys, s.OrderProof).Way }
