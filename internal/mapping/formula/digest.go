package formula

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"net/url"
	"strings"
	"uuid"

	uuidv5 "github.com/google/uuid" // the standard library has no name-based UUIDs

	"github.com/sluice/sluice/internal/record"
)

var hashes = choices[func() hash.Hash]{"hash", map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New,
}}

func sum(h hash.Hash, v Value) Value {
	h.Write([]byte(v.raw()))
	return text(hex.EncodeToString(h.Sum(nil)))
}

func digest(name string) *function {
	return &function{takes: takes(aContent), gives: aTextResult, run: func(args []Value) (Value, error) {
		return sum(hashes.named[name](), args[0]), nil
	}}
}

func keyedDigest(args []Value) (Value, error) {
	newHash, err := hashes.get(textOr(args, 2, "sha256"))
	if err != nil {
		return Value{}, err
	}
	return sum(hmac.New(newHash, []byte(args[1].raw())), args[0]), nil
}

func toHex(s string) string    { return hex.EncodeToString([]byte(s)) }
func toBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

// urlEncode writes a space as %20, which is right in a path as well as in a query.
func urlEncode(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

func fromHex(args []Value) (Value, error) {
	b, err := hex.DecodeString(args[0].raw())
	if err != nil {
		return Value{}, errors.New("it is not hexadecimal")
	}
	return Of(record.NewBytes(b)), nil
}

var standardAlphabet = strings.NewReplacer("-", "+", "_", "/")

func fromBase64(args []Value) (Value, error) {
	b, err := base64.RawStdEncoding.DecodeString(standardAlphabet.Replace(strings.TrimRight(args[0].raw(), "=\r\n")))
	if err != nil {
		return Value{}, errors.New("it is not base64")
	}
	return Of(record.NewBytes(b)), nil
}

func toBytes(args []Value) (Value, error) { return Of(record.NewBytes([]byte(args[0].raw()))), nil }

func generator(generate func() uuid.UUID) *function {
	return &function{volatile: true, gives: aUUIDResult, run: func([]Value) (Value, error) {
		return Of(record.NewUUID(generate().String())), nil
	}}
}

func namespace(name string) (uuidv5.UUID, error) {
	switch name {
	case "dns":
		return uuidv5.NameSpaceDNS, nil
	case "url":
		return uuidv5.NameSpaceURL, nil
	case "oid":
		return uuidv5.NameSpaceOID, nil
	case "x500":
		return uuidv5.NameSpaceX500, nil
	}
	id, err := uuid.Parse(name)
	if err != nil {
		return uuidv5.Nil, errors.New(`a namespace is a UUID, "dns", "url", "oid" or "x500"`)
	}
	return uuidv5.UUID(id), nil
}

func checkNamespace(name string) error {
	_, err := namespace(name)
	return err
}

func namedUUID(args []Value) (Value, error) {
	space, err := namespace(args[0].raw())
	return Of(record.NewUUID(uuidv5.NewSHA1(space, []byte(args[1].String())).String())), err
}
