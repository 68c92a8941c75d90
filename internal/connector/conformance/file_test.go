package conformance_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/conformance"
)

func TestAFileGoesOnAfterAnyPosition(t *testing.T) {
	const text = "id,note\r\n2,\"two\nlines\"\r\n1,\r\n3,too,long\r\n\r\n1,\"\"\r\n4,é"
	utf16 := []byte{0xff, 0xfe}
	for _, r := range text {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	for name, content := range map[string]string{"plain": text, "marked": "\ufeff" + text, "utf-16": string(utf16)} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "t.csv"), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			conformance.Scan(t, conformance.Sample{
				Config: connector.Config{URL: "file:" + dir}, Entity: "t", Key: []string{"id"},
				Rows: []string{"2|two\nlines", "1|∅", "!", "1|", "4|é"},
			})
		})
	}
}
