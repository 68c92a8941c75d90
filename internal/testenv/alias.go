package testenv

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/testenv/proxy"
)

// ConnectByAlias connects to the same database under another URL: a symbolic link, or the port of a proxy.
func (db *DB) ConnectByAlias() *DB {
	db.t.Helper()
	if path, isSQLite := strings.CutPrefix(db.URL, "sqlite:"); isSQLite {
		link := filepath.Join(db.t.TempDir(), "alias.db")
		if err := os.Symlink(path, link); err != nil {
			db.t.Fatal(err)
		}
		return Connect(db.t, "sqlite:"+link)
	}
	address, err := url.Parse(db.URL)
	if err != nil {
		db.t.Fatal(err)
	}
	forwarder, err := proxy.Start(db.t.Context(), address.Host)
	if err != nil {
		db.t.Fatal(err)
	}
	db.t.Cleanup(forwarder.Close)
	address.Host = forwarder.Address
	return Connect(db.t, address.String())
}
