package notice

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/store"
)

// MessagesFailed is the event of a package's messages that have become failed records.
const MessagesFailed = "messages.failed"

func (n Notifier) ofMessages(ctx context.Context, tx *store.Store, notice store.Notice, event *Event) (letters, error) {
	name := notice.Subject
	event.Solution, event.Text = name, name+" had failed messages"
	stored, err := tx.Solution(ctx, name)
	if owner := ownerOf(stored); owner != "" {
		return letters{owner: fmt.Sprintf("Messages of the package %s that failed since the last notice: %d.\n\n"+
			"They are kept, with their reasons: sluice failed %[1]s\n", name, notice.Held)}, nil
	}
	return nil, err
}
