package file

import (
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// DetectFormat returns the format of a connection's files: the one that it sets, or that of its one file's extension.
// It returns "" if they may be of any format, as in a directory.
func DetectFormat(cfg connector.Config) string {
	path, err := cfg.Path()
	if cfg.Text.Format != "" || err != nil || namesFolder(cfg.URL, path) {
		return cfg.Text.Format
	}
	if index := slices.IndexFunc(formats, parseName(path).hasExtensionOf); index >= 0 {
		return formats[index].Name
	}
	return ""
}
