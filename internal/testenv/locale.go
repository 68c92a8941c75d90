package testenv

import (
	"fmt"
	"testing"
)

// PostgresWithMonetaryLocale returns an empty database whose lc_monetary is locale, such as ja_JP.UTF-8.
func PostgresWithMonetaryLocale(t testing.TB, locale string) *DB {
	t.Helper()
	db := Postgres(t)
	_, err := db.Try(fmt.Sprintf("SET lc_monetary = '%s'", locale))
	if err != nil {
		lacks(t, "the locale "+locale)
	}
	db.Exec(fmt.Sprintf("ALTER DATABASE %s SET lc_monetary = '%s'", db.Query("SELECT current_database()"), locale))
	return db
}
