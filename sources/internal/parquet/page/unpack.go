package page

import (
	"encoding/binary"
	"unsafe"
)

// unpackers has the unpacker of each width.
var unpackers = [MaxWidth + 1]func(dst []uint32, src []byte){
	nil,
	unpack[[1]byte], unpack[[2]byte], unpack[[3]byte], unpack[[4]byte],
	unpack[[5]byte], unpack[[6]byte], unpack[[7]byte], unpack[[8]byte],
	unpack[[9]byte], unpack[[10]byte], unpack[[11]byte], unpack[[12]byte],
	unpack[[13]byte], unpack[[14]byte], unpack[[15]byte], unpack[[16]byte],
	unpack[[17]byte], unpack[[18]byte], unpack[[19]byte], unpack[[20]byte],
	unpack[[21]byte], unpack[[22]byte], unpack[[23]byte], unpack[[24]byte],
	unpack[[25]byte], unpack[[26]byte], unpack[[27]byte], unpack[[28]byte],
	unpack[[29]byte], unpack[[30]byte], unpack[[31]byte], unpack[[32]byte],
}

// unpack decodes groups of eight values. A group has as many bytes as a value
// has bits. Go compiles a copy for each size of Group, in which every offset
// and shift is a constant.
func unpack[Group any](dst []uint32, src []byte) {
	var group Group
	width := uint(unsafe.Sizeof(group))
	mask := uint32(uint64(1)<<width - 1)
	for ; len(dst) >= 8; dst, src = dst[8:], src[width:] {
		in, out := (*[MaxWidth + 8]byte)(src), (*[8]uint32)(dst)
		out[0] = binary.LittleEndian.Uint32(in[:]) & mask
		out[1] = uint32(binary.LittleEndian.Uint64(in[width/8:])>>(width%8)) & mask
		out[2] = uint32(binary.LittleEndian.Uint64(in[2*width/8:])>>(2*width%8)) & mask
		out[3] = uint32(binary.LittleEndian.Uint64(in[3*width/8:])>>(3*width%8)) & mask
		out[4] = uint32(binary.LittleEndian.Uint64(in[4*width/8:])>>(4*width%8)) & mask
		out[5] = uint32(binary.LittleEndian.Uint64(in[5*width/8:])>>(5*width%8)) & mask
		out[6] = uint32(binary.LittleEndian.Uint64(in[6*width/8:])>>(6*width%8)) & mask
		out[7] = uint32(binary.LittleEndian.Uint64(in[7*width/8:])>>(7*width%8)) & mask
	}
}
