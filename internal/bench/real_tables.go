package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The inputs of the workloads on awkward data. Each has about the bytes of
// orders, so those with longer rows have fewer.
var (
	quotedOrders   = table{name: "quoted_orders", columns: orders.columns, generate: quotedRows}
	namedOrders    = table{name: "named_orders", columns: inPlaceOfNote("buyer"), generate: namedRows}
	linkedOrders   = table{name: "linked_orders", columns: inPlaceOfNote("url"), generate: linkedRows}
	sortedOrders   = table{name: "sorted_orders", columns: orders.columns, generate: sortedRows}
	reversedOrders = table{name: "reversed_orders", columns: orders.columns, generate: reversedRows}
	repeatedOrders = table{name: "repeated_orders", columns: orders.columns, generate: repeatedRows}
	wide           = table{name: "wide", columns: wideColumns(), generate: wideRows}
	parquetOrders  = table{name: orders.name, format: parquetFormat, columns: orders.columns, generate: orders.generate}
	priorityOrders = table{
		name: "priority_orders", columns: slices.Concat(orders.columns, []column{{"priority", "VARCHAR"}}),
		generate: priorityRows,
	}
)

const (
	lineBreakEvery  = 10 // notes; as many have a comma, and as many a quoted word
	urlPrefixLength = 200
	wideColumnCount = 200
)

var (
	priorities = []string{"standard", "express", "overnight"}

	// The tools agree on the lower case of these letters. They would not on a
	// sigma or a dotted I, which some lower by context or into two characters.
	alphabets = [][]rune{
		[]rune("abcdefghijklmnoprstuvzáàâäçéèêíñóôöøúüčłšž"),
		[]rune("αβγδεζηθικλμνξοπρτυφχψωάέήίόύώ"),
		[]rune("абвгдеёжзийклмнопрстуфхцчшщыэюя"),
		[]rune("王李张刘陈杨黄赵山田中村小林明华伟芳あきさとみゆ김이박민수"),
	}

	wideTypes = []string{"INTEGER", "VARCHAR", "DECIMAL(12,2)", "DATE"}
)

func inPlaceOfNote(name string) []column {
	return slices.Concat(orders.columns[:len(orders.columns)-1], []column{{name, "VARCHAR"}})
}

// cutNote takes the last field off the order that ends b, and leaves its comma.
func cutNote(b []byte) []byte { return b[:bytes.LastIndexByte(b, ',')+1] }

// quotedRows are orders with every field in quotes, the empty ones too.
func quotedRows(scale int) (int, rowFunc) {
	rows, order := orders.generate(max(scale*5/6, 1))
	r := rng(3)
	var plain []byte
	return rows, func(b []byte, i int) []byte {
		plain = order(plain[:0], i)
		b = append(b, '"')
		b = append(b, bytes.ReplaceAll(plain, []byte(`,`), []byte(`","`))...)
		switch r.intn(lineBreakEvery) {
		case 0:
			b = appendNote(append(b, '\n'), &r)
		case 1:
			b = append(append(b, ", "...), r.pick(words)...)
		case 2:
			b = append(b, ` ""`+r.pick(words)+`""`...)
		}
		return append(b, '"')
	}
}

// namedRows are orders with a buyer. A buyer has several orders, and is spelt
// in lower case, in upper case or with capitals.
func namedRows(scale int) (int, rowFunc) {
	rows, order := orders.generate(scale)
	r := rng(4)
	return rows, func(b []byte, i int) []byte {
		b = cutNote(order(b, i))
		buyer, spelling := rng(r.intn(customerCount(scale))), r.intn(3)
		alphabet := alphabets[buyer.intn(len(alphabets))]
		for word := range 2 {
			if word > 0 {
				b = append(b, ' ')
			}
			for position := range 4 + buyer.intn(7) {
				letter := alphabet[buyer.intn(len(alphabet))]
				if spelling == 1 || spelling == 2 && position == 0 {
					letter = unicode.ToUpper(letter)
				}
				b = utf8.AppendRune(b, letter)
			}
		}
		return b
	}
}

// linkedRows are orders with addresses that all differ, but only after a long prefix.
func linkedRows(scale int) (int, rowFunc) {
	rows, order := orders.generate(max(scale*3/8, 1))
	prefix := ("https://shop.example/" + strings.Repeat(strings.Join(words, "/")+"/", 2))[:urlPrefixLength]
	r := rng(5)
	return rows, func(b []byte, i int) []byte {
		// The generator repeats no value.
		return fmt.Appendf(cutNote(order(b, i)), "%s%016x", prefix, r.next())
	}
}

func sortedRows(scale int) (int, rowFunc) {
	appendOrder := orderAppender(scale)
	r := rng(6)
	return scale, func(b []byte, i int) []byte { return appendOrder(b, i, &r) }
}

func reversedRows(scale int) (int, rowFunc) {
	appendOrder := orderAppender(scale)
	r := rng(7)
	return scale, func(b []byte, i int) []byte { return appendOrder(b, scale-1-i, &r) }
}

// priorityRows have ascending ids, which gives a tool without a stable sort a
// cheap way to the same order.
func priorityRows(scale int) (int, rowFunc) {
	rows, order := sortedRows(scale)
	r := rng(8)
	return rows, func(b []byte, i int) []byte { return append(append(order(b, i), ','), r.pick(priorities)...) }
}

// repeatedRows are drawn from half as many orders, so that about 43% are distinct.
func repeatedRows(scale int) (int, rowFunc) {
	appendOrder := orderAppender(scale)
	r := rng(9)
	return scale, func(b []byte, _ int) []byte {
		n := r.intn(max(scale/2, 1))
		fields := rng(n)
		return appendOrder(b, n, &fields)
	}
}

func wideColumns() []column {
	columns := []column{{"id", "BIGINT"}}
	for i := 1; i < wideColumnCount; i++ {
		columns = append(columns, column{fmt.Sprintf("c%03d", i), wideTypes[i%len(wideTypes)]})
	}
	return columns
}

func wideRows(scale int) (int, rowFunc) {
	r := rng(10)
	ids := r.perm(max(scale/15, 1))
	columns, dates := wideColumns(), orderDates()
	return len(ids), func(b []byte, i int) []byte {
		b = appendInt(b, firstOrderID+ids[i])
		for _, c := range columns[1:] {
			b = append(b, ',')
			switch c.sqlType {
			case "INTEGER":
				b = appendInt(b, r.skewed(1_000_000))
			case "VARCHAR":
				b = append(b, r.pick(words)...)
			case "DATE":
				b = append(b, r.pick(dates)...)
			default:
				b = appendAmount(b, &r)
			}
		}
		return b
	}
}
