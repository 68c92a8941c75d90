package access

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// The cost of a new hash. Each hash names its own, so these may rise.
const memoryKiB, passes = 19 << 10, 2

// hashing bounds the memory and the processors that a flood of logins can take from the runs.
var hashing = make(chan struct{}, 2)

const hashFormat = "$argon2id$v=19$m=%d,t=%d,p=1$%s"

// HashPassword returns what is stored of a password, in the PHC string format.
func HashPassword(ctx context.Context, password string) (string, error) {
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // it never fails
	return derive(ctx, password, salt, memoryKiB, passes)
}

// CheckPassword reports whether a password has a hash. It takes as long for an empty hash, which none has.
func CheckPassword(ctx context.Context, password, hash string) (bool, error) {
	var memory, rounds uint32
	var rest string
	if _, unread := fmt.Sscanf(hash, hashFormat, &memory, &rounds, &rest); unread != nil {
		memory, rounds = memoryKiB, passes
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // a damaged hash matches nothing
	derived, err := derive(ctx, password, salt, memory, max(rounds, 1))
	return err == nil && subtle.ConstantTimeCompare([]byte(derived), []byte(hash)) == 1, err
}

func derive(ctx context.Context, password string, salt []byte, memory, rounds uint32) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, rounds, memory, 1, 32) // keyboards differ in how they compose letters
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashFormat, memory, rounds, encode(salt)+"$"+encode(key)), nil
}
