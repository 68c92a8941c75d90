package step

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	jsonv2 "encoding/json/v2"
)

// PrivateText is a field of a checkpoint that may quote a source row or an API's response. The target has it encrypted.
// Without the EncryptionKey that wrote it, it reads as UndecryptableText.
type PrivateText string

// PrivateBytes is PrivateText for binary data. Without the EncryptionKey that wrote it, it reads as nil.
type PrivateBytes []byte

// PrivateTexts is PrivateText for a list. Without the EncryptionKey that wrote it, it reads as nil.
type PrivateTexts []string

// UndecryptableText replaces a PrivateText that was written with another EncryptionKey.
const UndecryptableText PrivateText = "(encrypted by another state directory)"

// EncryptionKey is a store's AES-256 key for the private fields of checkpoints. It never reaches a target.
type EncryptionKey [32]byte

// computeID returns a public identifier of the key, and so of its store.
func (k EncryptionKey) computeID() string {
	sum := sha256.Sum256(k[:])
	return hex.EncodeToString(sum[:8])
}

// codec converts checkpoints to and from JSON in which the private fields are encrypted.
type codec struct {
	marshalers   *jsonv2.Marshalers
	unmarshalers *jsonv2.Unmarshalers
}

func newCodec(key EncryptionKey) codec {
	block, _ := aes.NewCipher(key[:])              // 32 bytes are a valid key size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // the block is AES
	encrypt := func(plaintext []byte) ([]byte, error) { return json.Marshal(aead.Seal(nil, nil, plaintext, nil)) }
	decrypt := func(encoded, fallback []byte) ([]byte, error) {
		var ciphertext []byte
		if err := json.Unmarshal(encoded, &ciphertext); err != nil {
			return nil, err
		}
		if plaintext, err := aead.Open(nil, nil, ciphertext, nil); err == nil {
			return plaintext, nil
		}
		return fallback, nil
	}
	return codec{
		marshalers: jsonv2.JoinMarshalers(
			jsonv2.MarshalFunc(func(text PrivateText) ([]byte, error) { return encrypt([]byte(text)) }),
			jsonv2.MarshalFunc(func(data PrivateBytes) ([]byte, error) { return encrypt(data) }),
			jsonv2.MarshalFunc(func(texts PrivateTexts) ([]byte, error) {
				plaintext, _ := json.Marshal(texts) // strings always encode
				return encrypt(plaintext)
			}),
		),
		unmarshalers: jsonv2.JoinUnmarshalers(
			jsonv2.UnmarshalFunc(func(encoded []byte, text *PrivateText) error {
				plaintext, err := decrypt(encoded, []byte(UndecryptableText))
				*text = PrivateText(plaintext)
				return err
			}),
			jsonv2.UnmarshalFunc(func(encoded []byte, data *PrivateBytes) (err error) {
				*data, err = decrypt(encoded, nil)
				return err
			}),
			jsonv2.UnmarshalFunc(func(encoded []byte, texts *PrivateTexts) error {
				plaintext, err := decrypt(encoded, []byte("null"))
				if err != nil {
					return err
				}
				return json.Unmarshal(plaintext, texts)
			}),
		),
	}
}

func (c codec) marshal(checkpoint any) ([]byte, error) {
	return jsonv2.Marshal(checkpoint, json.DefaultOptionsV1(), jsonv2.WithMarshalers(c.marshalers))
}

func (c codec) unmarshal(stored []byte, checkpoint any) error {
	return jsonv2.Unmarshal(stored, checkpoint, json.DefaultOptionsV1(), jsonv2.WithUnmarshalers(c.unmarshalers))
}
