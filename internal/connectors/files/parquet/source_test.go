package parquet_test

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/internal/testkit/formattest"
)

func given(t *testing.T, path, rows string, columns ...string) {
	t.Helper()
	require.NoError(t, parquet.Write(t, formattest.Table{Columns: columns, Rows: rows}, `"path": "`+path+`"`).Err)
}

func TestDeclaredFields(t *testing.T) {
	filestest.InFolder(t, nil)
	given(t, "data", "1,2.50,2024-01-31 00:00:00,31.01.2024,c3a9\n2,3.00,2024-01-31 10:00:00,,ff\n",
		"ID integer", "Unit-Price decimal(5,2)", "at datetime", "day string", "raw binary")
	for fields, want := range map[string]string{
		`"fields": ["unit_price", "id"]`:                                "2.50,1\n3.00,2\n",
		formattest.Fields("id decimal(20,1)", "unit_price double"):      "1.0,2.5\n2.0,3\n",
		formattest.Fields(`day date "format": "DD.MM.YYYY"`):            "2024-01-31\n\n",
		`"fields": ["id"], "rowNumberField": "n", "fileNameField": "f"`: "1,1,data\n2,2,data\n",
	} {
		require.Equal(t, want, parquet.Read(t, fields).Rows(t))
	}
	for field, cause := range map[string]string{
		"unit_price integer":      `data row 1: "2.50" has a fraction`,
		"unit_price decimal(2,2)": "out of range",
		"at date":                 `data row 2: "2024-01-31 10:00:00" has a time of day`,
		"raw string":              `data row 2: "\xff" is not UTF-8`,
		"day string(3)":           "too many for string(3)",
		"at bigint":               "is datetime, which cannot be read as bigint",
		"unit_prise double":       `did you mean "Unit-Price"`,
	} {
		require.ErrorContains(t, parquet.Read(t, formattest.Fields(field)).Err, cause)
	}
}

func TestFilesThatDiffer(t *testing.T) {
	filestest.InFolder(t, nil)
	given(t, "a", "1,0.5\n", "id bigint", "n decimal(3,1)")
	given(t, "b", "0.5,2\n", "n decimal(2,1)", "ID integer")
	given(t, "c", "3,0.25\n", "id bigint", "n decimal(3,2)")
	require.Equal(t, "1,0.5\n2,0.5\n", parquet.Read(t, `"path": ["a", "b"]`).Rows(t))
	require.ErrorContains(t, parquet.Read(t, `"path": "?"`).Err, "decimal(3,2) in c, and decimal(3,1) in the first file")
	require.Equal(t, "0.50\n0.50\n0.25\n", parquet.Read(t, `"path": "?", `+formattest.Fields("n decimal(3,2)")).Rows(t))
}

// handMade returns a file of one required column, whose one page has those values.
func handMade(t *testing.T, e format.SchemaElement, how format.Encoding, rows int32, values string) string {
	t.Helper()
	page, err := hex.DecodeString(strings.ReplaceAll(values, " ", ""))
	require.NoError(t, err)
	marshal := func(v any) string {
		data, err := thrift.Marshal(new(thrift.CompactProtocol), v)
		require.NoError(t, err)
		return string(data)
	}
	e.Name, e.RepetitionType = "v", thrift.New(format.Required)
	header := marshal(&format.PageHeader{
		Type: format.DataPageV2, UncompressedPageSize: int32(len(page)), CompressedPageSize: int32(len(page)),
		DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{
			NumValues: rows, NumRows: rows, Encoding: how, IsCompressed: thrift.New(false),
		}),
	})
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: e.Type.V, Codec: format.Snappy, NumValues: int64(rows), DataPageOffset: 4,
	}}
	footer := marshal(&format.FileMetaData{
		Schema:    []format.SchemaElement{{NumChildren: thrift.New[int32](1)}, e},
		RowGroups: []format.RowGroup{{NumRows: int64(rows), Columns: []format.ColumnChunk{chunk}}},
	})
	return "PAR1" + header + string(page) + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + "PAR1"
}

