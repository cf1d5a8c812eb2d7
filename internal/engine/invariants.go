package engine

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// These check the rules of package operator, where invariants.Enabled is set. A node that breaks one panics.

func (n *node) require(holds bool, rule string) {
	if !holds {
		panic(fmt.Sprintf("%s breaks the contract: %s", n.Name, rule))
	}
}

// checkTurn is called as a lane emits to an output, or with -1 as it runs InOrder.
func (l *lane) checkTurn(output int) {
	ticket, isGivenUp := l.givenUp[output]
	l.node.require(!isGivenUp || ticket != l.worker.ticket, "an Emit or InOrder that is not the last must be inside KeepTurn")
	if !l.last {
		return
	}
	if l.givenUp == nil {
		l.givenUp = map[int]int64{}
	}
	l.givenUp[output] = l.worker.ticket
}

func (n *node) checkBatch(b *column.Batch, schema column.Schema) {
	n.require(slices.IsSorted(b.Commits) && (len(b.Commits) == 0 || b.Commits[len(b.Commits)-1] <= b.Rows),
		"a batch's commits must ascend, inside its rows")
	n.require(len(b.Columns) == len(schema), "a batch must have a column for each field")
	for i, v := range b.Columns {
		n.require(v.Len() >= b.Rows && v.Type.Storage() == schema[i].Type.Storage(),
			"each column must hold the batch's rows, stored as its field's type is")
	}
}

func (n *node) checkRowErrors(errs []operator.RowError) {
	for i := 1; i < len(errs); i++ {
		n.require(errs[i-1].Row < errs[i].Row, "row errors must ascend, one to a row")
	}
}

// checkFirstRead is called as a node starts to read an input.
func (p *port) checkFirstRead() { p.node.require(!p.isRead.Swap(true), "an input is read once") }
