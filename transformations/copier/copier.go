// Package copier is the transformation that passes its input on: a place for
// select, sort or partition.
package copier

import (
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Copy.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "copy", Help: "Passes its input on. It is a place for select, sort or partition.",
	New: func() operator.Definition { return &copier{} },
}

type copier struct{ operator.OneInput }

func (*copier) Bind(b *operator.Binder) operator.Binding {
	return operator.Binding{
		Outputs:  []operator.Stream{b.Inputs[0].Same()},
		Division: bind.Stateless(),
		Run:      func(env operator.Env) error { return env.Input(0).Drain(rowops.Emitting) },
	}
}
