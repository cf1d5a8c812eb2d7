package main

// realWorkloads try the shapes that real data has and orders lacks.
var realWorkloads = []workload{
	{
		name: "R1", title: "quoted fields with line breaks", inputs: []table{quotedOrders},
		mapping: "r1-quoted.json", caches: smallAndAutoCache,
		sql:     `FROM quoted_orders ORDER BY order_id`,
		polars:  `quoted_orders.sort("order_id")`,
		compare: sameBytes,
	},
	{
		name: "R2", title: "case-insensitive keys in four scripts", inputs: []table{namedOrders},
		mapping: "r2-ignore-case.json", caches: smallAndAutoCache,
		sql:     `FROM named_orders ORDER BY lower(buyer), order_id`,
		polars:  `named_orders.sort(pl.col("buyer").str.to_lowercase(), "order_id")`,
		compare: sameBytes,
	},
	{
		name: "R3", title: "keys with a 200-byte prefix", inputs: []table{linkedOrders},
		mapping: "r3-common-prefix.json", caches: smallAndAutoCache,
		sql:     `FROM linked_orders ORDER BY url`,
		polars:  `linked_orders.sort("url")`,
		compare: sameBytes,
	},
	{
		name: "R4", title: "three distinct keys, stable", inputs: []table{priorityOrders},
		mapping: "r4-three-keys.json", caches: smallAndAutoCache,
		// DuckDB has no stable sort. The ids ascend, so they stand for arrival order.
		sql:     `FROM priority_orders ORDER BY priority, order_id`,
		polars:  `priority_orders.sort("priority", maintain_order=True)`,
		compare: sameBytes,
	},
	{
		name: "R5", title: "sorted input", inputs: []table{sortedOrders},
		mapping: "r5-sorted.json", caches: smallAndAutoCache,
		sql:     `FROM sorted_orders ORDER BY order_id`,
		polars:  `sorted_orders.sort("order_id")`,
		compare: sameBytes,
	},
	{
		name: "R6", title: "reversed input", inputs: []table{reversedOrders},
		mapping: "r6-reversed.json", caches: smallAndAutoCache,
		sql:     `FROM reversed_orders ORDER BY order_id`,
		polars:  `reversed_orders.sort("order_id")`,
		compare: sameBytes,
	},
	{
		name: "R7", title: "200 columns", inputs: []table{wide},
		mapping: "r7-wide.json", caches: smallAndAutoCache,
		sql:     `FROM wide ORDER BY id`,
		polars:  `wide.sort("id")`,
		compare: sameBytes,
	},
	{
		name: "R8", title: "distinct rows, sorted", inputs: []table{repeatedOrders},
		mapping: "r8-distinct.json", caches: smallAndAutoCache,
		sql:     `SELECT DISTINCT * FROM repeated_orders ORDER BY order_id`,
		polars:  `repeated_orders.unique().sort("order_id")`,
		compare: sameBytes,
	},
	{
		name: "R9", title: "Parquet in and out", inputs: []table{parquetOrders},
		mapping: "r9-parquet.json", caches: smallAndAutoCache,
		sql:     `FROM orders ORDER BY order_id`,
		polars:  `orders.sort("order_id")`,
		format:  parquetFormat,
		compare: sameParquet,
	},
	{
		name: "R10", title: "sort, aggregate, join and look up", inputs: []table{orders, customers, countryNames},
		mapping: "r10-chain.json", caches: smallAndAutoCache,
		// The peers need not sort the orders: they group by hash and sort the groups.
		sql: `SELECT customer_id, n, total, latest, name, segment, country, country_name
			FROM (SELECT customer_id, count(*) AS n, sum(amount) AS total, max(order_date) AS latest
				FROM orders GROUP BY customer_id)
			JOIN customers USING (customer_id) LEFT JOIN countries ON code = country
			ORDER BY customer_id`,
		// Polars sums a group of NULLs to zero, where the others give NULL.
		polars: `orders.group_by("customer_id").agg(
				n=pl.len(), total=pl.col("amount").sum(), latest=pl.col("order_date").max(),
				amounts=pl.col("amount").count()
			).with_columns(total=pl.when(pl.col("amounts") > 0).then("total")).drop("amounts").join(
				customers, on="customer_id"
			).join(countries, left_on="country", right_on="code", how="left").sort("customer_id")`,
		compare: sameBytes,
	},
}
