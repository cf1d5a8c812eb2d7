package transactioncontrol_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// transactionsOf applies the action in each row's last column.
func transactionsOf(rows []model.Row) (all [][]model.Row) {
	var open []model.Row
	for _, r := range rows {
		action := model.Atoi(r[len(r)-1])
		isAfter := action == 2 || action == 4
		if isAfter {
			open = append(open, r)
		}
		if (action == 1 || action == 2) && len(open) > 0 {
			all = append(all, open)
		}
		if action != 0 {
			open = nil
		}
		if !isAfter {
			open = append(open, r)
		}
	}
	if len(open) > 0 {
		all = append(all, open)
	}
	return all
}

func TestTransactionControlFeedsNodesThatWorkOnEachTransaction(t *testing.T) {
	const decode = "DECODE(action, 1, TC_COMMIT_BEFORE, 2, TC_COMMIT_AFTER, " +
		"3, TC_ROLLBACK_BEFORE, 4, TC_ROLLBACK_AFTER, TC_CONTINUE_TRANSACTION)"
	for seed, length := range []int{3, 200, 3000} {
		r := model.Seeded(seed)
		data := model.TableOf("id integer, v integer, action integer", min(400*length, 12_000), func(i int) model.Row {
			if r.IntN(length) > 0 {
				return model.Row{strconv.Itoa(i), strconv.Itoa(r.IntN(9)), "0"}
			}
			return model.Row{strconv.Itoa(i), strconv.Itoa(r.IntN(9)), strconv.Itoa(1 + r.IntN(4))}
		})
		want := map[string][]model.Row{}
		for _, rows := range transactionsOf(data.Rows) {
			sorted := model.StablySorted(rows, model.ByColumn("integer", 1))
			want["tc"] = append(want["tc"], rows...)
			want["sorted"] = append(want["sorted"], sorted...)
			want["counted"] = append(want["counted"], model.Row{strconv.Itoa(len(rows))})
			want["least"] = append(want["least"], append(slices.Clone(sorted[0]), "1"))
		}
		for _, commit := range []string{"end", "transaction"}[:min(seed+1, 2)] {
			j := harness.NewJob(t).Source("in", data, `"commitInterval": 50`).
				Node(`"name": "tc", "type": "transactionControl", "input": "in", "expression": %q`, decode).
				Node(`"name": "sorted", "type": "sorter", "input": "tc", "keys": "v", "scope": "transaction"`).
				Node(`"name": "counted", "type": "aggregator", "input": "tc",
					"fields": [{"name": "n", "expression": "COUNT(*)"}], "scope": "transaction"`).
				Node(`"name": "least", "type": "rank", "input": "tc", "keys": "v", "count": 1, "scope": "transaction"`).
				Target("tc", "sorted", "counted", "least")
			j.Session = fmt.Sprintf(`"commit": %q`, commit)
			out := j.RunAll(harness.EveryWay[:3]...)
			for name, rows := range want {
				harness.RequireSameRows(t, rows, out.Rows(name),
					"%s, with commit %s and transactions of about %d rows", name, commit, length)
			}
		}
	}
}
