package main

import (
	"strconv"
	"time"
)

// No field of these tables holds a comma, a quote or a line break, so
// line-oriented tools such as GNU sort read them correctly.
var (
	orders = table{
		name: "orders",
		columns: []column{
			{"order_id", "BIGINT"}, {"customer_id", "INTEGER"}, {"region", "VARCHAR"},
			{"status", "VARCHAR"}, {"order_date", "DATE"}, {"amount", "DECIMAL(12,2)"},
			{"quantity", "INTEGER"}, {"sku", "VARCHAR"}, {"note", "VARCHAR"},
		},
		generate: orderRows,
	}
	customers = table{
		name: "customers",
		columns: []column{
			{"customer_id", "INTEGER"}, {"name", "VARCHAR"}, {"segment", "VARCHAR"}, {"country", "VARCHAR"},
		},
		generate: customerRows,
	}
	// The last of the customers' countries is missing here.
	countryNames = table{
		name:    "countries",
		columns: []column{{"code", "VARCHAR"}, {"country_name", "VARCHAR"}},
		generate: func(int) (int, rowFunc) {
			names := []string{"United States", "Germany", "France", "United Kingdom", "Japan",
				"Brazil", "India", "Canada", "Australia"}
			return len(names), func(b []byte, i int) []byte { return append(b, countries[i]+","+names[i]...) }
		},
	}
)

const (
	ordersPerCustomer = 20
	missingEvery      = 50 // one customer id in 50 (2%) is absent from customers.csv
	emptyAmountEvery  = 100
	firstOrderID      = 1_000_000_001
	skuCount          = 100_000
	dateCount         = 5 * 365
	minNote, maxNote  = 10, 50
)

var (
	regions = []string{"North", "South", "East", "West", "Central", "NorthEast",
		"northwest", "SouthEast", "southwest", "PACIFIC", "Mountain", "islands"}
	statuses  = []string{"new", "paid", "packed", "shipped", "delivered", "returned"}
	segments  = []string{"Consumer", "Corporate", "Government", "Education", "Small Business"}
	countries = []string{"US", "DE", "FR", "GB", "JP", "BR", "IN", "CA", "AU", "MX"}
	givens    = []string{"Ada", "Bruno", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana"}
	surnames  = []string{"Ito", "Jones", "Kumar", "Lopez", "Meyer", "Novak", "Okafor", "Petit"}
	words     = []string{"leave", "at", "front", "door", "call", "before", "delivery", "gift",
		"wrap", "fragile", "urgent", "repeat", "order", "invoice", "by", "mail", "back",
		"office", "weekend", "only", "check", "stock", "first", "thanks"}
)

func customerCount(orders int) int { return max(orders/ordersPerCustomer, 1) }

func orderRows(scale int) (int, rowFunc) {
	r := rng(1)
	ids := r.perm(scale)
	appendOrder := orderAppender(scale)
	return scale, func(b []byte, i int) []byte { return appendOrder(b, ids[i], &r) }
}

// orderAppender returns a function that appends the order with the nth id,
// drawing its other fields from r.
func orderAppender(scale int) func(b []byte, n int, r *rng) []byte {
	customers := customerCount(scale)
	dates := orderDates()
	return func(b []byte, n int, r *rng) []byte {
		b = appendInt(b, firstOrderID+n)
		b = appendInt(append(b, ','), 1+r.skewed(customers))
		b = append(append(b, ','), r.pick(regions)...)
		b = append(append(b, ','), r.pick(statuses)...)
		b = append(append(b, ','), r.pick(dates)...)
		b = appendAmount(append(b, ','), r)
		b = appendInt(append(b, ','), 1+r.intn(20))
		b = appendPadded(append(b, ",SKU-WAREHOUSE-"...), r.intn(skuCount), 7)
		return appendNote(append(b, ','), r)
	}
}

func orderDates() []string {
	dates := make([]string, dateCount)
	for i := range dates {
		dates[i] = time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	return dates
}

// appendAmount appends a decimal with two places, or now and then nothing.
func appendAmount(b []byte, r *rng) []byte {
	if r.intn(emptyAmountEvery) == 0 {
		return b
	}
	cents := 1 + r.skewed(500_000)
	return appendPadded(append(appendInt(b, cents/100), '.'), cents%100, 2)
}

// customerRows lists the ids 1..customers in shuffled order. Every
// missingEvery-th id is moved out of that range, so its orders find no
// customer and its customer has no orders.
func customerRows(scale int) (int, rowFunc) {
	customers := customerCount(scale)
	r := rng(2)
	ids := r.perm(customers)
	return customers, func(b []byte, i int) []byte {
		id := 1 + ids[i]
		if id%missingEvery == 0 {
			id += customers
		}
		b = appendInt(b, id)
		b = append(append(b, ','), r.pick(givens)...)
		b = append(append(b, ' '), r.pick(surnames)...)
		b = append(append(b, ','), r.pick(segments)...)
		return append(append(b, ','), r.pick(countries)...)
	}
}

// appendNote appends minNote to maxNote characters that do not end in a space.
func appendNote(b []byte, r *rng) []byte {
	end := len(b) + minNote + r.intn(maxNote-minNote+1)
	for len(b) < end {
		b = append(append(b, r.pick(words)...), ' ')
	}
	if b[end-1] == ' ' {
		b[end-1] = '.'
	}
	return b[:end]
}

func appendInt(b []byte, n int) []byte { return strconv.AppendInt(b, int64(n), 10) }

// appendPadded appends the last width digits of n, with leading zeros.
func appendPadded(b []byte, n, width int) []byte {
	b = append(b, make([]byte, width)...)
	for i := 1; i <= width; i++ {
		b[len(b)-i] = byte('0' + n%10)
		n /= 10
	}
	return b
}
