package seal

// Opened is the sealed texts that one job or render has decrypted. The zero Opened is ready for use.
type Opened struct{ texts map[string]bool }

// Add records one.
func (o *Opened) Add(sealed string) {
	if o.texts == nil {
		o.texts = map[string]bool{}
	}
	o.texts[sealed] = true
}

// Beyond reports whether o has a text that other lacks.
func (o *Opened) Beyond(other *Opened) bool {
	for sealed := range o.texts {
		if !other.texts[sealed] {
			return true
		}
	}
	return false
}
