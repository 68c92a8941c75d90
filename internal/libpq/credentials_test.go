package libpq_test

import (
	"testing"

	"github.com/sluice/sluice/internal/libpq"
)

func TestAnAmbientClientCertificateIsOfferedOnlyToTheOperatorsHost(t *testing.T) {
	t.Setenv("PGHOST", "operator.invalid")
	t.Setenv("PGSSLMODE", "disable") // so that no certificate file is read
	for address, expected := range map[string]string{
		"postgres://u@operator.invalid/db":                              "allow",
		"postgres://u@other.invalid/db":                                 "disable",
		"postgres://u@other.invalid/db?sslcertmode=require&sslcert=own": "disable",
		"postgres://u@other.invalid/db?sslcert=own.crt&sslkey=own.key":  "allow",
	} {
		config, err := libpq.ParseURL(address)
		if err != nil {
			t.Fatal(err)
		}
		config.RestrictCredentials()
		if config.SSLCertMode != expected {
			t.Errorf("%s has sslcertmode %s, expected %s", address, config.SSLCertMode, expected)
		}
	}
}
