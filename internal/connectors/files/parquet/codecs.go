package parquet

import (
	"bytes"
	"errors"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// A decompressor serves one goroutine.
type decompressor struct{ zstd *zstd.Decoder }

var readCodecs = []format.CompressionCodec{
	format.Uncompressed, format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4Raw,
}

var errWrongSize = errors.New("a page is not of its stated size")

// decompress fills dst exactly, and takes no more memory whatever src claims.
func (d *decompressor) decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	size := len(src)
	switch codec {
	case format.Snappy:
		if size, err = s2.DecodedLen(src); size == len(dst) && err == nil {
			_, err = s2.Decode(dst, src)
		}
	case format.Zstd:
		if d.zstd == nil {
			// With a concurrency of 1 it starts no goroutine, so it need not be closed.
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return err
			}
		}
		var content []byte
		content, err = d.zstd.DecodeAll(src, dst[:0])
		size = len(content)
		copy(dst, content)
	case format.Lz4Raw:
		size, err = lz4.UncompressBlock(src, dst)
	case format.Gzip:
		var content io.Reader
		if content, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			size, err = readAll(dst, content)
		}
	case format.Brotli:
		size, err = readAll(dst, brotli.NewReader(bytes.NewReader(src)))
	default:
		copy(dst, src)
	}
	if err == nil && size != len(dst) {
		return errWrongSize
	}
	return err
}

// readAll reads on past dst, which is where a checksum is verified.
func readAll(dst []byte, content io.Reader) (int, error) {
	size, err := io.ReadFull(content, dst)
	if err != nil {
		return 0, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(content, 1))
	return size + int(more), err
}

var writtenCodecs = map[string]format.CompressionCodec{
	"snappy": format.Snappy, "zstd": format.Zstd, "gzip": format.Gzip, "none": format.Uncompressed,
}

// A compressor serves one goroutine.
type compressor struct {
	codec  format.CompressionCodec
	zstd   *zstd.Encoder
	gzip   *gzip.Writer
	buffer []byte
}

// compress returns bytes that last until the next call.
func (c *compressor) compress(page []byte) (_ []byte, err error) {
	switch c.codec {
	case format.Snappy:
		c.buffer = s2.EncodeSnappy(c.buffer[:cap(c.buffer)], page)
	case format.Zstd:
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1),
				zstd.WithWindowSize(pageBytes), zstd.WithZeroFrames(true))
			if err != nil {
				return nil, err
			}
		}
		c.buffer = c.zstd.EncodeAll(page, c.buffer[:0])
	case format.Gzip:
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(nil)
		}
		compressed := bytes.NewBuffer(c.buffer[:0])
		c.gzip.Reset(compressed)
		_, err = c.gzip.Write(page)
		err = errors.Join(err, c.gzip.Close())
		c.buffer = compressed.Bytes()
	default:
		return page, nil
	}
	return c.buffer, err
}
