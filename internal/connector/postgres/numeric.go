package postgres

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

// A binary numeric is four 16-bit words (count of digits, weight of the first, sign, scale) and then
// its digits in base 10,000. pgtype's codec goes through big.Int, which costs more than the rest of a row.
const (
	numericNegative         = 0x4000
	numericNaN              = 0xC000
	numericInfinity         = 0xD000
	numericNegativeInfinity = 0xF000
	numericMaxScale         = 0x3FFF
)

var errNumericRange = errors.New("the number has too many digits for PostgreSQL")

// appendDecimal appends the canonical text of a binary numeric.
func appendDecimal(to, b []byte) []byte {
	word := func(i int) int { return int(binary.BigEndian.Uint16(b[2*i:])) }
	count, weight, sign, scale := word(0), int(int16(word(1))), word(2), word(3)
	switch sign {
	case numericNaN:
		return append(to, "NaN"...)
	case numericInfinity:
		return append(to, "Infinity"...)
	case numericNegativeInfinity:
		return append(to, "-Infinity"...)
	}
	text := make([]byte, 1, 48) // room for a sign
	appendDigit := func(i int) {
		d := 0
		if i >= 0 && i < count {
			d = word(4 + i)
		}
		text = append(text, '0'+byte(d/1000), '0'+byte(d/100%10), '0'+byte(d/10%10), '0'+byte(d%10))
	}
	appendDigit(-1) // a zero, for a number that has no whole part
	for i := 0; i <= weight; i++ {
		appendDigit(i)
	}
	start, end := 1, len(text)
	for start < end-1 && text[start] == '0' {
		start++
	}
	if scale > 0 {
		text, end = append(text, '.'), end+1+scale
		for i := weight + 1; len(text) < end; i++ {
			appendDigit(i)
		}
	}
	if sign == numericNegative {
		start--
		text[start] = '-'
	}
	return append(to, text[start:end]...)
}

// appendNumeric encodes a canonical decimal. The server drops leading and trailing zero digits itself.
func appendNumeric(b []byte, s string) ([]byte, error) {
	header := func(count, weight, sign, scale int) []byte {
		return binary.BigEndian.AppendUint64(b, uint64(count)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
	}
	switch s {
	case "NaN":
		return header(0, 0, numericNaN, 0), nil
	case "Infinity":
		return header(0, 0, numericInfinity, 0), nil
	case "-Infinity":
		return header(0, 0, numericNegativeInfinity, 0), nil
	}
	sign := 0
	if s[0] == '-' {
		sign, s = numericNegative, s[1:]
	}
	whole, fraction, _ := strings.Cut(s, ".")
	before, after := (len(whole)+3)/4, (len(fraction)+3)/4
	if before-1 > math.MaxInt16 || len(fraction) > numericMaxScale {
		return b, errNumericRange
	}
	b = header(before+after, before-1, sign, len(fraction))
	for at := len(whole) - 4*before; at < len(whole); at += 4 {
		b = binary.BigEndian.AppendUint16(b, fourDigits(whole, at))
	}
	for at := 0; at < len(fraction); at += 4 {
		b = binary.BigEndian.AppendUint16(b, fourDigits(fraction, at))
	}
	return b, nil
}

// fourDigits reads four digits from at, taking those outside s as zeros.
func fourDigits(s string, at int) (n uint16) {
	for i := at; i < at+4; i++ {
		if n *= 10; i >= 0 && i < len(s) {
			n += uint16(s[i] - '0')
		}
	}
	return n
}
