package text

// Shrink makes small files cross many blocks and windows.
func (f *Format) Shrink(blockSize, windowSize int64) {
	f.blockSize, f.windowSize = blockSize, windowSize
}
