package record

import "encoding/binary"

// maxEncodedScalarSize is the most bytes that Encode writes for a value that holds no string.
const maxEncodedScalarSize = 1 + 2*binary.MaxVarintLen64

// ReplaceContents returns a copy of what Encode wrote, in which replace has supplied the content of each Text, Bytes
// and JSON value. Its argument is a part of encoded, so that a large value can be removed without being copied.
func ReplaceContents(encoded []byte, replace func(index int, kind Kind, content []byte) []byte) ([]byte, error) {
	var result []byte
	for index := 0; len(encoded) > 0; index++ {
		kind := Kind(encoded[0])
		if !kind.holdsString() {
			head := string(encoded[:min(len(encoded), maxEncodedScalarSize)])
			_, rest, err := Cut(head)
			if err != nil {
				return nil, err
			}
			size := len(head) - len(rest)
			result, encoded = append(result, encoded[:size]...), encoded[size:]
			continue
		}
		length, lengthSize := binary.Varint(encoded[1:])
		if lengthSize <= 0 || length < 0 || length > int64(len(encoded)-1-lengthSize) {
			return nil, ErrCorrupt
		}
		content := encoded[1+lengthSize:][:length]
		encoded = encoded[1+lengthSize+len(content):]
		if kind == Text || kind == Bytes || kind == JSON {
			content = replace(index, kind, content)
		}
		result = append(binary.AppendVarint(append(result, byte(kind)), int64(len(content))), content...)
	}
	return result, nil
}
