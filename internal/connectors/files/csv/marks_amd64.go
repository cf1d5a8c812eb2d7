package csv

import "golang.org/x/sys/cpu"

// maskChunks is maskChunksPortably, 32 bytes at a time where the processor can.
func maskChunks(masks []uint64, data []byte, wanted [4]byte) {
	if !cpu.X86.HasAVX2 || len(masks) == 0 {
		maskChunksPortably(masks, data, wanted)
		return
	}
	maskChunksAVX2(&masks[0], &data[:len(masks)*markChunk][0], len(masks), &wanted)
}

//go:noescape
func maskChunksAVX2(masks *uint64, data *byte, chunks int, wanted *[4]byte)
