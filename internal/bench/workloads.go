package main

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A workload is one job, stated in the language of each contender. A peer
// whose statement is empty sits the workload out.
type workload struct {
	name          string
	title         string
	inputs        []table
	autoCacheOnly bool       // Riffle does not also run with smallCache
	sql           string     // DuckDB: a query over the inputs
	polars        string     // a Python expression over pl and the inputs, which are LazyFrames
	sortKeys      string     // GNU sort: options for the first input
	format        fileFormat // of the output
	compare       comparison // sameBytes if nil
}

const smallCache = "16MB"

// mapping returns the name of the workload's file in mappings/, which begins with its own.
// Each has the parameters Data, Out and Cache.
func (w workload) mapping() string {
	paths, _ := fs.Glob(mappings, "mappings/"+strings.ToLower(w.name)+"-*.json")
	return path.Base(paths[0])
}

var workloads = slices.Concat(plainWorkloads, realWorkloads)

var plainWorkloads = []workload{
	{
		name: "W1", title: "sort by an integer", inputs: []table{orders},
		sql:      `FROM orders ORDER BY order_id`,
		polars:   `orders.sort("order_id")`,
		sortKeys: "-k1,1n",
	},
	{
		name: "W2", title: "sort by four keys", inputs: []table{orders},
		sql: `FROM orders ORDER BY region, order_date DESC, amount NULLS FIRST, order_id`,
		polars: `orders.sort("region", "order_date", "amount", "order_id",
			descending=[False, True, False, False])`,
		sortKeys: "-k3,3 -k5,5r -k6,6n -k1,1n",
	},
	{
		name: "W3", title: "sort by text", inputs: []table{orders},
		sql:      `FROM orders ORDER BY sku, order_id`,
		polars:   `orders.sort("sku", "order_id")`,
		sortKeys: "-k8,8 -k1,1n",
	},
	{
		name: "W4", title: "aggregate", inputs: []table{orders},
		autoCacheOnly: true,
		sql: `SELECT customer_id, sum(amount) AS total, avg(amount) AS mean, count(*) AS n
			FROM orders GROUP BY customer_id`,
		// Polars sums a group of NULLs to zero, where the others give NULL.
		polars: `orders.group_by("customer_id").agg(
				total=pl.col("amount").sum(), mean=pl.col("amount").mean(), n=pl.len()
			).with_columns(total=pl.when(pl.col("mean").is_not_null()).then("total"))`,
		compare: sameRows("mean"),
	},
	{
		name: "W5", title: "join", inputs: []table{orders, customers},
		autoCacheOnly: true,
		sql:           `FROM orders JOIN customers USING (customer_id)`,
		polars:        `orders.join(customers, on="customer_id")`,
		compare:       sameRows(),
	},
	{
		name: "W6", title: "filter and derive", inputs: []table{orders},
		autoCacheOnly: true,
		sql: `SELECT *, upper(region) AS region_uc, substr(sku, 15, 7) AS sku_no,
				(amount * quantity)::DECIMAL(18,2) AS total,
				CASE WHEN amount >= 1000 THEN 'high' WHEN amount >= 100 THEN 'mid' ELSE 'low' END AS band
			FROM orders WHERE status <> 'returned' AND amount * quantity > 100`,
		polars: `orders.filter(
				pl.col("status") != "returned", pl.col("amount") * pl.col("quantity") > 100
			).with_columns(
				region_uc=pl.col("region").str.to_uppercase(),
				sku_no=pl.col("sku").str.slice(14, 7),
				total=(pl.col("amount") * pl.col("quantity")).cast(pl.Decimal(18, 2)),
				band=pl.when(pl.col("amount") >= 1000).then(pl.lit("high"))
					.when(pl.col("amount") >= 100).then(pl.lit("mid")).otherwise(pl.lit("low")))`,
		compare: sameRows(),
	},
}

// findTable returns the input with that file name, whichever workload reads it.
// The name may leave out ".csv".
func findTable(name string) (table, error) {
	for _, w := range workloads {
		for _, t := range w.inputs {
			if t.file() == name || t.file() == name+csvFormat.extension() {
				return t, nil
			}
		}
	}
	return table{}, fmt.Errorf("no workload reads a table named %q", name)
}
