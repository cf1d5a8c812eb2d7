package main

// realWorkloads try the shapes that real data has and orders lacks.
var realWorkloads = []workload{
	{
		name: "R1", title: "quoted fields with line breaks", inputs: []table{quotedOrders},
		sql:    `FROM quoted_orders ORDER BY order_id`,
		polars: `quoted_orders.sort("order_id")`,
	},
	{
		name: "R2", title: "case-insensitive keys in four scripts", inputs: []table{namedOrders},
		sql:    `FROM named_orders ORDER BY lower(buyer), order_id`,
		polars: `named_orders.sort(pl.col("buyer").str.to_lowercase(), "order_id")`,
	},
	{
		name: "R3", title: "keys with a 200-byte prefix", inputs: []table{linkedOrders},
		sql:    `FROM linked_orders ORDER BY url`,
		polars: `linked_orders.sort("url")`,
	},
	{
		name: "R4", title: "three distinct keys, stable", inputs: []table{priorityOrders},
		// DuckDB has no stable sort. The ids ascend, so they stand for arrival order.
		sql:    `FROM priority_orders ORDER BY priority, order_id`,
		polars: `priority_orders.sort("priority", maintain_order=True)`,
	},
	{
		name: "R5", title: "sorted input", inputs: []table{sortedOrders},
		sql:    `FROM sorted_orders ORDER BY order_id`,
		polars: `sorted_orders.sort("order_id")`,
	},
	{
		name: "R6", title: "reversed input", inputs: []table{reversedOrders},
		sql:    `FROM reversed_orders ORDER BY order_id`,
		polars: `reversed_orders.sort("order_id")`,
	},
	{
		name: "R7", title: "200 columns", inputs: []table{wide},
		sql:    `FROM wide ORDER BY id`,
		polars: `wide.sort("id")`,
	},
	{
		name: "R8", title: "distinct rows, sorted", inputs: []table{repeatedOrders},
		sql:    `SELECT DISTINCT * FROM repeated_orders ORDER BY order_id`,
		polars: `repeated_orders.unique().sort("order_id")`,
	},
	{
		name: "R9", title: "Parquet in and out", inputs: []table{parquetOrders},
		sql:     `FROM orders ORDER BY order_id`,
		polars:  `orders.sort("order_id")`,
		format:  parquetFormat,
		compare: sameParquet,
	},
	{
		name: "R10", title: "sort, aggregate, join and look up", inputs: []table{orders, customers, countryNames},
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
	},
}
