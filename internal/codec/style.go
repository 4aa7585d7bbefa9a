package codec

import "time"

// Style holds the settings that shape values as text.
type Style struct {
	Zone             *time.Location
	ExtraFloatDigits int
}
