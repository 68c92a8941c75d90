package history

import (
	"cmp"
	"context"
	"errors"
	"net/mail"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/store"
)

// filterUsers returns the names that are the email address of a user.
func filterUsers(ctx context.Context, s *store.Store, names ...string) (userNames []string, err error) {
	for _, name := range names {
		if name == "" {
			continue
		}
		_, err := s.User(ctx, strings.ToLower(name))
		if err == nil {
			userNames = append(userNames, name)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return userNames, nil
}

// listRecipients returns the addresses for a run's stop mail: the first requester's or else owner's, and that of
// whoever forced the run. A Temporal identity counts only if it is in userNames, because its default form, user@host,
// also parses as an address.
func listRecipients(run store.Run, userNames []string, owner string) []string {
	getAddress := func(requester string, isNamed bool) string {
		if !isNamed && !slices.Contains(userNames, requester) {
			return ""
		}
		return parseAddress(requester)
	}
	addresses := []string{
		cmp.Or(getAddress(run.StoppedBy, run.StopperNamed), parseAddress(owner)),
		getAddress(run.ForcedBy, run.ForcerNamed),
	}
	addresses = slices.DeleteFunc(addresses, func(address string) bool { return address == "" })
	return slices.CompactFunc(addresses, strings.EqualFold)
}

// parseAddress returns "" unless text is exactly one email address.
func parseAddress(text string) string {
	address, err := mail.ParseAddress(text)
	if err != nil {
		return ""
	}
	return address.Address
}
