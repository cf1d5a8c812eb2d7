//go:build !amd64

package csv

func maskChunks(masks []uint64, data []byte, wanted [4]byte) { maskChunksPortably(masks, data, wanted) }
