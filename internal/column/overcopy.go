package column

import "unsafe"

// overcopyRoom is the least room that Overcopy must be given.
const overcopyRoom = 32

// Overcopy is copy, and may fill the rest of overcopyRoom with rubbish. Most values are
// short, and moving a fixed amount spares a call and its branches on the length. What is
// read past text lies on the same page of memory, so the read cannot fault.
// docs/performance.md has what it gains.
//
//go:nocheckptr
//go:norace
func Overcopy(to []byte, text string) {
	const smallestPage = 4096
	from := unsafe.Pointer(unsafe.StringData(text))
	if uint(len(text)-1) >= overcopyRoom || uintptr(from)%smallestPage > smallestPage-overcopyRoom {
		copy(to, text)
		return
	}
	*(*[16]byte)(to[16:32]) = *(*[16]byte)(unsafe.Add(from, 16))
	*(*[16]byte)(to) = *(*[16]byte)(from)
}
