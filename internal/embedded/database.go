package embedded

import (
	"errors"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/server/common/config"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/sluice/sluice/internal/launcher"
)

// databaseConfig syncs at checkpoints only. A power cut can then lose Temporal's last events, but no data:
// checkpoints are in the target, and the history is in the store.
func databaseConfig() *config.SQL { return sqlConfig("wal", "normal") }

func sqlConfig(journal, synchronous string) *config.SQL {
	return &config.SQL{
		PluginName:        sqliteplugin.PluginName,
		DatabaseName:      launcher.DatabaseFile,
		ConnectAttributes: map[string]string{"mode": "rwc", "journal_mode": journal, "synchronous": synchronous},
	}
}

// createDatabase does nothing if the file is there. Temporal's set-up is not atomic, so it may leave one for the examiner to condemn.
func createDatabase() error {
	file, err := os.OpenFile(launcher.DatabaseFile, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()

	cfg := sqlConfig("off", "off")
	if err := sqlite.SetupSchema(cfg); err != nil {
		return err
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, client.DefaultNamespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	if err := sqlite.CreateNamespaces(cfg, namespace); err != nil {
		return err
	}
	return file.Sync()
}