func TestFormsOfOtherWriters(t *testing.T) {
	typed := func(physical format.Type, length int32, logical format.LogicalTypeValue) format.SchemaElement {
		return format.SchemaElement{
			Type: thrift.New(physical), TypeLength: thrift.New(length), LogicalType: format.LogicalType{Value: logical},
		}
	}
	older := func(physical format.Type, converted deprecated.ConvertedType) format.SchemaElement {
		return format.SchemaElement{
			Type: thrift.New(physical), ConvertedType: thrift.New(converted),
			Precision: thrift.New[int32](3), Scale: thrift.New[int32](1),
		}
	}
	// "!" stands for a row error.
	for _, c := range []struct {
		element      format.SchemaElement
		how          format.Encoding
		values, want string
	}{
		{typed(format.FixedLenByteArray, 3, &format.DecimalType{Precision: 5, Scale: 2}), format.Plain,
			"ffee29 01869f 0186a0", "-45.67 999.99 !"},
		{typed(format.FixedLenByteArray, 17, &format.DecimalType{Precision: 40}), format.Plain,
			strings.Repeat("ff", 17) + "00" + strings.Repeat("ff", 16), "-1 !"},
		{older(format.ByteArray, deprecated.Decimal), format.Plain, "01000000 85 02000000 0085", "-12.3 13.3"},
		{older(format.Int32, deprecated.Decimal), format.Plain, "e7030000 e8030000", "99.9 !"},
		{older(format.Int32, deprecated.Uint32), format.Plain, "ffffffff", "4294967295"},
		{older(format.Int64, deprecated.Uint64), format.Plain, "ffffffffffffffff", "18446744073709551615"},
		{older(format.Int32, deprecated.Date), format.Plain, "ffffffff ffffff7f", "1969-12-31 !"},
		{older(format.Int32, deprecated.TimeMillis), format.Plain, "dc050000 ffffffff", "00:00:01.5 !"},
		{older(format.Int64, deprecated.TimestampMillis), format.Plain,
			"ffffffffffffffff ffffffffffffff7f", "1969-12-31_23:59:59.999 !"},
		{older(format.ByteArray, deprecated.Enum), format.Plain, "02000000 6f6b", "ok"},
		{typed(format.Int96, 0, nil), format.Plain,
			"0100000000000000 8d3d2500 0000000000000000 00000000", "1970-01-02_00:00:00.000000001 !"},
		{typed(format.FixedLenByteArray, 16, &format.UUIDType{}), format.Plain,
			"00112233445566778899aabbccddeeff", "00112233-4455-6677-8899-aabbccddeeff"},
		{typed(format.FixedLenByteArray, 2, &format.Float16Type{}), format.Plain, "00be ff7b 007c", "-1.5 65504 !"},
		{typed(format.Float, 0, nil), format.ByteStreamSplit, "0000 0000 c0c0 3f7f", "1.5 !"},
		{typed(format.Boolean, 0, nil), format.RLE, "04000000 0401 0302", "true true false true"},
		{typed(format.Int32, 0, nil), format.DeltaBinaryPacked, "8001 04 03 02 02 00000000", "1 2 3"},
		{typed(format.Int32, 0, nil), format.DeltaBinaryPacked,
			"8001 04 03 ffffffff0f fdffffff1f 21000000 feffffff01" + strings.Repeat("00", 127),
			"-2147483648 2147483647 -2147483648"},
	} {
		want := strings.Fields(c.want)
		out := parquet.ReadText(t, handMade(t, c.element, c.how, int32(len(want)), c.values), "", formattest.NeverStopping)
		good := slices.DeleteFunc(slices.Clone(want), func(value string) bool { return value == "!" })
		require.Equal(t, good, strings.Fields(strings.ReplaceAll(out.Rows(t), " ", "_")))
		require.EqualValues(t, len(want)-len(good), out.Nodes[0].Rejected, c.want)
	}
}

func TestWhatIsNoWholeFile(t *testing.T) {
	filestest.InFolder(t, nil)
	given(t, "data", "1\n", "id integer")
	whole := formattest.Content(t, "data")
	for size := 4; size < len(whole); size += 7 {
		require.ErrorContains(t, parquet.ReadText(t, whole[:size], "").Err, "cannot read data: the Parquet file is cut short")
	}
	require.ErrorContains(t, parquet.ReadText(t, "", "").Err, "it is empty")
	require.ErrorContains(t, parquet.ReadText(t, "id\n1\n", "").Err, "not a Parquet file")
	require.ErrorContains(t, parquet.ReadText(t, whole[:6]+whole[len(whole)-20:], "").Err, "damaged")
}

func TestOnlyDeclaredColumnsAreRead(t *testing.T) {
	filestest.InFolder(t, nil)
	table := formattest.Table{Columns: []string{"id integer", "s string"}, Rows: "1,a\n2,middle\n3,z\n"}
	require.NoError(t, parquet.Write(t, table, `"compression": "none"`).Err)
	changed := strings.Replace(formattest.Content(t, "data"), "middle", "muddle", 1)
	require.ErrorContains(t, parquet.ReadText(t, changed, "").Err,
		`cannot read data, column "s", from row 1: the Parquet file is damaged (a page fails its checksum)`)
	require.Equal(t, "1\n2\n3\n", parquet.ReadText(t, changed, `"fields": ["id"]`).Rows(t))
}

// requireClearErrors changes bytes of the file "data", and requires each failure to name the file.
func requireClearErrors(t *testing.T, tries int) {
	t.Helper()
	whole, r, failures := formattest.Content(t, "data"), rand.New(rand.NewPCG(1, 0)), 0
	for range tries {
		changed := []byte(whole)
		at := r.IntN(len(changed))
		changed[at] ^= []byte{1, 0x80, 0xff, byte(1 + r.IntN(255))}[r.IntN(4)]
		require.NoError(t, os.WriteFile("data", changed, 0o666))
		if err := parquet.Read(t, "", formattest.NeverStopping).Err; err != nil {
			require.Regexp(t, `^in: (cannot read data|data:? )|^mapping.json:`, err.Error(), "byte %d", at)
			failures++
		}
	}
	require.Positive(t, failures)
}

func TestDamageGivesClearErrors(t *testing.T) {
	filestest.InFolder(t, nil)
	require.NoError(t, parquet.Write(t, everyType(12, 1000), "").Err)
	requireClearErrors(t, 200)
}

// FuzzReader allows any file to be refused, but none to cause an internal error.
func FuzzReader(f *testing.F) {
	home, err := os.Getwd()
	require.NoError(f, err)
	filestest.InFolder(f, nil)
	for _, compression := range []string{"none", "snappy", "zstd"} {
		require.NoError(f, parquet.Write(f, everyType(12, 1000), `"compression": "`+compression+`"`).Err)
		f.Add(formattest.Content(f, "data"))
	}
	f.Chdir(home) // The corpus is kept below it.
	f.Add("PAR1\x00\x00\x00\x00PAR1")
	f.Add("PAR1\xff\xff\xff\xffPAR1")
	f.Fuzz(func(t *testing.T, content string) {
		filestest.InFolder(t, nil)
		if err := parquet.ReadText(t, content, "", formattest.NeverStopping).Err; err != nil {
			require.NotContains(t, err.Error(), "internal error")
		}
	})
}
