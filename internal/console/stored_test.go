package console

import (
	"testing"
	"time"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/workflows/wire"
)

func TestEditorOpensStoredDefinitionThatNoLongerValidates(t *testing.T) {
	v := newVisitor(t, "").as(access.Admin)
	file, err := definition.Parse("", []byte(replication("shop", "")))
	must(t, err)
	file.Entities = []definition.Entity{{Name: "orders", Into: "${PREFIX}_orders"}}
	source := replication("shop", "entities:\n- name: orders\n  into: ${PREFIX}_orders\n")
	revision := store.Revision{Agent: "default", Definition: file.Encode(), Source: source}
	_, err = v.Control.Store.AddRevision(t.Context(), "shop", revision)
	must(t, err)

	contains(t, v.page("/solutions/shop"), "into: ${PREFIX}_orders", "entities.0.into has ${")
	contains(t, v.page("/solutions"), "shop")
}

func TestHistoryListsSkippedTicks(t *testing.T) {
	v := newVisitor(t, "").as(access.Viewer)
	v.apply(replication("shop", ""))
	lacks(t, v.page("/solutions/shop/history"), "skipped ticks")
	s := v.Control.Store
	must(t, history.TrackSchedule(t.Context(), s, "shop", schedule.Spec{Cron: "0 * * * *"}, morning))
	must(t, history.SkipTicks(t.Context(), s, "shop", morning.Add(150*time.Minute), wire.SkipPaused))

	contains(t, v.page("/solutions/shop/history"), "Latest skipped ticks", "2 ticks were skipped", "schedule was paused")
}
