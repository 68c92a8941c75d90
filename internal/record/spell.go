package record

import "bytes"

// AppendText appends a value as Convert reads it back in the notation. A date that the pattern cannot spell stays ISO.
func (n Notation) AppendText(b []byte, v Value) []byte {
	const iso = "YYYY-MM-DD"
	start := len(b)
	b = v.AppendText(b)
	switch text := b[start:]; {
	case v.kind.isNumber() && n.Point != 0:
		if at := bytes.IndexByte(text, '.'); at >= 0 {
			text[at] = n.Point
		}
	case v.kind.hasDate() && n.DateFormat != "" && bytes.IndexByte(text, '-') == len("YYYY"):
		var kept [48]byte
		text = append(kept[:0], text...)
		b = b[:start]
		for pattern := n.DateFormat; pattern != ""; {
			part := []byte(pattern[:1])
			switch pattern[0] {
			case 'Y':
				part = text[:4]
			case 'M':
				part = text[5:7]
			case 'D':
				part = text[8:10]
			}
			b, pattern = append(b, part...), pattern[len(part):]
		}
		b = append(b, text[len(iso):]...)
	}
	return b
}
